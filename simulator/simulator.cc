#include "simulator/simulator.h"

#include <cstdint>
#include <cstdlib>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "simulator/device/dispatcher.h"
#include "simulator/tile/frontend_cache.h"
#include "simulator/values/simd.h"

namespace kiln::simulator {
namespace {

class Event final : public hal::Event {
 public:
  explicit Event(Dispatcher& dispatcher) : dispatcher_(dispatcher) {}

  absl::Status Synchronize() override {
    return marker ? dispatcher_.Drain(marker->clock) : absl::OkStatus();
  }
  bool BelongsTo(const Dispatcher& dispatcher) const { return &dispatcher == &dispatcher_; }

  std::shared_ptr<Marker> marker;  // The last record.

 private:
  Dispatcher& dispatcher_;
};

class Stream final : public hal::Stream {
 public:
  Stream(const tile::Chip& chip, Dispatcher& dispatcher)
      : chip_(chip), dispatcher_(dispatcher), index_(dispatcher.AddStream()) {}

  absl::Status Upload(std::span<const std::byte> source, hal::BufferView target) override {
    KILN_ASSIGN_OR_RETURN(const Extent to, ExtentOf(target, Access::kWrite));
    return Queue({std::nullopt, to, source.data(), to.data(), std::ssize(source)}, target.size);
  }

  absl::Status Download(hal::BufferView source, std::span<std::byte> target) override {
    KILN_ASSIGN_OR_RETURN(const Extent from, ExtentOf(source, Access::kRead));
    return Queue({from, std::nullopt, from.data(), target.data(), source.size}, std::ssize(target));
  }

  absl::Status Copy(hal::BufferView source, hal::BufferView target) override {
    KILN_ASSIGN_OR_RETURN(const Extent from, ExtentOf(source, Access::kRead));
    KILN_ASSIGN_OR_RETURN(const Extent to, ExtentOf(target, Access::kWrite));
    return Queue({from, to, from.data(), to.data(), source.size}, target.size);
  }

  absl::Status Enqueue(hal::Launch launch) override {
    KILN_ASSIGN_OR_RETURN(BoundLaunch bound, Bind(std::move(launch), chip_));
    dispatcher_.Enqueue(index_, std::move(bound));
    return absl::OkStatus();
  }

  absl::Status Record(hal::Event& event) override {
    KILN_ASSIGN_OR_RETURN(Event* const own, Own(event));
    own->marker = std::make_shared<Marker>();
    dispatcher_.Enqueue(index_, simulator::Record{own->marker});
    return absl::OkStatus();
  }

  absl::Status Wait(hal::Event& event) override {
    KILN_ASSIGN_OR_RETURN(const Event* const own, Own(event));
    if (own->marker) dispatcher_.Enqueue(index_, simulator::Wait{own->marker});
    return absl::OkStatus();
  }

  absl::Status Synchronize() override { return dispatcher_.Drain(dispatcher_.ClockOf(index_)); }

 private:
  absl::Status Queue(Transfer transfer, int64_t target_bytes) {
    if (transfer.bytes != target_bytes) {
      return Invalid("cannot copy ", transfer.bytes, " bytes to a range of ", target_bytes);
    }
    dispatcher_.Enqueue(index_, std::move(transfer));
    return absl::OkStatus();
  }

  absl::StatusOr<Event*> Own(hal::Event& event) const {
    auto* own = dynamic_cast<Event*>(&event);
    if (own == nullptr || !own->BelongsTo(dispatcher_)) {
      return Invalid("the event belongs to another context");
    }
    return own;
  }

  const tile::Chip& chip_;
  Dispatcher& dispatcher_;
  int index_;
};

class Context final : public hal::Context {
 public:
  Context(const tile::Chip& chip, const Options& options, CorePool& cores)
      : chip_(chip), dispatcher_(chip, options, cores) {}

  absl::StatusOr<std::unique_ptr<hal::Stream>> CreateStream() override {
    return std::make_unique<Stream>(chip_, dispatcher_);
  }
  absl::StatusOr<std::unique_ptr<hal::Event>> CreateEvent() override {
    return std::make_unique<Event>(dispatcher_);
  }
  void BeginProfile() override { dispatcher_.BeginProfile(); }
  hal::Profile EndProfile() override { return dispatcher_.EndProfile(); }
  void AssumeCache(const hal::CacheContents& contents) override {
    dispatcher_.AssumeCache(contents);
  }
  void Watch(Progress* progress) override { dispatcher_.Watch(progress); }

 private:
  const tile::Chip& chip_;
  Dispatcher dispatcher_;
};

class Device final : public hal::Device {
 public:
  Device(tile::Chip chip, const Options& options)
      : chip_(std::move(chip)),
        options_(options),
        memory_(chip_, options.sanitize),
        cores_(chip_, options.threads > 0 ? options.threads
                                          : static_cast<int>(std::thread::hardware_concurrency())),
        frontends_(chip_) {}

  ir::DeviceKind kind() const override { return ir::DeviceKind::kSim; }
  hal::Capabilities capabilities() const override { return kCapabilities; }
  const tile::Chip& chip() const override { return chip_; }
  int64_t max_cycles() const override { return options_.max_cycles; }

  // Linked chips can reach all of it, so peer memory is like any other.
  absl::StatusOr<std::shared_ptr<hal::Buffer>> Allocate(int64_t bytes,
                                                        ir::MemoryKind /*kind*/) override {
    return memory_.Allocate(bytes, nullptr);
  }

  absl::StatusOr<std::shared_ptr<hal::Buffer>> ImportConstant(std::shared_ptr<const std::byte> data,
                                                              int64_t bytes) override {
    if (data == nullptr) return Invalid("a constant needs data");
    return memory_.Allocate(bytes, data);
  }

  absl::StatusOr<std::shared_ptr<const hal::Kernel>> Prepare(hal::KernelSpec spec) override {
    auto kernel = std::make_shared<SimulatedKernel>();
    if (spec.program != nullptr) {
      KILN_ASSIGN_OR_RETURN(kernel->frontend, frontends_.Get(spec.program));
      if (options_.translators) {
        KILN_ASSIGN_OR_RETURN(kernel->translate, options_.translators->For(spec));
      } else if (spec.op != nullptr && spec.op->IsWrittenInAscendC()) {
        return Unsupported("this simulator was made without the front end for Ascend C");
      }
    } else if (spec.op == nullptr && spec.tiling == nullptr) {
      return Invalid("a kernel needs an op or a tile program");
    }
    kernel->spec = std::move(spec);
    return kernel;
  }

  absl::StatusOr<std::unique_ptr<hal::Context>> CreateContext() override {
    return std::make_unique<Context>(chip_, options_, cores_);
  }

  std::vector<hal::Hazard> FindLeaks() const override { return ToHal(memory_.Leaks()); }

 private:
  tile::Chip chip_;
  Options options_;
  DeviceMemory memory_;
  CorePool cores_;
  TileFrontendCache frontends_;
};

}  // namespace

absl::StatusOr<const char*> ChooseHostSimd() {
  static const std::string kLimit(absl::NullSafeStringView(std::getenv("KILN_SIMD")));
  static const bool kKnown = LimitSimd(absl::AsciiStrToLower(kLimit));
  if (!kKnown) return Invalid("KILN_SIMD is \"", kLimit, "\", but can only be avx2 or none");
  return SimdName();
}

std::unique_ptr<hal::Device> CreateDevice(tile::Chip chip, const Options& options) {
  return std::make_unique<Device>(std::move(chip), options);
}

}  // namespace kiln::simulator
