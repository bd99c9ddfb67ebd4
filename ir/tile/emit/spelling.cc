#include "ir/tile/emit/spelling.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/elements.h"
#include "ir/tile/isa.h"

namespace kiln::tile {
namespace {

using ir::DType;

// Keywords, macros in lower case, and the names that every emitted kernel declares.
constexpr absl::string_view kTaken =
    "alignas alignof and and_eq asm assert auto bitand bitor block_idx block_num bool break case "
    "catch char "
    "class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit "
    "continue decltype default delete do double dynamic_cast else enum errno explicit export "
    "extern false "
    "float for friend g_coreType goto half if inline int linux long mutable namespace new noexcept "
    "not not_eq "
    "nullptr operator or or_eq printf private protected public register reinterpret_cast requires "
    "restrict "
    "return short signed sizeof static static_assert static_cast stderr stdin stdout struct switch "
    "template this thread_local throw tiling_words true try typedef typeid typename typeof union "
    "unit unix "
    "unsigned using virtual void volatile while xor xor_eq";

// Macros and types mostly start with a capital or an underscore, or end in _t.
std::string Usable(const std::string& name, Names& names) {
  if (absl::ascii_islower(name[0]) && !absl::EndsWith(name, "_t") && !Lists(kTaken, name))
    return name;
  return names.Claim(absl::StrCat("my_", name, absl::EndsWith(name, "_t") ? "_" : ""));
}

std::string IntegerText(int64_t value) {
  return value == INT64_MIN ? absl::StrCat("(", value + 1, " - 1)") : absl::StrCat(value);
}

std::string FloatText(float value) {
  if (!std::isfinite(value))
    return absl::StrCat("kiln_tile::BitCast<float>(0x", absl::Hex(WordOf(value)), "U)");
  std::array<char, 32> buffer{};
  const std::string digits(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0F" : "F");
}

std::string FloatAs(DType dtype, const std::string& text) {
  return dtype == DType::kF32
             ? text
             : absl::StrCat(dtype == DType::kF16 ? "static_cast<half>(" : "kiln_tile::Bf16Bits(",
                            text, ")");
}

}  // namespace

const char* CppType(DType dtype) {
  switch (dtype) {
    case DType::kF32:
      return "float";
    case DType::kF16:
      return "half";
    case DType::kBF16:
      return "bfloat16_t";
    case DType::kI8:
      return "int8_t";
    case DType::kI32:
      return "int32_t";
    case DType::kI64:
      return "int64_t";
    default:  // The verifier leaves only u8 and bool.
      break;
  }
  return "uint8_t";
}

const char* CppPipe(Pipe pipe) {
  constexpr EnumArray<Pipe, const char*> kNames = {{"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"}};
  return kNames[pipe];
}

std::string CallText(absl::string_view callee, const std::vector<std::string>& arguments) {
  constexpr size_t kLongest = 90;
  std::string text = absl::StrCat(callee, "(", absl::StrJoin(arguments, ", "), ")");
  if (text.size() <= kLongest && !absl::StrContains(text, '\n')) return text;
  text = absl::StrCat(callee, "(");
  for (const std::string& argument : arguments) {
    text += &argument == arguments.data() ? "\n    " : ",\n    ";
    for (const char c : argument) text += c == '\n' ? "\n    " : std::string(1, c);
  }
  return text + ")";
}

Spelling::Spelling(const Program& program) : program_(program) {
  Names names(program);
  for (const Argument& argument : program.arguments)
    arguments_.push_back(Usable(argument.name, names));
  for (const std::string& variable : program.variables)
    variables_.push_back(Usable(variable, names));
  for (const Tile& tile : program.tiles) {
    tiles_.push_back(Usable(tile.name, names));
    rows_.push_back(tile.memory == Memory::kL0C ? names.Claim(tiles_.back() + "_rows") : "");
  }
}

std::string Spelling::operator()(const Expr& expr, int precedence) const {
  const auto infix = [&](absl::string_view symbol, int own) {
    const std::string text = absl::StrCat((*this)(expr.operands()[0], std::max(own, 2)), symbol,
                                          (*this)(expr.operands()[1], own + 1));
    return own < precedence ? absl::StrCat("(", text, ")") : text;
  };
  const auto call = [&](absl::string_view start) {
    return absl::StrCat(
        "kiln_tile::", start,
        absl::StrJoin(expr.operands(), ", ",
                      [&](std::string* out, const Expr& operand) { *out += (*this)(operand); }),
        ")");
  };
  const bool is_safe_divisor = expr.operands().size() == 2 && expr.operands()[1].constant() > 0;
  switch (expr.op()) {
    case ExprOp::kConstant:
      return IntegerText(*expr.constant());
    case ExprOp::kVariable:
      return (*this)(expr.variable());
    case ExprOp::kBlock:
      return "block";
    case ExprOp::kBlocks:
      return "blocks";
    case ExprOp::kTiling:
      return call("TilingWord(tiling, tiling_words, ");
    case ExprOp::kAdd:
      return infix(" + ", 2);
    case ExprOp::kSub:
      return infix(" - ", 2);
    case ExprOp::kMul:
      return infix(" * ", 3);
    case ExprOp::kDiv:
      return is_safe_divisor ? infix(" / ", 3) : call("Quotient(");
    case ExprOp::kRem:
      return is_safe_divisor ? infix(" % ", 3) : call("Remainder(");
    case ExprOp::kMin:
      return call("Min(");
    case ExprOp::kMax:
      return call("Max(");
    case ExprOp::kLess:
    case ExprOp::kEqual:
      break;
  }
  // Arithmetic on a truth value would otherwise have only 32 bits.
  const bool is_number = std::exchange(precedence, 0) > 0;
  const std::string test = infix(expr.op() == ExprOp::kLess ? " < " : " == ", 1);
  return is_number ? absl::StrCat("int64_t{", test, "}") : test;
}

std::string Spelling::Number(const Operand& operand, DType dtype, bool negated) const {
  const Expr* scalar = operand.scalar();
  if (scalar != nullptr && !scalar->constant()) {
    const std::string value = (*this)(*scalar, negated ? 4 : 0);
    const absl::string_view sign = negated ? "-" : "";
    if (ir::IsFloat(dtype))
      return FloatAs(dtype, program_.IsFloat(*scalar)
                                ? absl::StrCat(sign, value)
                                : absl::StrCat(sign, "static_cast<float>(", value, ")"));
    return absl::StrCat("static_cast<", CppType(dtype), ">(", sign,
                        dtype == DType::kBool ? (*this)(1 - Equal(*scalar, 0)) : value, ")");
  }
  alignas(int64_t) std::array<std::byte, sizeof(int64_t)> stored{};
  std::visit(
      [&](auto number) {
        ir::StoreElements<decltype(number)>({&number, 1}, dtype, stored.data());
      },
      scalar != nullptr ? ir::Scalar(*scalar->constant()) : *operand.literal());
  if (ir::IsFloat(dtype)) {
    float value = 0;
    ir::LoadElements<float>(dtype, stored.data(), {&value, 1});
    return FloatAs(dtype, FloatText(negated ? -value : value));
  }
  int64_t value = 0;
  ir::LoadElements<int64_t>(dtype, stored.data(), {&value, 1});
  return absl::StrCat("static_cast<", CppType(dtype), ">(",
                      IntegerText(negated ? ApplyBinary(ExprOp::kSub, 0, value) : value), ")");
}

}  // namespace kiln::tile
