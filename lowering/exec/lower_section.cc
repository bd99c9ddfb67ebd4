#include "lowering/exec/lower_section.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/storage.h"
#include "lowering/exec/buffers.h"
#include "lowering/exec/task_graph.h"
#include "lowering/exec/task_order.h"

namespace kiln::lowering {
namespace {

// Gives launches their tile programs and workspaces.
class KernelAttacher {
 public:
  KernelAttacher(TaskGraph& graph, Assembly& assembly) : graph_(graph), assembly_(assembly) {}

  absl::Status Attach(TaskId task, exec::Launch& launch) {
    exec::Section& section = graph_.section;
    std::vector<ir::Operand> operands(launch.inputs.size());
    std::vector<std::optional<ir::Tensor>> host_values(launch.inputs.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      const exec::ValueId id = launch.inputs[i];
      if (id == exec::ValueId::kAbsent) continue;
      operands[i].type = &section[id].type;
      const std::optional<exec::Place>& home = graph_.regions[graph_.SlotOf(id).region].home;
      if ((launch.op->IsHostInput(i) || launch.op->IsTilingInput(i)) && home) {
        operands[i].value = &host_values[i].emplace(
            assembly_.executable.constants[home->index].WithType(*operands[i].type));
      }
    }
    const ir::OpCall call{launch.attributes, operands};

    std::vector<ir::TensorType> outputs;
    outputs.reserve(launch.outputs.size());
    for (const exec::ValueId id : launch.outputs) outputs.push_back(section[id].type);
    if (!assembly_.kernels.HasTileKernel(*launch.op, call)) {
      if (const auto count = launch.op->traits.macs) launch.macs = count(call, outputs[0]);
      return absl::OkStatus();
    }
    KILN_ASSIGN_OR_RETURN(CompiledKernel kernel,
                          assembly_.kernels.Compile(launch.name, *launch.op, call, outputs));
    launch.tile_call = {assembly_.AddProgram(kernel.program), kernel.tiling.blocks,
                        std::move(kernel.tiling.data)};
    launch.macs = kernel.macs;
    if (kernel.workspace_bytes > 0) {
      launch.workspace = graph_.AddValue("workspace", {ir::DType::kU8, {kernel.workspace_bytes}});
      const RegionId region = graph_.SlotOf(launch.workspace).region;
      graph_.regions[region].writer = task;
      graph_.tasks[task].writes.push_back(region);
    }
    return absl::OkStatus();
  }

 private:
  TaskGraph& graph_;
  Assembly& assembly_;
};

absl::Status AttachKernels(TaskGraph& graph, Assembly& assembly) {
  KernelAttacher attacher(graph, assembly);
  for (TaskId task = 0; task < std::ssize(graph.tasks); ++task) {
    std::optional<exec::Step>& step = graph.tasks[task].step;
    auto* launch = step ? std::get_if<exec::Launch>(&step->action) : nullptr;
    if (launch == nullptr) continue;
    KILN_RETURN_IF_ERROR(Annotate(attacher.Attach(task, *launch), exec::Describe(*launch)));
  }
  return absl::OkStatus();
}

struct Arrangement {
  std::vector<Turn> turns;
  BufferAssignment buffers;
};

Arrangement ArrangeForLowestPeak(const TaskGraph& graph, const Assembly& assembly) {
  std::vector<Arrangement> candidates;
  for (const std::vector<TaskId>& order : CandidateOrders(graph)) {
    Arrangement& candidate = candidates.emplace_back();
    candidate.turns =
        AssignTurns(graph, order, assembly.streams, assembly.executable.chip.l2_bytes);
    candidate.buffers = AssignBuffers(graph, candidate.turns, assembly.executable.chip);
  }
  return std::move(*std::ranges::min_element(
      candidates, {}, [](const Arrangement& candidate) { return candidate.buffers.peak; }));
}

// Moves the steps into the section, and places the values as `buffers` does.
void EmitSteps(TaskGraph& graph, const Arrangement& arrangement) {
  exec::Section& section = graph.section;
  for (const Turn& turn : arrangement.turns) {
    std::optional<exec::Step>& step = graph.tasks[turn.task].step;
    if (!step) continue;
    section.steps.push_back({turn.stream, std::move(step->action)});
    section.streams = std::max(section.streams, turn.stream + 1);
  }
  for (size_t i = 0; i < section.values.size(); ++i) {
    exec::Place place = arrangement.buffers.places[graph.slots[i].region];
    place.offset += graph.slots[i].offset;
    if (place.space == exec::Space::kConstant || ir::StorageBytes(section.values[i].type) > 0) {
      section.values[i].place = place;
    }
  }
}

}  // namespace

absl::StatusOr<int32_t> LowerSection(const ir::Graph& graph, Assembly& assembly) {
  KILN_ASSIGN_OR_RETURN(TaskGraph tasks, BuildTaskGraph(graph, assembly));
  KILN_RETURN_IF_ERROR(AttachKernels(tasks, assembly));
  Arrangement arrangement;
  KILN_RETURN_IF_ERROR(assembly.log.Time("order_launches", [&] {
    arrangement = ArrangeForLowestPeak(tasks, assembly);
    return absl::OkStatus();
  }));
  EmitSteps(tasks, arrangement);
  const auto index = static_cast<int32_t>(assembly.problems.size());
  for (size_t i = 0; i < tasks.regions.size(); ++i) {
    const exec::Place& place = arrangement.buffers.places[i];
    if (!tasks.regions[i].anchor.empty() && place.space == exec::Space::kArena)
      assembly.anchors[tasks.regions[i].anchor].members.push_back({index, place.index});
  }
  assembly.problems.push_back(std::move(arrangement.buffers.problem));
  assembly.executable.sections.push_back(std::move(tasks.section));
  return index;
}

}  // namespace kiln::lowering
