#include "lowering/exec/lower_block.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/ops/control_ops.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/shape_ops.h"
#include "ir/storage.h"
#include "ir/subgraphs.h"
#include "lowering/exec/lower_section.h"
#include "lowering/exec/placement.h"
#include "lowering/exec/static_run.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using exec::Register;
using exec::Statement;
using exec::Verb;
using ir::ValueId;
using Registers = std::vector<Register>;

absl::Status CheckSize(const ir::Value& value, const tile::Chip& chip) {
  const int64_t bytes = value.type.is_static() ? ir::StorageBytes(value.type) : 0;
  if (bytes <= chip.dram_bytes) return absl::OkStatus();
  return Exhausted("\"", value.name, "\", ", ir::ToString(value.type), ", is too large for ",
                   chip.name, ", which has ", chip.dram_bytes, " bytes of memory: it needs ",
                   bytes);
}

class BlockLowering {
 public:
  BlockLowering(const ir::Graph& graph, Register allocator, Assembly& assembly)
      : graph_(graph),
        allocator_(allocator),
        assembly_(assembly),
        locations_(graph.values.size()),
        waiting_(graph) {}

  // The first `steering` outputs are yielded on the host.
  absl::StatusOr<exec::Block> Lower(std::span<const Location> inputs, size_t steering) && {
    const tile::Chip& chip = assembly_.executable.chip;
    std::vector<ValueId> on_host;
    for (size_t i = 0; const ValueId input : graph_.body.inputs) {
      KILN_RETURN_IF_ERROR(CheckSize(graph_[input], chip));
      const Location& location = At(input) = inputs[i++];
      if (location.held == location.host && location.device == Register::kAbsent)
        on_host.push_back(input);
    }
    const std::vector<Placement> placements =
        PlaceNodes(graph_, on_host, std::span(graph_.body.outputs).first(steering));
    for (size_t i = 0; const ir::Node& node : graph_.body.nodes) {
      for (const ValueId output : node.outputs)
        KILN_RETURN_IF_ERROR(Annotate(CheckSize(graph_[output], chip), ir::Describe(node)));
      if (assembly_.for_vendor() && node.op->traits.multiplies && node.op->plugin == nullptr)
        KILN_RETURN_IF_ERROR(
            Annotate(chip.CheckCubeType(graph_[node.inputs[0]].type.dtype), ir::Describe(node)));
      KILN_RETURN_IF_ERROR(LowerNode(node, placements[i++]));
    }
    KILN_RETURN_IF_ERROR(CallWaiting());
    for (const ValueId output : graph_.body.outputs)
      block_.results.push_back(block_.results.size() < steering ? OnHost(output)
                                                                : Anywhere(output));
    return std::move(block_);
  }

 private:
  Location& At(ValueId id) { return locations_[static_cast<size_t>(id)]; }

  Register NewRegister() { return static_cast<Register>(assembly_.executable.host.registers++); }

  const Registers& EmitAll(Statement statement, size_t results) {
    while (statement.results.size() < results) statement.results.push_back(NewRegister());
    return block_.statements.emplace_back(std::move(statement)).results;
  }

  Register Emit(Statement statement) { return EmitAll(std::move(statement), 1)[0]; }

  Register Describe(ValueId id) {
    return Emit({.verb = Verb::kDescribe, .types = {graph_[id].type}});
  }

  Register Allocate(Register type, const std::string& node) {
    return Emit(
        {.verb = Verb::kAllocate, .operands = {allocator_, type, Register::kAbsent}, .node = node});
  }

  // The value's register on one side, after the statement that brings it there, if need be.
  Register On(ValueId id, bool device) {
    if (id == ValueId::kAbsent) return Register::kAbsent;
    Location& location = At(id);
    Register& side = device ? location.device : location.host;
    if (side != Register::kAbsent) return side;
    if (const std::optional<ir::Tensor>& constant = graph_[id].constant) {
      return side = Emit({.verb = device ? Verb::kWeight : Verb::kConstant,
                          .index = assembly_.AddConstant(*constant),
                          .types = {constant->type()}});
    }
    return side = device ? Emit({.verb = Verb::kUpload,
                                 .operands = {allocator_, location.held},
                                 .node = graph_[id].name})
                         : Emit({.verb = Verb::kFetch, .operands = {location.held}});
  }
  Register OnHost(ValueId id) { return On(id, false); }
  Register OnDevice(ValueId id) { return On(id, true); }
  Register Anywhere(ValueId id) { return graph_[id].constant ? OnDevice(id) : At(id).held; }

