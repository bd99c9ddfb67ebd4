#include "lowering/exec/task_graph.h"

#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "ir/builder.h"
#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "lowering/exec/views.h"

namespace kiln::lowering {
namespace {

using exec::Space;
using exec::ValueId;

class Builder {
 public:
  Builder(const ir::Graph& graph, Assembly& assembly)
      : graph_(graph), assembly_(assembly), lowered_(graph.values.size(), ValueId::kAbsent) {}

  absl::StatusOr<TaskGraph> Build() && {
    for (const ir::ValueId id : graph_.body.inputs) AddInput(id);
    // Views come first, so that outputs can claim their regions before a concat does.
    std::vector<const ir::Node*> working;
    for (const ir::Node& node : graph_.body.nodes) {
      KILN_ASSIGN_OR_RETURN(const bool works, Annotate(AddResults(node), ir::Describe(node)));
      if (works) working.push_back(&node);
      if (works && node.op->memory.any()) MeetNeeds(node);
    }
    std::vector<exec::Copy> deliveries;
    for (size_t i = 0; i < graph_.body.outputs.size(); ++i) {
      if (const std::optional<exec::Copy> copy = AddOutput(i)) deliveries.push_back(*copy);
    }
    for (const ir::Node* node : working) {
      KILN_RETURN_IF_ERROR(Annotate(AddWork(*node), ir::Describe(*node)));
    }
    for (const exec::Copy& copy : deliveries) AddStep({.action = copy});
    return std::move(result_);
  }

 private:
  ValueId& Lowered(ir::ValueId id) { return lowered_[static_cast<size_t>(id)]; }
  Region& RegionOf(ValueId id) { return result_.regions[result_.SlotOf(id).region]; }
  int64_t BytesOf(ValueId id) const { return ir::StorageBytes(result_.section[id].type); }

  // Whether the value is all of a region that may still be put anywhere.
  bool IsMovable(ValueId id) {
    return RegionOf(id).is_root() && !RegionOf(id).needs.any() && RegionOf(id).bytes == BytesOf(id);
  }

  // Constants are added on their first use, and equal ones once.
  ValueId Use(ir::ValueId id) {
    if (id == ir::ValueId::kAbsent) return ValueId::kAbsent;
    const ir::Value& value = graph_[id];
    if (Lowered(id) != ValueId::kAbsent || !value.constant) return Lowered(id);

    Lowered(id) = result_.AddValue(value.name, value.type);
    RegionOf(Lowered(id)).home = {Space::kConstant, assembly_.AddConstant(*value.constant)};
    return Lowered(id);
  }

  void AddInput(ir::ValueId id) {
    std::vector<exec::Port>& inputs = result_.section.inputs;
    Lowered(id) = result_.AddValue(graph_[id].name, graph_[id].type);
    RegionOf(Lowered(id)).home = {Space::kInput, static_cast<int32_t>(inputs.size())};
    inputs.push_back({graph_[id].name, graph_[id].type});
  }

  // Returns whether the device has to work for them.
  absl::StatusOr<bool> AddResults(const ir::Node& node) {
    KILN_ASSIGN_OR_RETURN(const std::optional<int64_t> offset, ViewOffset(graph_, node));
    if (offset && (!assembly_.copies_parts || ir::ops::IsView(*node.op))) {
      const Slot source = result_.SlotOf(Use(node.inputs[0]));
      const ir::Value& view = graph_[node.outputs[0]];
      Lowered(node.outputs[0]) =
          result_.AddValue(view.name, view.type, {source.region, source.offset + *offset});
      return false;
    }
    bool works = false;
    for (const ir::ValueId id : node.outputs) {
      Lowered(id) = result_.AddValue(graph_[id].name, graph_[id].type);
      works |= BytesOf(Lowered(id)) > 0;
    }
    return works;
  }

  void MeetNeeds(const ir::Node& node) {
    const std::string key = absl::StrCat(node.name, "#", namesakes_[node.name]++);
    const auto constrain = [&](ValueId id, ir::MemoryNeeds needs, std::string anchor) {
      RegionOf(id).needs = needs;
      if (needs.same_offset_in_gears) RegionOf(id).anchor = std::move(anchor);
    };
    ir::MemoryNeeds needs = node.op->memory;
    std::vector<RegionId> group;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      ValueId input = Use(node.inputs[i]);
      if (input == ValueId::kAbsent || node.op->IsHostInput(i) || BytesOf(input) == 0) continue;
      if (!IsMovable(input)) {
        const exec::Value source = result_.section[input];
        input = stand_ins_[{&node, i}] = result_.AddValue(source.name, source.type);
      }
      constrain(input, needs, absl::StrCat(key, " input ", i));
      if (!needs.contiguous_inputs) continue;
      group.push_back(result_.SlotOf(input).region);
      needs.same_offset_in_gears = false;  // The first one's does for the group.
    }
    if (!group.empty()) result_.groups.push_back(std::move(group));
    needs = node.op->memory;
    needs.contiguous_inputs = false;
    for (size_t i = 0; i < node.outputs.size(); ++i)
      constrain(Lowered(node.outputs[i]), needs, absl::StrCat(key, " output ", i));
  }

