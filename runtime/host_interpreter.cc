#include "runtime/host_interpreter.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "hal/cycle_limit.h"
#include "ir/exec/least_work.h"
#include "ir/exec/roofline.h"
#include "ir/ops/control_ops.h"
#include "ir/ops/evaluate.h"
#include "ir/ops/random_key.h"
#include "ir/ops/shape_ops.h"
#include "ir/partial_lists.h"
#include "ir/storage.h"
#include "runtime/device_tiling.h"
#include "runtime/scan.h"

namespace kiln::runtime {
namespace {

using exec::Register;
using exec::Statement;
using exec::Verb;

// What a register holds. A destination has only `output`.
struct Cell : LiveTensor {
  tiling::Tiling tiling;
  int64_t macs = 0;
  exec::LeastWork work;
};
using Cells = std::vector<Cell>;

Cell NumberCell(int64_t value) {
  return {LiveTensor::OnHost(ir::Tensor::FromInts(ir::DType::kI64, {}, {&value, 1}))};
}

absl::StatusOr<Cells> One(absl::StatusOr<LiveTensor> tensor) {
  KILN_RETURN_IF_ERROR(tensor.status());
  return Cells{{*std::move(tensor)}};
}

absl::StatusOr<Cells> None(const absl::Status& status) {
  KILN_RETURN_IF_ERROR(status);
  return Cells();
}

class Interpreter {
 public:
  Interpreter(const Model& model, const Demand& demand, Queues& queues, RunMemory& memory,
              RandomKeys& keys, States& states, RunRecord& record)
      : model_(model),
        executable_(model.executable()),
        demand_(demand),
        queues_(queues),
        memory_(memory),
        keys_(keys),
        states_(states),
        record_(record),
        roofline_(executable_),
        cells_(executable_.host.registers) {}

  absl::Status Run(std::span<const LiveTensor> inputs) {
    const exec::Block& main = executable_.host.main;
    Cells arguments;
    for (size_t i = 0; i < inputs.size(); ++i) {
      KILN_ASSIGN_OR_RETURN(LiveTensor input,
                            memory_.BindInput(i, inputs[i], demand_[main.arguments[i]]));
      NotePlace(input, {exec::Space::kInput, static_cast<int32_t>(i)});
      arguments.push_back({std::move(input)});
    }
    absl::Status status = RunBlock(main, std::move(arguments)).status();
    record_.roofline_us = roofline_.Microseconds(record_.warm_l2);
    return status;
  }

 private:
  Cell& At(Register id) { return cells_[static_cast<size_t>(id)]; }

  Cells CellsOf(std::span<const Register> registers) {
    Cells cells;
    for (const Register id : registers) cells.push_back(At(id));
    return cells;
  }

  void Set(std::span<const Register> registers, Cells cells) {
    for (size_t i = 0; i < registers.size(); ++i) At(registers[i]) = std::move(cells[i]);
  }

  absl::StatusOr<Cells> RunBlock(const exec::Block& block, Cells arguments) {
    Set(block.arguments, std::move(arguments));
    if (const Progress* progress = queues_.progress()) KILN_RETURN_IF_ERROR(progress->Check());
    for (const Statement& statement : block.statements) {
      absl::StatusOr<Cells> results = Run(statement);
      if (results.ok() && results->size() != statement.results.size())
        results = Invalid("it gives ", results->size(), " results");
      if (!results.ok()) return Blame(statement, results.status());
      Set(statement.results, *std::move(results));
    }
    Cells results = CellsOf(block.results);
    for (const Register id : block.arguments) At(id) = {};
    for (const Statement& statement : block.statements) {
      for (const Register id : statement.results) At(id) = {};
    }
    return results;
  }

  absl::Status Blame(const Statement& statement, const absl::Status& error) const {
    const Verb verb = statement.verb;
    if (verb == Verb::kInfer || verb == Verb::kCompute || verb == Verb::kTile ||
        verb == Verb::kLaunch)
      return Annotate(error, exec::Describe(OperationOf(statement)));
    return statement.node.empty() ? error
                                  : Annotate(error, absl::StrCat("node \"", statement.node, "\""));
  }

