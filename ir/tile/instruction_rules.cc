#include "ir/tile/instruction_rules.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/strings/str_join.h"
#include "base/status.h"

namespace kiln::tile {
namespace {

using ir::DType;
using ir::ScalarOp;

// The places that an instruction's operands may have, as they are spelled in errors.
std::vector<absl::string_view> RoutesOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::kCopy:
      return {"ub, global", "global, ub", "ub, ub", "l1, global", "global, l1"};
    case Opcode::kFill:
      return {"ub, immediate", "l1, immediate"};
    case Opcode::kReduce:
      return {"ub, ub"};
    case Opcode::kGather:
      return {"ub, ub, ub"};
    case Opcode::kLoad:
      return {"l1, global", "l0a, l1", "l0b, l1"};
    case Opcode::kIm2Col:
      return {"l0a, l1"};
    case Opcode::kMmad:
      return {"l0c, l0a, l0b", "l0c, l0a, l0b, l1"};
    case Opcode::kStore:
      return {"global, l0c", "global, l0c, l1", "global, l0c, l1, l1",
              "ub, l0c",     "ub, l0c, l1",     "ub, l0c, ub"};
    case Opcode::kCompute:
      break;
  }
  return {};
}

absl::Status VerifyPlaces(const Program& program, const Instruction& instruction) {
  std::vector<absl::string_view> places;
  for (const Operand& operand : instruction.operands) {
    places.push_back(operand.tile()       ? NameOf(program[*operand.tile()].memory)
                     : operand.argument() ? "global"
                                          : "immediate");
    const ArgumentId* id = operand.argument();
    if (id && program[*id].role == Argument::Role::kSpill && instruction.opcode != Opcode::kCopy) {
      return Invalid("only a copy can use the spill area \"", program[*id].name, "\"");
    }
  }
  const std::string route = absl::StrJoin(places, ", ");
  if (instruction.opcode == Opcode::kCompute) {
    const size_t count = 1 + ir::ArityOf(instruction.op);
    if (places.size() != count) {
      return Invalid(NameOf(instruction.op), " takes ", count, " operands, but has ",
                     places.size());
    }
    const auto in_ub = std::count(places.begin(), places.end(), "ub");
    if (places[0] != "ub" || in_ub < 2 ||
        in_ub + std::count(places.begin(), places.end(), "immediate") != std::ssize(places)) {
      return Invalid(NameOf(instruction.op), " works on tiles in ub, but its operands are (", route,
                     ")");
    }
    return absl::OkStatus();
  }
  const std::vector<absl::string_view> routes = RoutesOf(instruction.opcode);
  if (std::find(routes.begin(), routes.end(), route) == routes.end()) {
    return Invalid(NameOf(instruction.opcode), " takes operands in (",
                   absl::StrJoin(routes, ") or ("), "), but has (", route, ")");
  }
  const ArgumentId* target = instruction.operands[0].argument();
  if (target && program[*target].role == Argument::Role::kIn) {
    return Invalid("\"", program[*target].name, "\" is an input, so it cannot be written");
  }
  return absl::OkStatus();
}

absl::Status VerifyGeometry(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const size_t rank = instruction.extents.size();
  const size_t fixed = opcode == Opcode::kMmad || opcode == Opcode::kGather ? 3
                       : IsMatrix(opcode)                                   ? 2
                                                                            : 0;
  if (fixed != 0 && rank != fixed) {
    return Invalid(NameOf(opcode), " takes a shape of ", fixed, " extents, but has ", rank);
  }
  if (rank < 1 || rank > kMaxExtents) {
    return Invalid("a shape has 1 to ", kMaxExtents, " extents, but this has ", rank);
  }
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    const Operand& operand = instruction.operands[i];
    const size_t needed = operand.is_immediate() ? 0 : IsMatrix(opcode) ? 2 : rank;
    if (operand.strides.size() != needed) {
      return Invalid("operand ", i + 1, " needs ", needed, " strides, but has ",
                     operand.strides.size());
    }
  }
  return absl::OkStatus();
}

bool ComputeTypesFit(ScalarOp op, std::span<const DType> types) {
  const bool selects = op == ScalarOp::kSelect;
  const DType source = types.back();
  // Truth values may also be 0 and 1 in the operands' own type.
  if (selects && types[1] != DType::kBool && types[1] != source) return false;
  if (std::any_of(types.begin() + (selects ? 2 : 1), types.end(),
                  [&](DType type) { return type != source; })) {
    return false;
  }
  return ir::Accepts(op, source) && (op == ScalarOp::kCast || types[0] == source ||
                                     (ir::IsComparison(op) && types[0] == DType::kBool));
}

bool StoreTypesFit(std::span<const DType> types) {
  if (types.size() > 2 && types[2] != types[1]) return false;
  if (types.size() > 3)
    return types[0] == DType::kI8 && types[1] == DType::kI32 && types[3] == DType::kF32;
  return types[1] == DType::kI32 ? types[0] == DType::kI32
                                 : types[1] == DType::kF32 && ir::IsFloat(types[0]);
}