  // Returns the copy that delivers the output, if its producer cannot.
  std::optional<exec::Copy> AddOutput(size_t index) {
    const ValueId value = Use(graph_.body.outputs[index]);
    const exec::Port port{graph_.output_names[index], result_.section[value].type};
    result_.section.outputs.push_back(port);
    if (BytesOf(value) == 0) return std::nullopt;
    const ValueId target = IsMovable(value) ? value : result_.AddValue(port.name, port.type);
    RegionOf(target).home = {Space::kOutput, static_cast<int32_t>(index)};
    if (target == value) return std::nullopt;
    return exec::Copy{value, target};
  }

  absl::Status AddWork(const ir::Node& node) {
    exec::Launch launch{.name = node.name, .op = node.op, .attributes = node.attributes};
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      ValueId& input = launch.inputs.emplace_back(Use(node.inputs[i]));
      const auto stand_in = stand_ins_.find({&node, i});
      if (stand_in != stand_ins_.end())
        AddStep({.action = exec::Copy{std::exchange(input, stand_in->second), stand_in->second}});
    }
    for (const ir::ValueId id : node.outputs) launch.outputs.push_back(Lowered(id));
    if (node.op == &ir::ops::kConcat && !assembly_.copies_parts) {
      KILN_ASSIGN_OR_RETURN(const auto settings,
                            ir::Decode<ir::ops::AxisAttributes>(node.attributes));
      if (PartsAreContiguous(graph_[node.outputs[0]].type, settings.axis)) {
        AddConcatInPlace(launch, settings.axis);
        return absl::OkStatus();
      }
    }
    AddStep({.action = std::move(launch)});
    return absl::OkStatus();
  }

  void AddConcatInPlace(const exec::Launch& concat, int64_t axis) {
    const RegionId whole = result_.SlotOf(concat.outputs[0]).region;
    Task join{.writes = {whole}};
    int64_t offset = 0;
    const auto nest = [&](ValueId part) {
      RegionOf(part).parent = {whole, offset};
      join.reads.push_back(result_.SlotOf(part).region);
      offset += BytesOf(part);
    };
    // Neighbouring parts that have to stay where they are share one launch.
    std::vector<ValueId> unmovable;
    const auto copy_unmovable = [&] {
      if (unmovable.empty()) return;
      exec::Value run = result_.section[concat.outputs[0]];
      run.type.shape[axis] = 0;
      for (const ValueId id : unmovable)
        run.type.shape[axis] += result_.section[id].type.shape[axis];
      const ValueId target = result_.AddValue(ir::PartName(run.name), run.type);
      nest(target);
      AddStep(
          {.action = exec::Launch{
               concat.name, concat.op, concat.attributes, std::exchange(unmovable, {}), {target}}});
    };
    for (const ValueId part : concat.inputs) {
      if (BytesOf(part) == 0) continue;
      if (IsMovable(part)) {
        copy_unmovable();
        nest(part);
      } else {
        unmovable.push_back(part);
      }
    }
    copy_unmovable();
    AddTask(std::move(join));
  }

  void AddStep(exec::Step step) {
    const exec::Accesses accesses = exec::AccessesOf(step);
    Task task{.step = std::move(step)};
    for (const ValueId id : accesses.reads) task.reads.push_back(result_.SlotOf(id).region);
    for (const ValueId id : accesses.writes) task.writes.push_back(result_.SlotOf(id).region);
    AddTask(std::move(task));
  }

  void AddTask(Task task) {
    absl::flat_hash_set<RegionId> seen;
    std::erase_if(task.reads, [&](RegionId id) { return !seen.insert(id).second; });
    for (const RegionId id : task.writes) {
      result_.regions[id].writer = static_cast<TaskId>(result_.tasks.size());
    }
    result_.tasks.push_back(std::move(task));
  }

  const ir::Graph& graph_;
  Assembly& assembly_;
  std::vector<ValueId> lowered_;  // For each of the graph's values.
  absl::flat_hash_map<std::pair<const ir::Node*, size_t>, ValueId> stand_ins_;  // Copies of inputs.
  absl::flat_hash_map<std::string, int> namesakes_;  // How many nodes with needs have each name.
  TaskGraph result_;
};

}  // namespace

ValueId TaskGraph::AddValue(std::string name, ir::TensorType type, Slot slot) {
  section.values.push_back({std::move(name), std::move(type)});
  slots.push_back(slot);
  return static_cast<ValueId>(slots.size() - 1);
}

ValueId TaskGraph::AddValue(std::string name, ir::TensorType type) {
  regions.push_back({.bytes = ir::StorageBytes(type)});
  return AddValue(std::move(name), std::move(type), {static_cast<RegionId>(regions.size() - 1)});
}

absl::StatusOr<TaskGraph> BuildTaskGraph(const ir::Graph& graph, Assembly& assembly) {
  return Builder(graph, assembly).Build();
}

}  // namespace kiln::lowering