  absl::StatusOr<Cells> Run(const Statement& statement) {
    const auto operand = [&](size_t i) -> Cell& { return At(statement.operands[i]); };
    switch (statement.verb) {
      case Verb::kConstant:
      case Verb::kWeight:
        return One(Constant(statement));
      case Verb::kDescribe:
        return One(LiveTensor{statement.types[0]});
      case Verb::kGear:
        return Cells{NumberCell(static_cast<int64_t>(record_.gear))};
      case Verb::kAllocator:
        return Cells(1);
      case Verb::kDestination:
        return One(LiveTensor{.output = statement.index});
      case Verb::kInfer:
        return Infer(statement);
      case Verb::kCompute:
        return Compute(statement);
      case Verb::kTile:
        return Tile(statement);
      case Verb::kFetch: {
        KILN_ASSIGN_OR_RETURN(const ir::Tensor fetched, memory_.Fetch(operand(0)));
        return One(LiveTensor::OnHost(fetched));
      }
      case Verb::kUpload:
        return One(Upload(operand(1)));
      case Verb::kAllocate:
        if (statement.operands[2] == Register::kAbsent)
          return One(memory_.Allocate(operand(1).type));
        return One(memory_.AllocateOutput(operand(2).output, operand(1).type, true));
      case Verb::kClaim:
        return One(memory_.AllocateOutput(operand(0).output, operand(1).type, false));
      case Verb::kView:
        return One(View(operand(0), operand(1).type));
      case Verb::kLaunch:
        return None(Launch(statement));
      case Verb::kCall:
        return None(Call(statement));
      case Verb::kCase:
        return Case(statement);
      case Verb::kLoop:
        return Loop(statement);
      case Verb::kDeliver:
        return None(memory_.Deliver(operand(0).output, operand(1)));
      case Verb::kState:
        return One(states_.Get(statement.index, demand_[statement.results[0]], memory_, record_));
      case Verb::kExtend:
        return One(states_.Extend(operand(0), operand(1).type, memory_));
      case Verb::kKeep:
        return None(states_.Keep(statement.index, operand(0), memory_, record_));
      case Verb::kFree:
        operand(0) = {};
        break;
    }
    return Cells();
  }

  LiveTensor Constant(const Statement& statement) {
    LiveTensor tensor =
        LiveTensor::OnHost(executable_.constants[statement.index].WithType(statement.types[0]));
    if (statement.verb == Verb::kConstant) return tensor;
    tensor.device = model_.constant(statement.index);
    NotePlace(tensor, {exec::Space::kConstant, statement.index});
    return tensor;
  }

  void NotePlace(const LiveTensor& tensor, exec::Place place) {
    if (tensor.view().size > 0) places_.try_emplace(tensor.view().address(), place);
  }

  // Which of the model's inputs, outputs or constants a tensor is, if any.
  exec::Place PlaceOf(const LiveTensor& tensor) const {
    if (tensor.output >= 0) return {exec::Space::kOutput, tensor.output};
    const auto found = places_.find(tensor.view().address());
    return found == places_.end() ? exec::Place() : found->second;
  }

  std::vector<exec::Roofline::Extent> ExtentsOf(std::span<const Register> registers) {
    std::vector<exec::Roofline::Extent> extents(registers.size());
    for (size_t i = 0; i < registers.size(); ++i) {
      if (registers[i] == Register::kAbsent) continue;
      extents[i] = {PlaceOf(At(registers[i])), At(registers[i]).view().size};
    }
    return extents;
  }

  absl::StatusOr<LiveTensor> Upload(const LiveTensor& tensor) {
    if (tensor.device) return tensor;
    KILN_ASSIGN_OR_RETURN(LiveTensor uploaded, memory_.Allocate(tensor.type));
    KILN_RETURN_IF_ERROR(memory_.CopyTo(tensor, uploaded.view()));
    return uploaded;
  }

  static absl::StatusOr<LiveTensor> View(LiveTensor tensor, const ir::TensorType& type) {
    if (ir::StorageBytes(type) != ir::StorageBytes(tensor.type))
      return Invalid("cannot view ", ir::ToString(tensor.type), " as ", ir::ToString(type));
    tensor.type = type;
    if (tensor.host) tensor.host = tensor.host->WithType(type);
    return tensor;
  }

  const exec::Operation& OperationOf(const Statement& statement) const {
    return executable_.host.operations[statement.index];
  }

