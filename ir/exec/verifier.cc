#include "ir/exec/verifier.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "ir/exec/gears.h"
#include "ir/exec/section_verifier.h"
#include "ir/ops/shape_ops.h"
#include "ir/storage.h"
#include "ir/tile/verifier.h"

namespace kiln::exec {
namespace {

// What a register is sure to hold, or what an operand needs, as a set of bits.
using Holds = uint8_t;
constexpr Holds kType = 1;
constexpr Holds kElements = kType | 2;  // On the host or on the device.
constexpr Holds kOnHost = kElements | 4;
constexpr Holds kOnDevice = kElements | 8;
constexpr Holds kAllocator = 16;
constexpr Holds kDestination = 32;
constexpr Holds kTiling = kType | 64;
constexpr Holds kOptional = 128;

struct Signature {
  std::vector<Holds> operands;
  std::vector<Holds> results;
  size_t types = 0;

  Signature& Then(size_t count, Holds holds) {
    operands.insert(operands.end(), count, holds);
    return *this;
  }
};

class HostVerifier {
 public:
  explicit HostVerifier(const Executable& executable)
      : executable_(executable),
        host_(executable.host),
        holds_(host_.registers),
        defined_(host_.registers) {}

  absl::Status Run() {
    KILN_RETURN_IF_ERROR(
        CheckBlock(host_.main, std::vector<Holds>(host_.inputs.size(), kOnHost | kOnDevice))
            .status());
    std::map<Register, int32_t> destinations;
    std::vector<int> deliveries(host_.outputs.size());
    for (const Statement& statement : host_.main.statements) {
      if (statement.verb == Verb::kDestination)
        destinations[statement.results[0]] = statement.index;
      if (statement.verb == Verb::kDeliver) ++deliveries[destinations.at(statement.operands[0])];
    }
    for (size_t i = 0; i < deliveries.size(); ++i) {
      if (deliveries[i] != 1)
        return Invalid("output \"", host_.outputs[i].name, "\" is delivered ", deliveries[i],
                       " times");
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Define(std::span<const Register> registers, std::span<const Holds> holds) {
    if (registers.size() != holds.size())
      return Invalid("it needs ", holds.size(), " new registers, not ", registers.size());
    for (size_t i = 0; i < holds.size(); ++i) {
      const auto id = static_cast<int32_t>(registers[i]);
      KILN_RETURN_IF_ERROR(CheckIndex("register", id, holds_.size()));
      if (defined_[id]) return Invalid("a register is set twice");
      defined_[id] = true;
      holds_[id] = holds[i];
    }
    return absl::OkStatus();
  }

  Holds HeldBy(Register id) const {
    return static_cast<size_t>(id) < holds_.size() ? holds_[static_cast<size_t>(id)] : 0;
  }

  absl::Status CheckOperands(std::span<const Register> operands,
                             std::span<const Holds> needs) const {
    if (operands.size() != needs.size())
      return Invalid("it needs ", needs.size(), " operands, not ", operands.size());
    for (size_t i = 0; i < needs.size(); ++i) {
      if (operands[i] == Register::kAbsent && (needs[i] & kOptional) != 0) continue;
      if (HeldBy(operands[i]) == 0) return Invalid("operand ", i, " is not set, or is freed");
      if ((needs[i] & ~kOptional & ~HeldBy(operands[i])) != 0)
        return Invalid("operand ", i, " holds the wrong thing");
    }
    return absl::OkStatus();
  }

  // Gives what its results hold.
  absl::StatusOr<std::vector<Holds>> CheckBlock(const Block& block,
                                                std::span<const Holds> arguments) {
    KILN_RETURN_IF_ERROR(Define(block.arguments, arguments));
    absl::flat_hash_set<Register> own(block.arguments.begin(), block.arguments.end());
    for (size_t i = 0; const Statement& statement : block.statements) {
      absl::Status status = Check(statement);
      if (status.ok() && statement.verb == Verb::kFree) {
        if (!own.contains(statement.operands[0]))
          status = Invalid("the register belongs to another block");
        holds_[static_cast<size_t>(statement.operands[0])] = 0;
      }
      if (!status.ok())
        return Annotate(status, absl::StrCat("statement ", i, " (", NameOf(statement.verb), ")"));
      own.insert(statement.results.begin(), statement.results.end());
      ++i;
    }
    KILN_RETURN_IF_ERROR(Annotate(
        CheckOperands(block.results, std::vector(block.results.size(), kElements)), "yield"));
    std::vector<Holds> results(block.results.size());
    std::ranges::transform(block.results, results.begin(), [&](Register id) { return HeldBy(id); });
    for (const Register id : own) holds_[static_cast<size_t>(id)] = 0;
    return results;
  }

  absl::Status Check(const Statement& statement) {
    if (statement.blocks.empty() ==
        (statement.verb == Verb::kCase || statement.verb == Verb::kLoop))
      return Invalid("it cannot have ", statement.blocks.size(), " blocks");
    KILN_ASSIGN_OR_RETURN(const Signature signature, SignatureOf(statement));
    if (statement.types.size() != signature.types)
      return Invalid("it needs ", signature.types, " types, not ", statement.types.size());
    KILN_RETURN_IF_ERROR(CheckOperands(statement.operands, signature.operands));
    return Define(statement.results, signature.results);
  }

  absl::StatusOr<Signature> SignatureOf(const Statement& statement) {
    switch (statement.verb) {
      case Verb::kConstant:
      case Verb::kWeight:
      case Verb::kDescribe:
        return OfTyped(statement);
      case Verb::kGear:
        return Signature{{}, {kOnHost}};
      case Verb::kAllocator:
        return Signature{{}, {kAllocator}};
      case Verb::kDestination:
        KILN_RETURN_IF_ERROR(CheckIndex("output", statement.index, host_.outputs.size()));
        return Signature{{}, {kDestination}};
      case Verb::kInfer:
      case Verb::kCompute:
      case Verb::kTile:
      case Verb::kLaunch:
        return OfOperation(statement);
      case Verb::kFetch:
        return Signature{{kElements}, {kOnHost}};
      case Verb::kUpload:
        return Signature{{kAllocator, kElements}, {kOnDevice}};
      case Verb::kAllocate:
        return Signature{{kAllocator, kType, kDestination | kOptional}, {kOnDevice}};
      case Verb::kClaim:
        return Signature{{kDestination, kType}, {kOnDevice}};
      case Verb::kView:
        return Signature{{kElements, kType},
                         {statement.operands.empty() ? kElements : HeldBy(statement.operands[0])}};
      case Verb::kCall: {
        KILN_RETURN_IF_ERROR(CheckIndex("section", statement.index, executable_.sections.size()));
        const Section& section = executable_.sections[statement.index];
        return Signature().Then(section.inputs.size() + section.outputs.size(), kOnDevice);
      }
      case Verb::kCase:
        return OfCase(statement);
      case Verb::kLoop:
        return OfLoop(statement);
      case Verb::kDeliver:
        return Signature{{kDestination, kElements}};
      case Verb::kState:
      case Verb::kKeep:
        KILN_RETURN_IF_ERROR(CheckIndex("state", statement.index, host_.states.size()));
        return statement.verb == Verb::kState ? Signature{{}, {kOnDevice}} : Signature{{kElements}};
      case Verb::kExtend:
        if (!statement.operands.empty() && !statement.results.empty())
          extended_[statement.results[0]] = statement.operands[0];
        return Signature{{kOnDevice, kType}, {kOnDevice}};
      case Verb::kFree:
        break;
    }
    return Signature{{kElements}};
  }

  absl::StatusOr<Signature> OfTyped(const Statement& statement) const {
    if (statement.types.size() != 1 || !statement.types[0].is_static())
      return Invalid("it needs one static type");
    if (statement.verb == Verb::kDescribe) return Signature{{}, {kType}, 1};
    KILN_RETURN_IF_ERROR(CheckIndex("constant", statement.index, executable_.constants.size()));
    if (ir::StorageBytes(statement.types[0]) !=
        std::ssize(executable_.constants[statement.index].bytes()))
      return Invalid("constant ", statement.index, " is no ", ir::ToString(statement.types[0]));
    return Signature{
        {}, {statement.verb == Verb::kWeight ? Holds{kOnHost | kOnDevice} : kOnHost}, 1};
  }

  absl::StatusOr<Signature> OfOperation(const Statement& statement) const {
    KILN_RETURN_IF_ERROR(CheckIndex("operation", statement.index, host_.operations.size()));
    const Operation& operation = host_.operations[statement.index];
    const Verb verb = statement.verb;
    if (operation.inputs > std::ssize(statement.operands) || operation.outputs < 1 ||
        std::cmp_greater(operation.outputs, statement.operands.size() + statement.results.size()) ||
        (verb == Verb::kTile && !operation.kernels)) {
      return Invalid("it does not suit operation ", statement.index);
    }
    if (verb == Verb::kLaunch && operation.op->traits.updates_first_input) {
      const auto source = extended_.find(statement.operands.back());
      if (source == extended_.end() || statement.operands.size() <= kLaunchInputs ||
          source->second != statement.operands[kLaunchInputs])
        return Invalid("its result does not extend its first input");
    }
    Signature signature;
    if (verb == Verb::kLaunch)
      signature.operands = {operation.kernels ? kTiling : kOptional, kOnDevice | kOptional};
    const Holds data = verb == Verb::kLaunch                                        ? kOnDevice
                       : verb == Verb::kCompute && operation.op != &ir::ops::kShape ? kOnHost
                                                                                    : kType;
    const bool reads_values = verb == Verb::kTile && !operation.tiles_on_device();
    for (int32_t i = 0; i < operation.inputs; ++i) {
      const bool on_host =
          operation.op->IsHostInput(i) || (reads_values && operation.op->IsTilingInput(i));
      signature.Then(1, kOptional | (on_host ? kOnHost : data));
    }
    if (verb == Verb::kTile) signature.results = {kTiling};
    if (verb == Verb::kTile || verb == Verb::kLaunch)
      return signature.Then(operation.outputs, data);
    signature.results.assign(operation.outputs, verb == Verb::kCompute ? kOnHost : kType);
    return signature;
  }

  absl::StatusOr<Signature> OfCase(const Statement& statement) {
    Signature signature{{kOnHost},
                        std::vector<Holds>(statement.results.size(), kOnHost | kOnDevice)};
    signature.Then(statement.blocks[0].arguments.size(), kDestination);
    for (const Block& block : statement.blocks) {
      KILN_ASSIGN_OR_RETURN(const std::vector<Holds> results,
                            CheckBlock(block, std::span(signature.operands).subspan(1)));
      if (results.size() != signature.results.size())
        return Invalid("a block yields ", results.size(), " values");
      for (size_t i = 0; i < results.size(); ++i) signature.results[i] &= results[i];
    }
    return signature;
  }

  absl::StatusOr<Signature> OfLoop(const Statement& statement) {
    const size_t carried = std::max(statement.operands.size(), kLoopCarried) - kLoopCarried;
    const size_t scans = statement.types.size();
    std::vector<Holds> arguments(1 + carried, kElements);
    arguments[0] = kOnHost;
    KILN_ASSIGN_OR_RETURN(const std::vector<Holds> results,
                          CheckBlock(statement.blocks[0], arguments));
    if (statement.blocks.size() != 1 || results.size() != 1 + carried + scans ||
        (results[0] & kOnHost) != kOnHost)
      return Invalid("it needs one block, which yields a condition on the host and ",
                     carried + scans, " values");
    Signature signature{
        {scans > 0 ? kAllocator : kOptional, kOnHost | kOptional, kOnHost | kOptional},
        std::vector(carried, kElements),
        scans};
    signature.results.insert(signature.results.end(), scans, kOnDevice);
    return signature.Then(carried, kElements);
  }

  const Executable& executable_;
  const HostProgram& host_;
  std::vector<Holds> holds_;  // By register; 0 while it is empty.
  std::vector<bool> defined_;
  std::map<Register, Register> extended_;  // What each result of an extend came from.
};

}  // namespace

absl::Status Verify(const Executable& executable) {
  for (const auto& program : executable.programs) {
    KILN_RETURN_IF_ERROR(Annotate(tile::VerifyFits(*program, executable.chip),
                                  absl::StrCat("kernel ", program->name)));
  }
  for (size_t i = 0; const Section& section : executable.sections) {
    KILN_RETURN_IF_ERROR(
        Annotate(VerifySection(section, executable), absl::StrCat("section ", i++)));
  }
  const HostProgram& host = executable.host;
  for (const Operation& operation : host.operations) {
    for (const auto& [key, program] : operation.kernels.value_or(Kernels()).programs)
      KILN_RETURN_IF_ERROR(CheckIndex("kernel", program, executable.programs.size()));
  }
  for (const auto& [output, reason] : host.copied)
    KILN_RETURN_IF_ERROR(CheckIndex("output", output, host.outputs.size()));
  for (const Port& state : host.states) {
    const ir::TensorType largest = StateType(state, host.state_capacity);
    if (!largest.is_static() || !ir::CheckType(largest).ok())
      return Invalid("state \"", state.name, "\" has no size");
  }
  KILN_RETURN_IF_ERROR(VerifyGears(host));
  return HostVerifier(executable).Run();
}

}  // namespace kiln::exec
