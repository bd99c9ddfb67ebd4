#include "hal/ascend/context.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "hal/ascend/lane_set.h"

namespace kiln::hal::ascend {
namespace {

class BoardEvent final : public Event {
 public:
  BoardEvent(LaneSet& lanes, Owned event) : lanes(lanes), event(std::move(event)) {}

  absl::Status Synchronize() override {
    if (progress.empty()) return absl::OkStatus();
    return lanes.board().Within([&] { return lanes.Synchronize(event.get(), progress); });
  }

  LaneSet& lanes;
  Owned event;
  LaneSet::Progress progress;  // Of the last record; empty if there is none.
};

class BoardStream final : public Stream {
 public:
  BoardStream(LaneSet& lanes, int number)
      : lanes_(lanes),
        board_(lanes.board()),
        cann_(board_.cann()),
        number_(number),
        own_(lanes[number]) {}

  ~BoardStream() override {
    Cann::Insist([&] {
      return board_.Within([&] {
        lanes_.Remove(number_);
        return absl::OkStatus();
      });
    });
  }

  absl::Status Upload(std::span<const std::byte> source, BufferView target) override {
    KILN_RETURN_IF_ERROR(board_.CheckView(target, Access::kWrite));
    return Transfer(std::ssize(source), target.size,
                    [&] { return own_.lane.Upload(source, target); });
  }

  absl::Status Download(BufferView source, std::span<std::byte> target) override {
    KILN_RETURN_IF_ERROR(board_.CheckView(source, Access::kRead));
    return Transfer(source.size, std::ssize(target),
                    [&] { return own_.lane.Download(source, target); });
  }

  absl::Status Copy(BufferView source, BufferView target) override {
    KILN_RETURN_IF_ERROR(board_.CheckView(source, Access::kRead));
    KILN_RETURN_IF_ERROR(board_.CheckView(target, Access::kWrite));
    return Transfer(source.size, target.size, [&] { return own_.lane.Copy(source, target); });
  }

  absl::Status Enqueue(Launch launch) override {
    return board_.Within([&] { return lanes_.Enqueue(number_, launch); });
  }

  absl::Status Record(Event& event) override {
    KILN_ASSIGN_OR_RETURN(BoardEvent* const recorded, Own(event));
    own_.lane.Hold(recorded->event);
    KILN_RETURN_IF_ERROR(board_.Within([&] {
      return cann_.Call(cann_.runtime.record_event, recorded->event.get(), own_.lane.stream());
    }));
    recorded->progress = own_.awaited;
    recorded->progress[number_] = own_.lane.queued();
    return absl::OkStatus();
  }

  absl::Status Wait(Event& event) override {
    KILN_ASSIGN_OR_RETURN(const BoardEvent* const awaited, Own(event));
    if (awaited->progress.empty()) return absl::OkStatus();
    own_.lane.Hold(awaited->event);
    KILN_RETURN_IF_ERROR(board_.Within([&] {
      return cann_.Call(cann_.runtime.wait_event, own_.lane.stream(), awaited->event.get());
    }));
    for (const auto& [lane, count] : awaited->progress)
      own_.awaited[lane] = std::max(own_.awaited[lane], count);
    return absl::OkStatus();
  }

  absl::Status Synchronize() override {
    const auto wait = [&] { return lanes_.Synchronize(); };
    absl::Status status = board_.Within(wait);
    // Even if the thread could not be bound, nothing may be left that writes to the caller's
    // memory.
    if (!status.ok()) board_.Within(wait).IgnoreError();
    return status;
  }

 private:
  absl::Status Transfer(int64_t source_bytes, int64_t target_bytes,
                        absl::FunctionRef<absl::Status()> queue) const {
    if (source_bytes != target_bytes)
      return Invalid("cannot copy ", source_bytes, " bytes to a range of ", target_bytes);
    return source_bytes == 0 ? absl::OkStatus() : board_.Within(queue);
  }

  absl::StatusOr<BoardEvent*> Own(Event& event) const {
    auto* own = dynamic_cast<BoardEvent*>(&event);
    if (own == nullptr || &own->lanes != &lanes_)
      return Invalid("the event belongs to another context");
    return own;
  }

  LaneSet& lanes_;
  const Board& board_;
  const Cann& cann_;
  int number_;
  LaneSet::Member& own_;
};

class BoardContext final : public Context {
 public:
  BoardContext(const Board& board, const Options& options) : lanes_(board, options) {}

  absl::StatusOr<std::unique_ptr<Stream>> CreateStream() override {
    KILN_ASSIGN_OR_RETURN(const int number, lanes_.Add());
    return std::make_unique<BoardStream>(lanes_, number);
  }

  absl::StatusOr<std::unique_ptr<Event>> CreateEvent() override {
    KILN_ASSIGN_OR_RETURN(Owned event, lanes_.board().CreateEvent(EventFlag::kSync));
    return std::make_unique<BoardEvent>(lanes_, std::move(event));
  }

  void BeginProfile() override { lanes_.BeginProfile(); }
  Profile EndProfile() override { return lanes_.EndProfile(); }

 private:
  LaneSet lanes_;
};

}  // namespace

std::unique_ptr<Context> NewContext(const Board& board, const Options& options) {
  return std::make_unique<BoardContext>(board, options);
}

}  // namespace kiln::hal::ascend