// What the types must be, or nothing if they are that.
absl::string_view TypeComplaint(const Instruction& instruction, std::span<const DType> types) {
  const bool same = types[0] == types[1];
  switch (instruction.opcode) {
    case Opcode::kCompute:
      return ComputeTypesFit(instruction.op, types) ? "" : "types that suit it; cast converts";
    case Opcode::kReduce:
      return same && ir::SizeOf(types[0]) >= 4 ? "" : "f32, i32 or i64 for both operands";
    case Opcode::kGather:
      return same && (types[2] == DType::kI32 || types[2] == DType::kI64)
                 ? ""
                 : "a source of the target's type, and i32 or i64 indices";
    case Opcode::kLoad:
    case Opcode::kIm2Col:
      return same && (ir::IsFloat(types[0]) || types[0] == DType::kI8 ||
                      (types[0] == DType::kI32 && instruction.opcode == Opcode::kLoad))
                 ? ""
                 : "one float type, or i8, for both operands";
    case Opcode::kMmad:
      return types[1] == types[2] && (types.size() < 4 || types[3] == types[0]) &&
                     (types[0] == DType::kI32 ? types[1] == DType::kI8
                                              : types[0] == DType::kF32 && ir::IsFloat(types[1]))
                 ? ""
                 : "an f32 result and bias, and factors of one float type, or i32 and i8";
    case Opcode::kStore:
      return StoreTypesFit(types) ? ""
                                  : "a float target, and an f32 source and bias; or i32 for all; "
                                    "or with f32 scales an i8 target";
    default:
      if (instruction.parameters.contains(Parameter::kReinterpret))
        return ir::SizeOf(types[0]) == ir::SizeOf(types[1]) && types[0] != DType::kBool
                   ? ""
                   : "types of one size, and a target that is not bool";
      return same ? "" : "one type for both operands";
  }
}

// An infinity stands for the type's extreme.
bool Holds(DType type, const ir::Scalar& literal) {
  if (ir::IsFloat(type)) return true;
  const double value = std::visit([](auto number) { return static_cast<double>(number); }, literal);
  const double span =
      type == DType::kBool ? 2 : std::ldexp(1, 8 * static_cast<int>(ir::SizeOf(type)));
  const double low = type == DType::kBool || type == DType::kU8 ? 0 : -span / 2;
  return std::isinf(value) ||
         (value == std::floor(value) && value >= low && value <= low + span - 1);
}

bool Takes(const Instruction& instruction, Parameter parameter) {
  const Opcode opcode = instruction.opcode;
  switch (parameter) {
    case Parameter::kAccumulate:
      return opcode == Opcode::kMmad || opcode == Opcode::kReduce;
    case Parameter::kAtomic:
      return instruction.operands[0].argument() != nullptr;
    case Parameter::kTranspose:
      return opcode == Opcode::kLoad && instruction.operands[1].tile();
    case Parameter::kVerbatim:
      return opcode == Opcode::kCopy;
    case Parameter::kReinterpret:
      return opcode == Opcode::kCopy && std::ranges::all_of(instruction.operands, &Operand::tile);
    case Parameter::kUnaligned:
      return !IsMatrix(opcode);
    case Parameter::kAwait:
    case Parameter::kSignal:
      return std::ranges::any_of(instruction.operands, &Operand::argument);
    case Parameter::kZeroPoint:
      return opcode == Opcode::kStore && instruction.operands.size() == 4;
    case Parameter::kLimit:
      return opcode == Opcode::kGather;
    default:
      return opcode == Opcode::kIm2Col;
  }
}

}  // namespace

absl::Status VerifyInstruction(const Program& program, const Instruction& instruction) {
  KILN_RETURN_IF_ERROR(VerifyPlaces(program, instruction));
  KILN_RETURN_IF_ERROR(VerifyGeometry(instruction));
  const absl::string_view name =
      instruction.opcode == Opcode::kCompute ? NameOf(instruction.op) : NameOf(instruction.opcode);

  std::vector<DType> types;
  std::vector<absl::string_view> type_names;
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    types.push_back(TypeOf(program, instruction, i));
    type_names.push_back(NameOf(types.back()));
  }
  if (const absl::string_view needed = TypeComplaint(instruction, types); !needed.empty()) {
    return Invalid(name, " has operands of (", absl::StrJoin(type_names, ", "), "), but needs ",
                   needed);
  }
  for (size_t i = 0; i < types.size(); ++i) {
    const ir::Scalar* literal = instruction.operands[i].literal();
    if (literal != nullptr && !Holds(types[i], *literal)) {
      return Invalid("operand ", i + 1, " is not a value of ", NameOf(types[i]));
    }
  }
  const ScalarOp op = instruction.op;
  if (instruction.opcode == Opcode::kReduce && op != ScalarOp::kAdd && op != ScalarOp::kMul &&
      op != ScalarOp::kMax && op != ScalarOp::kMin) {
    return Invalid("reduce folds with add, mul, max or min, not ", NameOf(op));
  }

  for (const Parameter parameter : AllOf<Parameter>()) {
    const bool given = instruction.parameters.contains(parameter);
    const bool taken = Takes(instruction, parameter);
    if (given && !taken) return Invalid("this ", name, " does not take ", NameOf(parameter));
    if (!given && taken && parameter >= Parameter::kLimit) {
      return Invalid(name, " needs ", NameOf(parameter));
    }
  }
  if (instruction.parameters.contains(Parameter::kAtomic) && types[0] == DType::kBool) {
    return Invalid("bools cannot be added atomically");
  }
  if (instruction.opcode == Opcode::kStore && types[1] == DType::kI32 &&
      (instruction.negative_slope || instruction.parameters.contains(Parameter::kAtomic)))
    return Invalid("a store of integers takes neither negative_slope nor atomic");
  if (instruction.parameters.contains(Parameter::kPadValue) && types[0] != DType::kI8)
    return Invalid("only i8 takes pad_value");
  if (instruction.negative_slope && instruction.opcode != Opcode::kStore) {
    return Invalid("only store takes negative_slope");
  }
  return absl::OkStatus();
}

}  // namespace kiln::tile