  void DefineView(ValueId view, ValueId source, Register type) {
    const Register held = Anywhere(source);
    const Register result = Emit({.verb = Verb::kView, .operands = {held, type}});
    const auto if_held = [&](Register side) { return side == held ? result : Register::kAbsent; };
    At(view) = {result, if_held(At(source).host), if_held(At(source).device)};
  }

  absl::Status CallWaiting() {
    if (waiting_.empty()) return absl::OkStatus();
    const StaticRun::Cut cut = waiting_.Take();
    Statement call{.verb = Verb::kCall};
    KILN_ASSIGN_OR_RETURN(call.index, LowerSection(cut.graph, assembly_));
    for (const ValueId input : cut.inputs) call.operands.push_back(OnDevice(input));
    for (const ValueId output : cut.outputs) {
      const Register memory =
          call.operands.emplace_back(Allocate(Describe(output), graph_[output].name));
      At(output) = {.held = memory, .device = memory};
    }
    EmitAll(std::move(call), 0);
    for (const auto& [view, source] : cut.views) DefineView(view, source, Describe(view));
    return absl::OkStatus();
  }

  absl::Status LowerNode(const ir::Node& node, Placement placement) {
    const bool waits =
        std::ranges::any_of(node.inputs, [&](ValueId id) { return waiting_.Gives(id); });
    if (placement == Placement::kSection) {
      if (ops::IsView(*node.op) && !waits) {
        DefineView(node.outputs[0], node.inputs[0], Describe(node.outputs[0]));
      } else {
        waiting_.Add(node);
      }
      return absl::OkStatus();
    }
    if (waits) KILN_RETURN_IF_ERROR(CallWaiting());
    if (placement == Placement::kHost) {
      LowerToHost(node);
      return absl::OkStatus();
    }
    return Annotate(placement == Placement::kControlFlow
                        ? LowerControlFlow(node)
                        : LowerToLaunch(node, placement == Placement::kTypesOnly),
                    ir::Describe(node));
  }

  int32_t AddOperation(const ir::Node& node) {
    std::vector<exec::Operation>& operations = assembly_.executable.host.operations;
    operations.push_back({node.name, node.op, node.attributes,
                          static_cast<int32_t>(node.inputs.size()),
                          static_cast<int32_t>(node.outputs.size()),
                          node.outputs.empty() ? "" : graph_[node.outputs[0]].name});
    return static_cast<int32_t>(operations.size() - 1);
  }

  void LowerToHost(const ir::Node& node) {
    Statement compute{Verb::kCompute, AddOperation(node)};
    for (const ValueId input : node.inputs)
      compute.operands.push_back(node.op == &ops::kShape ? Anywhere(input) : OnHost(input));
    for (size_t i = 0; const Register result : EmitAll(std::move(compute), node.outputs.size()))
      At(node.outputs[i++]) = {result, result};
  }

