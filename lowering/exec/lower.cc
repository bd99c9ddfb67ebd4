#include "lowering/exec/lower.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/status.h"
#include "ir/exec/footprint.h"
#include "ir/storage.h"
#include "lowering/exec/buffers.h"
#include "lowering/exec/events.h"
#include "lowering/exec/task_graph.h"
#include "lowering/exec/task_order.h"
#include "lowering/kernels/kernel_compiler.h"
#include "lowering/memory/segments.h"

namespace kiln::lowering {
namespace {

absl::Status CheckTensor(const ir::Value& value, const tile::Chip& chip) {
  if (!value.type.is_static()) {
    return Unsupported("the shape of \"", value.name, "\", ", ir::ToString(value.type),
                       ", is decided only in a run, and Kiln compiles only static shapes");
  }
  const int64_t bytes = ir::StorageBytes(value.type);
  if (bytes <= chip.dram_bytes) return absl::OkStatus();
  return Exhausted("\"", value.name, "\", ", ir::ToString(value.type), ", is too large for ",
                   chip.name, ", which has ", chip.dram_bytes, " bytes of memory: it needs ",
                   bytes);
}

absl::Status CheckNode(const ir::Graph& graph, const ir::Node& node, const tile::Chip& chip) {
  if (!node.blocks.empty()) return Unsupported("Kiln does not compile control flow");
  for (const ir::ValueId id : node.outputs) KILN_RETURN_IF_ERROR(CheckTensor(graph[id], chip));
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const ir::ValueId id = node.inputs[i];
    if (node.op->IsHostInput(i) && id != ir::ValueId::kAbsent && !graph[id].constant) {
      return Unsupported("\"", graph[id].name, "\" must be a constant, but is computed in a run");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckGraph(const ir::Graph& graph, const tile::Chip& chip) {
  for (const ir::ValueId id : graph.body.inputs) KILN_RETURN_IF_ERROR(CheckTensor(graph[id], chip));
  for (const ir::Node& node : graph.body.nodes) {
    KILN_RETURN_IF_ERROR(Annotate(CheckNode(graph, node, chip), ir::Describe(node)));
  }
  return absl::OkStatus();
}

// Gives launches their tile programs and workspaces.
class KernelAttacher {
 public:
  explicit KernelAttacher(TaskGraph& graph) : graph_(graph), compiler_(graph.executable.chip) {}

  absl::Status Attach(TaskId task, exec::Launch& launch) {
    exec::Executable& executable = graph_.executable;
    std::vector<ir::Operand> operands(launch.inputs.size());
    std::vector<std::optional<ir::Tensor>> host_values(launch.inputs.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      const exec::ValueId id = launch.inputs[i];
      if (id == exec::ValueId::kAbsent) continue;
      operands[i].type = &executable[id].type;
      const std::optional<exec::Place>& home = graph_.regions[graph_.SlotOf(id).region].home;
      if (launch.op->IsHostInput(i) && home) {
        operands[i].value =
            &host_values[i].emplace(executable.constants[home->index].WithType(*operands[i].type));
      }
    }
    const ir::OpCall call{launch.attributes, operands};
    if (!HasTileKernel(*launch.op, call)) return absl::OkStatus();

    std::vector<ir::TensorType> outputs;
    outputs.reserve(launch.outputs.size());
    for (const exec::ValueId id : launch.outputs) outputs.push_back(executable[id].type);
    KILN_ASSIGN_OR_RETURN(CompiledKernel kernel, compiler_.Compile(*launch.op, call, outputs));
    const auto [entry, added] = indices_.try_emplace(kernel.program.get(), indices_.size());
    if (added) executable.programs.push_back(kernel.program);
    launch.tile_call = {entry->second, kernel.tiling.blocks, std::move(kernel.tiling.data)};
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
  KernelCompiler compiler_;
  absl::flat_hash_map<const tile::Program*, int32_t> indices_;
};

absl::Status AttachKernels(TaskGraph& graph) {
  KernelAttacher attacher(graph);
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

Arrangement ArrangeForLowestPeak(const TaskGraph& graph, int streams) {
  std::vector<Arrangement> candidates;
  for (const std::vector<TaskId>& order : CandidateOrders(graph)) {
    Arrangement& candidate = candidates.emplace_back();
    candidate.turns = AssignTurns(graph, order, streams);
    candidate.buffers = AssignBuffers(graph, candidate.turns);
  }
  return std::move(*std::ranges::min_element(
      candidates, {}, [](const Arrangement& candidate) { return candidate.buffers.peak; }));
}

// Moves the steps into the executable, and places the values as `buffers` does.
void EmitSteps(TaskGraph& graph, const Arrangement& arrangement) {
  exec::Executable& executable = graph.executable;
  for (const Turn& turn : arrangement.turns) {
    std::optional<exec::Step>& step = graph.tasks[turn.task].step;
    if (!step) continue;
    executable.steps.push_back({turn.stream, std::move(step->action)});
    executable.streams = std::max(executable.streams, turn.stream + 1);
  }
  for (size_t i = 0; i < executable.values.size(); ++i) {
    exec::Place place = arrangement.buffers.places[graph.slots[i].region];
    place.offset += graph.slots[i].offset;
    if (place.space == exec::Space::kConstant || ir::StorageBytes(executable.values[i].type) > 0) {
      executable.values[i].place = place;
    }
  }
}

// Turns places in the problem's buffers into places in the arenas.
absl::Status PlanArenas(const BufferAssignment& buffers, int64_t max_segment_bytes,
                        exec::Executable& executable) {
  exec::Footprint footprint = exec::FootprintOf(executable);
  footprint.arenas = buffers.peak;
  KILN_RETURN_IF_ERROR(exec::CheckFits(footprint, executable.chip));
  if (buffers.peak == 0) return absl::OkStatus();

  KILN_ASSIGN_OR_RETURN(const memory::SegmentedPlan plan,
                        memory::PlanSegments(buffers.problem, max_segment_bytes));
  for (const memory::Arena& arena : plan.arenas)
    executable.arenas.push_back({arena.height, arena.lower_bound});
  for (exec::Value& value : executable.values) {
    exec::Place& place = value.place;
    if (place.space != exec::Space::kArena) continue;
    value.root = place.index;
    place = {exec::Space::kArena, plan.segments[place.index],
             plan.offsets[place.index] + place.offset};
  }
  return exec::CheckFits(exec::FootprintOf(executable), executable.chip);
}

}  // namespace

absl::StatusOr<exec::Executable> LowerToExecutable(const ir::Graph& graph, const tile::Chip& chip,
                                                   int streams, int64_t max_segment_bytes) {
  if (streams < 1 || streams > exec::kMaxStreams) {
    return Invalid("there can be 1 to ", exec::kMaxStreams, " streams, not ", streams);
  }
  KILN_RETURN_IF_ERROR(CheckGraph(graph, chip));
  KILN_ASSIGN_OR_RETURN(TaskGraph tasks, BuildTaskGraph(graph));
  tasks.executable.chip = chip;
  KILN_RETURN_IF_ERROR(AttachKernels(tasks));
  const Arrangement arrangement = ArrangeForLowestPeak(tasks, streams);
  EmitSteps(tasks, arrangement);
  KILN_RETURN_IF_ERROR(PlanArenas(arrangement.buffers, max_segment_bytes, tasks.executable));
  InsertEvents(tasks.executable);
  return std::move(tasks.executable);
}

}  // namespace kiln::lowering
