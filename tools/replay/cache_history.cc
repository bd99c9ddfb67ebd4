#include "tools/replay/cache_history.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <string>

#include "absl/functional/function_ref.h"
#include "tools/replay/op_builder.h"

namespace kiln::tools {
namespace {

// Tensors in the order of their last use, the latest first.
class History {
 public:
  explicit History(int64_t capacity) : capacity_(capacity) {}

  CacheState Run(const ProfiledOp& op) {
    CacheState state;
    const double dirty = DirtyShare();
    std::vector<Entry> used;
    double displacing = 0;
    double overwriting = 0;
    for (const ProfiledTensor& input : op.inputs) {
      Entry& entry = used.emplace_back(EntryOf(input));
      entry.dirty = Take([&](const Entry& old) { return old.dirty && old.Matches(entry); });
      if (entry.dirty) state.resident_bytes.push_back(entry.bytes);
      if (!entry.dirty) displacing += static_cast<double>(entry.bytes);
    }
    for (const ProfiledTensor& output : op.outputs) {
      Entry& entry = used.emplace_back(EntryOf(output));
      entry.dirty = true;
      const bool reuses = Take([&](const Entry& old) { return old.bytes == entry.bytes; });
      (reuses ? overwriting : displacing) += static_cast<double>(entry.bytes);
    }
    constexpr double kSteps = 8;
    state.dirty_share =
        std::round(kSteps * dirty * displacing / std::max(displacing + overwriting, 1.0)) / kSteps;
    const auto [last, is_new] = last_runs_.try_emplace(op.type, streamed_);
    state.has_code = !is_new && streamed_ - last->second < static_cast<double>(capacity_) / 4;
    last->second = streamed_ += displacing;
    Add(used);
    return state;
  }

 private:
  struct Entry {
    bool Matches(const Entry& other) const { return bytes == other.bytes && dtype == other.dtype; }

    int64_t bytes;
    ir::DType dtype;
    int64_t held;  // The bytes that L2 still has.
    bool dirty = false;
  };

  static Entry EntryOf(const ProfiledTensor& tensor) {
    const ir::DType dtype = tensor.dtype.value_or(ir::DType::kU8);
    const int64_t bytes = ElementsOf(tensor.shape) * ir::SizeOf(dtype);
    return {bytes, dtype, bytes};
  }

  // Removes the latest entry that suits, if all of it is there.
  bool Take(absl::FunctionRef<bool(const Entry&)> suits) {
    const auto found = std::ranges::find_if(entries_, suits);
    if (found == entries_.end() || found->held < found->bytes) return false;
    entries_.erase(found);
    return true;
  }

  // The operands of one line stream together, so each keeps its share of the room.
  void Add(const std::vector<Entry>& used) {
    constexpr size_t kMostEntries = 256;
    double total = 0;
    for (const Entry& entry : used) total += static_cast<double>(entry.bytes);
    for (Entry entry : used) {
      if (total > static_cast<double>(capacity_))
        entry.held =
            std::llround(static_cast<double>(entry.bytes) / total * static_cast<double>(capacity_));
      if (entry.held > 0) entries_.push_front(entry);
    }
    int64_t room = capacity_;
    size_t kept = 0;
    for (; kept < std::min(entries_.size(), kMostEntries) && room > 0; ++kept) {
      entries_[kept].held = std::min(entries_[kept].held, room);
      room -= entries_[kept].held;
    }
    entries_.resize(kept);
  }

  double DirtyShare() const {
    int64_t dirty = 0;
    for (const Entry& entry : entries_) dirty += entry.dirty ? entry.held : 0;
    return static_cast<double>(dirty) / static_cast<double>(capacity_);
  }

  int64_t capacity_;
  std::deque<Entry> entries_;
  double streamed_ = 0;                      // All the bytes that have come into L2.
  std::map<std::string, double> last_runs_;  // That count, after the last line of each operator.
};

}  // namespace

std::vector<std::vector<CacheState>> CacheStatesOf(const BoardProfile& profile, int64_t l2_bytes) {
  std::vector<std::vector<CacheState>> states(profile.ops.size());
  History history(l2_bytes);
  for (const size_t op : profile.order) {
    CacheState& state = states[op].emplace_back(history.Run(profile.ops[op]));
    // A file without the cores' cycles is no trace of a job on a board, but a table of times.
    state.has_code |= !profile.split_cores;
  }
  return states;
}

}  // namespace kiln::tools
