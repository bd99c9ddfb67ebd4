#include "ir/ops/packed_matmul.h"

#include <bit>
#include <vector>

#include "base/arithmetic.h"
#include "base/status.h"
#include "ir/attributes.h"
#include "ir/elements.h"
#include "ir/ops/definition.h"
#include "ir/stand_in.h"

namespace kiln::ir::ops {
namespace {

absl::StatusOr<TensorType> Infer(const OpCall& call) {
  KILN_RETURN_IF_ERROR(
      CheckInputs(call, {{"a"}, {"words"}, {"scales"}, {.role = "zeros", .optional = true}}));
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<PackedMatMulAttributes>(call.attributes));
  if (settings.bits != 4 && settings.bits != 8) return Invalid("bits must be 4 or 8");
  if (settings.group != 0 &&
      (settings.group < kLeastGroup || !std::has_single_bit<uint64_t>(settings.group)))
    return Invalid("group must be 0, or a power of two from ", kLeastGroup, " on");
  TensorType result = *TypeOf(call, 0);
  if (!IsFloat(result.dtype) || !IsCoreType(result.dtype) || result.rank() == 0 ||
      result.shape.back() == 0)
    return Needs("rows of floats", call, 0);
  const int64_t depth = result.shape.back();
  const auto rows = [&](int64_t each) {
    return IsKnown(depth) ? CeilDiv(depth, each) : kUnknownDim;
  };
  const TensorType& words = *TypeOf(call, 1);
  if (words.dtype != DType::kI32 || words.rank() != 2 ||
      !MayEqual(words.shape[0], rows(settings.per_word())))
    return Needs("a matrix of i32 with a code for each column of a", call, 1);
  result.shape.back() = words.shape[1];
  for (const size_t i : {2, 3}) {
    const TensorType* table = TypeOf(call, i);
    if (table != nullptr &&
        (!IsFloat(table->dtype) || !IsCoreType(table->dtype) || table->rank() != 2 ||
         !MayEqual(table->shape[0], settings.group == 0 ? 1 : rows(settings.group)) ||
         !MayEqual(table->shape[1], words.shape[1])))
      return Needs("a float for each group and column", call, i);
  }
  return result;
}

absl::Status Fill(const OpCall& call, Tensor& result) {
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<PackedMatMulAttributes>(call.attributes));
  const int64_t depth = TypeOf(call, 0)->shape.back();
  const int64_t columns = result.type().shape.back();
  const std::vector<double> a = call.inputs[0].value->ToDoubles();
  const std::vector<int64_t> words = call.inputs[1].value->ToInts();
  const std::vector<double> scales = call.inputs[2].value->ToDoubles();
  const std::vector<double> zeros =
      TypeOf(call, 3) ? call.inputs[3].value->ToDoubles() : std::vector<double>(scales.size());
  std::vector<double> sums(result.type().elements());
  std::vector<double> row(columns);
  for (int64_t k = 0; k < depth; ++k) {
    const int64_t table = settings.group == 0 ? 0 : k / settings.group * columns;
    const int64_t above = 64 - (k % settings.per_word() + 1) * settings.bits;
    for (int64_t n = 0; n < columns; ++n) {
      const int64_t code =
          words[k / settings.per_word() * columns + n] << above >> (64 - settings.bits);
      row[n] = (static_cast<double>(code) - zeros[table + n]) * scales[table + n];
    }
    for (int64_t i = 0; i < std::ssize(sums); ++i)
      sums[i] += a[i / columns * depth + k] * row[i % columns];
  }
  StoreElements<double>(sums, result.type().dtype, result.mutable_bytes().data());
  return absl::OkStatus();
}

int64_t Macs(const OpCall& call, const TensorType& output) {
  return output.elements() * TypeOf(call, 0)->shape.back();
}

}  // namespace

constinit const OpSchema kPackedMatMul = DefineOp<Infer, Fill>("packed_matmul")
                                             .With({.precision = PrecisionRule::kNarrows,
                                                    .wide_inputs = InputsFrom(1),
                                                    .multiplies = true,
                                                    .reads_all_inputs = true,
                                                    .macs = Macs});

absl::StatusOr<Tensor> PackCodes(const Tensor& codes, int64_t bits) {
  const int64_t per_word = PackedMatMulAttributes{bits}.per_word();
  const int64_t rows = codes.type().shape[0];
  const int64_t columns = codes.type().shape[1];
  const TensorType type = {DType::kI32, {CeilDiv(rows, per_word), columns}};
  if (codes.is_placeholder()) return StandIn(type, absl::StrCat("packed ", codes.identity()));
  KILN_ASSIGN_OR_RETURN(Tensor packed, Tensor::Allocate(type));
  auto* const words = reinterpret_cast<uint32_t*>(packed.mutable_bytes().data());
  const std::byte* code = codes.bytes().data();
  for (int64_t k = 0; k < rows; ++k) {
    for (int64_t n = 0; n < columns; ++n)
      words[k / per_word * columns + n] |= (static_cast<uint32_t>(*code++) & ((1U << bits) - 1))
                                           << (k % per_word * bits);
  }
  return packed;
}

}  // namespace kiln::ir::ops