  // Only a statement that computes sees more values than those of the host inputs.
  std::vector<ir::Operand> OperandsOf(const Statement& statement) {
    const exec::Operation& operation = OperationOf(statement);
    std::vector<ir::Operand> operands(operation.inputs);
    const size_t first = statement.verb == Verb::kLaunch ? exec::kLaunchInputs : 0;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (statement.operands[first + i] == Register::kAbsent) continue;
      const Cell& cell = At(statement.operands[first + i]);
      const bool shown = statement.verb == Verb::kCompute || operation.op->IsHostInput(i);
      operands[i] = {&cell.type, shown && cell.host ? &*cell.host : nullptr};
    }
    return operands;
  }

  absl::StatusOr<Cells> Infer(const Statement& statement) {
    const exec::Operation& operation = OperationOf(statement);
    KILN_ASSIGN_OR_RETURN(std::vector<ir::TensorType> types,
                          operation.op->infer({operation.attributes, OperandsOf(statement)}));
    Cells results;
    for (ir::TensorType& type : types) {
      if (!type.is_static())
        return Unsupported("the op leaves the shape of a result open: ", ir::ToString(type));
      results.push_back({{std::move(type)}});
    }
    return results;
  }

  absl::StatusOr<Cells> Compute(const Statement& statement) {
    const exec::Operation& operation = OperationOf(statement);
    const std::vector<ir::Operand> operands = OperandsOf(statement);
    const ir::OpCall call{operation.attributes, operands};
    if (const auto sizes = operation.op == &ir::ops::kShape ? ir::PartialResult(*operation.op, call)
                                                            : std::nullopt)
      return One(LiveTensor::OnHost(*sizes));
    if (operation.op == &ir::ops::kRandomKey) {
      KILN_ASSIGN_OR_RETURN(const auto settings,
                            ir::Decode<ir::ops::RandomKeyAttributes>(operation.attributes));
      return One(LiveTensor::OnHost(
          ir::ops::RandomKey(keys_.seed, settings.stream, keys_.drawn[settings.stream]++)));
    }
    KILN_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> tensors,
                          ir::ops::Evaluate(*operation.op, call));
    Cells results;
    for (const ir::Tensor& tensor : tensors) results.push_back({LiveTensor::OnHost(tensor)});
    return results;
  }

  std::span<const Register> OutputsOf(const Statement& statement) const {
    return std::span(statement.operands).last(OperationOf(statement).outputs);
  }

  bool WritesNothing(const Statement& statement) {
    return std::ranges::all_of(OutputsOf(statement),
                               [&](Register id) { return At(id).type.elements() == 0; });
  }

  // Tiling functions and devices trust the types of a call, but a stored program can pair any.
  absl::Status CheckOutputs(const Statement& statement) {
    const exec::Operation& operation = OperationOf(statement);
    KILN_ASSIGN_OR_RETURN(const std::vector<ir::TensorType> types,
                          operation.op->infer({operation.attributes, OperandsOf(statement)}));
    const auto fits = [&](Register id, const ir::TensorType& type) {
      return ir::Fits(At(id).type, type);
    };
    if (std::ranges::equal(OutputsOf(statement), types, fits)) return absl::OkStatus();
    return Invalid("its outputs are not of the types that the op gives");
  }

  absl::StatusOr<Cells> Tile(const Statement& statement) {
    Cell cell{{{ir::DType::kU8, {0}}}};
    if (WritesNothing(statement)) return Cells{cell};
    KILN_RETURN_IF_ERROR(CheckOutputs(statement));
    const exec::Operation& operation = OperationOf(statement);
    const std::vector<ir::Operand> operands = OperandsOf(statement);
    std::vector<ir::TensorType> outputs;
    for (const Register id : OutputsOf(statement)) outputs.push_back(At(id).type);
    const tiling::Context context{{operation.attributes, operands},
                                  outputs,
                                  executable_.chip,
                                  operation.name,
                                  operation.op->name,
                                  executable_.host.determinism};
    const tiling::Function& function = *model_.launcher(statement.index).tiling;
    if (operation.tiles_on_device()) {
      cell.work = exec::LeastWorkOf(*operation.op, context.call, outputs, 0);
      cell.type.shape = {function.max_workspace ? function.max_workspace(context) : 0};
      cell.tiling.key = model_.launcher(statement.index).kernels.begin()->first;
      return Cells{std::move(cell)};
    }
    KILN_ASSIGN_OR_RETURN(cell.tiling, memory_.tilings().Tile(function, context));
    cell.macs = function.MacsOf(context);
    cell.work = exec::LeastWorkOf(*operation.op, context.call, outputs, cell.macs);
    if (!operation.kernels || !operation.kernels->programs.contains(cell.tiling.key))
      return Invalid("the model has no tile program for key ", cell.tiling.key);
    const tile::Program& program =
        *executable_.programs[operation.kernels->programs.at(cell.tiling.key)];
    KILN_ASSIGN_OR_RETURN(const tile::WorkspaceLayout workspace,
                          tile::LayOutWorkspace(program, cell.tiling.data, cell.tiling.blocks));
    cell.type.shape = {workspace.bytes};
    return Cells{std::move(cell)};
  }