  // Gives whether any of them needs a workspace.
  absl::StatusOr<bool> AttachKernels(const ir::Node& node, const ir::OpCall& call,
                                     exec::Operation& operation) {
    std::vector<ir::TensorType> outputs;
    outputs.reserve(node.outputs.size());
    for (const ValueId id : node.outputs) outputs.push_back(graph_[id].type);
    KILN_ASSIGN_OR_RETURN(const KernelVariants variants,
                          assembly_.kernels.CompileVariants(node.name, *node.op, call, outputs));
    exec::Kernels& kernels = operation.kernels.emplace(
        exec::Kernels{std::string(variants.tiling->name), variants.tiling->version});
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      kernels.on_device |= assembly_.kernels.options().tiling == TilingSite::kDevice &&
                           node.op->IsTilingInput(i) && call.inputs[i].type != nullptr &&
                           call.inputs[i].value == nullptr;
    }
    bool needs_workspace = false;
    for (const auto& [key, program] : variants.programs) {
      kernels.programs[key] = assembly_.AddProgram(program);
      needs_workspace |= NeedsWorkspace(*program);
    }
    return needs_workspace;
  }

  absl::Status LowerToLaunch(const ir::Node& node, bool only_types) {
    if (node.op->memory.any())
      return Unsupported("the op asks for planned memory, so it needs static shapes or gears");
    const int32_t index = AddOperation(node);
    const bool is_view = ops::IsView(*node.op);
    Registers tensors;
    for (size_t i = 0; const ValueId input : node.inputs)
      tensors.push_back(node.op->IsHostInput(i++) ? OnHost(input)
                        : is_view || only_types   ? Anywhere(input)
                                                  : OnDevice(input));
    const Registers types = EmitAll({Verb::kInfer, index, tensors}, node.outputs.size());
    if (only_types) {
      for (size_t i = 0; i < types.size(); ++i) At(node.outputs[i]) = {types[i]};
      return absl::OkStatus();
    }
    if (is_view) {
      DefineView(node.outputs[0], node.inputs[0], types[0]);
      return absl::OkStatus();
    }
    for (size_t i = 0; i < types.size(); ++i) {
      const Register memory = tensors.emplace_back(
          node.op->traits.updates_first_input
              ? Emit({.verb = Verb::kExtend, .operands = {tensors[0], types[i]}, .node = node.name})
              : Allocate(types[i], node.name));
      At(node.outputs[i]) = {.held = memory, .device = memory};
    }
    Statement launch{Verb::kLaunch, index, {Register::kAbsent, Register::kAbsent}};
    const std::vector<ir::Operand> operands = graph_.OperandsOf(node);
    if (const ir::OpCall call{node.attributes, operands};
        assembly_.kernels.HasTileKernel(*node.op, call)) {
      exec::Operation& operation = assembly_.executable.host.operations[index];
      KILN_ASSIGN_OR_RETURN(const bool needs_workspace, AttachKernels(node, call, operation));
      Statement tile{Verb::kTile, index, tensors};
      for (size_t i = 0; !operation.tiles_on_device() && i < node.inputs.size(); ++i) {
        if (node.op->IsTilingInput(i)) tile.operands[i] = OnHost(node.inputs[i]);
      }
      launch.operands[0] = Emit(std::move(tile));
      if (needs_workspace) launch.operands[1] = Allocate(launch.operands[0], node.name);
    } else if (assembly_.for_vendor()) {
      for (const ir::Operand& operand : operands)
        assembly_.executable.host.operations[index].input_types.push_back(
            operand.type ? std::optional(*operand.type) : std::nullopt);
    }
    launch.operands.insert(launch.operands.end(), tensors.begin(), tensors.end());
    EmitAll(std::move(launch), 0);
    return absl::OkStatus();
  }

  absl::Status LowerControlFlow(const ir::Node& node) {
    const bool is_loop = node.op == &ops::kLoop;
    const size_t first_capture = ir::FirstCapture(node);
    Statement statement{.verb = is_loop ? Verb::kLoop : Verb::kCase,
                        .operands = {OnHost(node.inputs[0])},
                        .node = node.name};
    Registers arguments;
    std::vector<Location> inputs;
    if (is_loop) {
      const ir::Graph& body = node.subgraphs[0];
      for (const ValueId scanned : std::span(body.body.outputs).subspan(first_capture - 1))
        statement.types.push_back(body[scanned].type);
      statement.operands = {statement.types.empty() ? Register::kAbsent : allocator_,
                            statement.operands[0], OnHost(node.inputs[1])};
      inputs.push_back({arguments.emplace_back(NewRegister()), arguments[0]});
      for (size_t i = ops::kFirstCarried; i < first_capture; ++i) {
        statement.operands.push_back(Anywhere(node.inputs[i]));
        inputs.push_back({arguments.emplace_back(NewRegister())});
      }
    }
    for (const ValueId captured : std::span(node.inputs).subspan(first_capture)) {
      inputs.push_back(graph_[captured].constant ? Location{Anywhere(captured)} : At(captured));
    }
    for (const ir::Graph& subgraph : node.subgraphs) {
      KILN_ASSIGN_OR_RETURN(
          statement.blocks.emplace_back(),
          BlockLowering(subgraph, allocator_, assembly_).Lower(inputs, is_loop ? 1 : 0));
    }
    statement.blocks[0].arguments = std::move(arguments);
    for (size_t i = 0; const Register result : EmitAll(std::move(statement), node.outputs.size()))
      At(node.outputs[i++]) = {result};
    return absl::OkStatus();
  }

  const ir::Graph& graph_;
  Register allocator_;
  Assembly& assembly_;
  std::vector<Location> locations_;  // By value. A constant's `held` stays unset.
  StaticRun waiting_;
  exec::Block block_;
};

}  // namespace

absl::StatusOr<exec::Block> LowerBlock(const ir::Graph& graph, std::span<const Location> inputs,
                                       Register allocator, Assembly& assembly) {
  return BlockLowering(graph, allocator, assembly).Lower(inputs, 0);
}

}  // namespace kiln::lowering
