#include "lowering/exec/buffers.h"

#include <algorithm>
#include <utility>

#include "base/arithmetic.h"
#include "lowering/memory/peak.h"

namespace kiln::lowering {
namespace {

// The last wave in which a region, or a part of a concat that it holds, is read.
struct LastRead {
  int32_t wave = -1;
  int32_t readers = 0;  // Counted once for each region that they read.

  void Merge(const LastRead& other) {
    if (other.wave > wave) *this = {other.wave, 0};
    if (other.wave == wave) readers += other.readers;
  }
};

std::vector<LastRead> FindLastReads(const TaskGraph& graph, const std::vector<Turn>& turns) {
  std::vector<LastRead> last(graph.regions.size());
  for (const Turn& turn : turns) {
    if (!graph.tasks[turn.task].step) continue;
    for (const RegionId id : graph.tasks[turn.task].reads) last[id].Merge({turn.wave, 1});
  }
  for (const Task& join : graph.tasks) {
    if (join.step) continue;
    for (const RegionId part : join.reads) last[join.writes[0]].Merge(last[part]);
  }
  return last;
}

// Whether each of the launch's operands in `region` covers it, element for element of the result.
bool CoincidesWithResult(const TaskGraph& graph, const exec::Launch& launch, RegionId region) {
  const ir::TensorType& result = graph.section[launch.outputs[0]].type;
  if (graph.regions[region].bytes != graph.regions[graph.SlotOf(launch.outputs[0]).region].bytes) {
    return false;
  }
  return std::ranges::all_of(launch.inputs, [&](exec::ValueId id) {
    if (id == exec::ValueId::kAbsent) return true;
    const ir::TensorType& type = graph.section[id].type;
    return graph.SlotOf(id).region != region ||
           (type.shape == result.shape && type.format == result.format &&
            ir::SizeOf(type.dtype) == ir::SizeOf(result.dtype));
  });
}

// The graph's regions, with each operand that is overwritten placed inside the result.
std::vector<Region> WithInPlaceResults(const TaskGraph& graph, const std::vector<Turn>& turns) {
  std::vector<Region> regions = graph.regions;
  const std::vector<LastRead> last = FindLastReads(graph, turns);
  for (const Turn& turn : turns) {
    const Task& task = graph.tasks[turn.task];
    const auto* launch = task.step ? std::get_if<exec::Launch>(&task.step->action) : nullptr;
    if (launch == nullptr || !launch->op->traits.in_place || launch->outputs.size() != 1 ||
        regions[task.writes[0]].needs.any())
      continue;
    const auto dying = std::ranges::find_if(task.reads, [&](RegionId id) {
      return regions[id].is_root() && !regions[id].needs.any() && last[id].wave == turn.wave &&
             last[id].readers == 1 && CoincidesWithResult(graph, *launch, id);
    });
    if (dying != task.reads.end()) regions[*dying].parent = Slot{task.writes[0], 0};
  }
  return regions;
}

// A transfer is slower if it straddles L2's lines. Beside a large buffer, the padding is small.
void StartOnLines(std::vector<memory::Buffer>& buffers, const tile::Chip& chip) {
  constexpr int64_t kLinesOfLarge = 128;
  if (std::ranges::none_of(buffers, [&](const memory::Buffer& buffer) {
        return buffer.size > kLinesOfLarge * chip.l2_line_bytes;
      }))
    return;
  for (memory::Buffer& buffer : buffers) {
    buffer.alignment = std::max(buffer.alignment, chip.l2_line_bytes);
    buffer.size = RoundUp(buffer.size, buffer.alignment);
  }
}

}  // namespace

BufferAssignment AssignBuffers(const TaskGraph& graph, const std::vector<Turn>& turns,
                               const tile::Chip& chip) {
  const std::vector<Region> regions = WithInPlaceResults(graph, turns);
  BufferAssignment result;
  std::vector<memory::Buffer>& buffers = result.problem.buffers;
  for (const Region& region : regions) result.places.push_back(region.home.value_or(exec::Place()));

  // Going backwards meets each parent before what it holds.
  for (auto task = graph.tasks.rbegin(); task != graph.tasks.rend(); ++task) {
    for (const RegionId id : task->writes) {
      const Region& region = regions[id];
      if (region.parent) {
        result.places[id] = result.places[region.parent->region];
        result.places[id].offset += region.parent->offset;
      } else if (!region.home && region.bytes > 0) {
        result.places[id] = {exec::Space::kArena, static_cast<int32_t>(buffers.size())};
        buffers.push_back({.size = exec::PaddedBytes(chip, region.bytes),
                           .alignment = chip.buffer_alignment,
                           .memory_kind = static_cast<int>(region.needs.kind),
                           .storage = region.needs.never_reused ? memory::Storage::kNeverReused
                                                                : memory::Storage::kReusable});
      }
    }
  }

  if (std::ranges::none_of(regions, [](const Region& region) { return region.needs.any(); }))
    StartOnLines(buffers, chip);

  for (const Turn& turn : turns) {
    const Task& task = graph.tasks[turn.task];
    for (const auto* touched : {&task.reads, &task.writes}) {
      for (const RegionId id : *touched) {
        if (result.places[id].space != exec::Space::kArena) continue;
        memory::Interval& lifetime = buffers[result.places[id].index].lifetime;
        lifetime = {lifetime.empty() ? turn.wave : lifetime.lower, turn.wave + 1};
      }
    }
  }
  for (const std::vector<RegionId>& group : graph.groups) {
    std::vector<memory::BufferId>& members = result.problem.groups.emplace_back().members;
    for (const RegionId id : group) members.push_back(result.places[id].index);
  }
  result.peak = memory::PeakOf(buffers).bytes;
  return result;
}

}  // namespace kiln::lowering