  // The work of an operation that has no tiling function.
  Cell Untiled(const Statement& statement) {
    const exec::Operation& operation = OperationOf(statement);
    const std::vector<ir::Operand> operands = OperandsOf(statement);
    const ir::TensorType& output = At(OutputsOf(statement).front()).type;
    const ir::OpCall call{operation.attributes, operands};
    const auto count = operation.op->traits.macs;
    const int64_t macs = count != nullptr ? count(call, output) : 0;
    return {.macs = macs, .work = exec::LeastWorkOf(*operation.op, call, {&output, 1}, macs)};
  }

  absl::Status Launch(const Statement& statement) {
    if (WritesNothing(statement)) return absl::OkStatus();
    const exec::Operation& operation = OperationOf(statement);
    if (!operation.kernels) KILN_RETURN_IF_ERROR(CheckOutputs(statement));
    const Cell tiled = operation.kernels ? At(statement.operands[0]) : Untiled(statement);
    const auto& kernels = model_.launcher(statement.index).kernels;
    const auto kernel = kernels.find(tiled.tiling.key);
    if (kernel == kernels.end()) return Invalid("the tiling is that of another operation");
    hal::Launch launch{.name = operation.name,
                       .kernel = kernel->second,
                       .blocks = tiled.tiling.blocks,
                       .tiling_data = tiled.tiling.data,
                       .needs_values = false};
    if (statement.operands[1] != Register::kAbsent)
      launch.workspace = At(statement.operands[1]).view();
    launch.inputs.resize(operation.inputs);
    for (size_t i = 0; i < launch.inputs.size(); ++i) {
      const Register id = statement.operands[exec::kLaunchInputs + i];
      if (id == Register::kAbsent) continue;
      const Cell& input = At(id);
      launch.inputs[i] = operation.op->IsHostInput(i)
                             ? hal::TensorBinding{.type = input.type, .host_value = input.host}
                             : hal::TensorBinding{input.type, input.view()};
    }
    roofline_.AddLaunch(
        tiled.work, operation.kernels.has_value(),
        ExtentsOf(std::span(statement.operands).subspan(exec::kLaunchInputs, operation.inputs)),
        ExtentsOf(OutputsOf(statement)));
    for (const Register id : OutputsOf(statement)) {
      launch.outputs.push_back({At(id).type, At(id).view()});
      launch.needs_values |= demand_[id];
    }
    if (operation.tiles_on_device())
      KILN_RETURN_IF_ERROR(
          QueueTiling(model_, statement.index, launch, queues_.first(), memory_, record_));
    RunRecord::Launch recorded = RunRecord::Launch::Of(*operation.op, tiled.macs, launch);
    KILN_RETURN_IF_ERROR(queues_.first().Enqueue(std::move(launch)));
    record_.launches.push_back(std::move(recorded));
    const Cell& result = At(OutputsOf(statement).front());
    return KeepResult(operation.result, result.type, result.view(), queues_.first(), record_);
  }

  absl::Status Call(const Statement& statement) {
    const exec::Section& section = executable_.sections[statement.index];
    const size_t inputs = section.inputs.size();
    std::vector<hal::BufferView> ports;
    std::vector<exec::Place> places;
    for (size_t i = 0; i < statement.operands.size(); ++i) {
      const exec::Port& port = i < inputs ? section.inputs[i] : section.outputs[i - inputs];
      const Cell& cell = At(statement.operands[i]);
      if (cell.type != port.type)
        return Invalid("\"", port.name, "\" must be ", ir::ToString(port.type), ", but is ",
                       ir::ToString(cell.type));
      ports.push_back(cell.view());
      places.push_back(PlaceOf(cell));
    }
    for (const exec::Step& step : section.steps) {
      const std::optional<int32_t> copied = exec::OutputCopiedBy(section, step);
      if (copied && At(statement.operands[inputs + *copied]).output >= 0)
        record_.output_copy_bytes += ports[inputs + *copied].size;
    }
    roofline_.AddSection(section, places);
    return queues_.QueueSection(statement.index, ports, demand_.steps[statement.index], record_);
  }

  absl::StatusOr<Cells> Case(const Statement& statement) {
    KILN_ASSIGN_OR_RETURN(const ir::Tensor selector, memory_.Fetch(At(statement.operands[0])));
    KILN_ASSIGN_OR_RETURN(const size_t branch,
                          ir::ops::ChooseBranch(selector, statement.blocks.size()));
    return RunBlock(statement.blocks[branch], CellsOf(std::span(statement.operands).subspan(1)));
  }

  absl::StatusOr<int64_t> NumberIn(Cell& cell) {
    KILN_ASSIGN_OR_RETURN(const ir::Tensor tensor, memory_.Fetch(cell));
    return ir::ops::SingleNumber(tensor);
  }

  // A loop may queue work without ever waiting for it, which would fill the host's memory and hide
  // the work from the device's limit on cycles. It may also queue none, so each round counts as
  // less than any host would take.
  absl::Status CountRound() {
    constexpr int64_t kRoundCycles = 100;
    constexpr int64_t kRoundsBetweenWaits = 1024;
    const int64_t limit = model_.device().max_cycles();
    if (++rounds_ % kRoundsBetweenWaits == 0) KILN_RETURN_IF_ERROR(queues_.first().Synchronize());
    if (rounds_ <= limit / kRoundCycles) return absl::OkStatus();
    const hal::Hazard& hazard = record_.profile.hazards.emplace_back(
        hal::Hazard{"cycle_limit",
                    absl::StrCat(hal::PastLimit(limit), ", after ", rounds_, " rounds of loops")});
    return absl::FailedPreconditionError(absl::StrCat(hazard.kind, ": ", hazard.message));
  }

  absl::StatusOr<Cells> Loop(const Statement& statement) {
    const auto limit = [&](size_t i) {
      return statement.operands[i] == Register::kAbsent ? INT64_MAX
                                                        : NumberIn(At(statement.operands[i]));
    };
    KILN_ASSIGN_OR_RETURN(const int64_t count, limit(1));
    KILN_ASSIGN_OR_RETURN(int64_t go, limit(2));
    Cells state = CellsOf(std::span(statement.operands).subspan(exec::kLoopCarried));
    const int64_t carried = std::ssize(state);
    std::vector<Scan> scans(statement.types.size(), {memory_, count});
    for (int64_t i = 0; i < count && go != 0; ++i) {
      KILN_RETURN_IF_ERROR(CountRound());
      state.insert(state.begin(), NumberCell(i));
      KILN_ASSIGN_OR_RETURN(state, RunBlock(statement.blocks[0], std::move(state)));
      KILN_ASSIGN_OR_RETURN(go, NumberIn(state[0]));
      state.erase(state.begin());
      for (size_t scan = 0; scan < scans.size(); ++scan)
        KILN_RETURN_IF_ERROR(scans[scan].Append(state[carried + scan]));
      state.resize(carried);
    }
    for (size_t scan = 0; scan < scans.size(); ++scan) {
      KILN_ASSIGN_OR_RETURN(LiveTensor stacked, scans[scan].Finish(statement.types[scan]));
      state.push_back({std::move(stacked)});
    }
    return state;
  }

  const Model& model_;
  const exec::Executable& executable_;
  const Demand& demand_;
  Queues& queues_;
  RunMemory& memory_;
  RandomKeys& keys_;
  States& states_;
  RunRecord& record_;
  exec::Roofline roofline_;
  absl::flat_hash_map<uint64_t, exec::Place> places_;  // Of inputs and constants, by address.
  Cells cells_;                                        // By register.
  int64_t rounds_ = 0;                                 // Of all loops.
};

}  // namespace

absl::Status RunHostProgram(const Model& model, const Demand& demand,
                            std::span<const LiveTensor> inputs, Queues& queues, RunMemory& memory,
                            RandomKeys& keys, States& states, RunRecord& record) {
  return Interpreter(model, demand, queues, memory, keys, states, record).Run(inputs);
}

}  // namespace kiln::runtime
