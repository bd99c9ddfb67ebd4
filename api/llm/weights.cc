#include "api/llm/weights.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "base/arithmetic.h"
#include "base/status.h"
#include "ir/elements.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/evaluate.h"
#include "ir/stand_in.h"
#include "ir/storage.h"

namespace kiln::api::llm {
namespace {

using ir::DType;
using ir::Tensor;

int64_t Present(const Share& share) {
  return std::clamp<int64_t>(share.whole - share.first, 0, share.count);
}

absl::StatusOr<Weights::Tensors> One(absl::StatusOr<Tensor> tensor) {
  KILN_RETURN_IF_ERROR(tensor.status());
  return Weights::Tensors{*std::move(tensor)};
}

absl::StatusOr<Tensor> Transposed(const Tensor& matrix) {
  const ir::Operand operand{&matrix.type(), &matrix};
  KILN_ASSIGN_OR_RETURN(
      const auto results,
      ir::ops::Evaluate(ir::ops::kTranspose,
                        {ir::Encode(ir::ops::TransposeAttributes{{1, 0}}), {&operand, 1}}));
  return results[0];
}

// Writes the group's codes, and its scale as `dtype`. The weight of the largest magnitude gets the
// lowest code, so that every code has a use.
void Quantise(std::span<const float> group, int64_t bits, DType dtype, std::byte* stored_scale,
              std::byte* codes) {
  const auto lowest = static_cast<float>(-(1 << (bits - 1)));
  float scale = std::ranges::max(group, {}, [](float weight) { return std::abs(weight); }) / lowest;
  ir::StoreElements<float>({&scale, 1}, dtype, stored_scale);
  ir::LoadElements<float>(dtype, stored_scale, {&scale, 1});
  for (const float weight : group) {
    const float steps = weight / scale;
    *codes++ = static_cast<std::byte>(static_cast<int8_t>(
        std::isfinite(steps) ? std::clamp(std::nearbyint(steps), lowest, -lowest - 1) : 0));
  }
}

}  // namespace

std::optional<ir::ops::PackedMatMulAttributes> Weights::packing() const {
  if (type_ == WeightType::kKeep) return std::nullopt;
  return type_ == WeightType::kInt8 ? ir::ops::PackedMatMulAttributes{8, 0}
                                    : ir::ops::PackedMatMulAttributes{4, 128};
}

absl::Status Weights::ForEachRow(
    const std::string& name, const Share& rows, const Share& columns,
    absl::FunctionRef<void(int64_t, std::span<const float>)> visit) const {
  constexpr int64_t kRowsAtOnce = 256;
  std::vector<float> values(columns.count);
  for (int64_t done = 0; done < Present(rows) && Present(columns) > 0; done += kRowsAtOnce) {
    const int64_t count = std::min(kRowsAtOnce, Present(rows) - done);
    KILN_ASSIGN_OR_RETURN(const Tensor part, checkpoint_->Read(name, {rows.whole, columns.whole},
                                                               rows.first + done, count));
    const DType stored = part.type().dtype;
    for (int64_t row = 0; row < count; ++row) {
      ir::LoadElements<float>(
          stored, part.bytes().data() + (row * columns.whole + columns.first) * SizeOf(stored),
          std::span(values).first(Present(columns)));
      visit(done + row, values);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Weights::Floats(const std::string& name, const Share& rows,
                                       const Share& columns) const {
  const ir::TensorType type{dtype_, {rows.count, columns.count}};
  if (checkpoint_ == nullptr) return ir::StandIn(type, name);
  KILN_ASSIGN_OR_RETURN(Tensor matrix, Tensor::Allocate(type));
  std::byte* const target = matrix.mutable_bytes().data();
  KILN_RETURN_IF_ERROR(
      ForEachRow(name, rows, columns, [&](int64_t row, std::span<const float> values) {
        ir::StoreElements(values, dtype_, target + row * columns.count * SizeOf(dtype_));
      }));
  return matrix;
}

absl::StatusOr<Weights::Tensors> Weights::Quantised(const std::string& name, const Share& outputs,
                                                    const Share& inputs) const {
  const ir::ops::PackedMatMulAttributes settings =
      packing().value_or(ir::ops::PackedMatMulAttributes());
  const int64_t group = settings.group > 0 ? settings.group : inputs.count;
  const int64_t groups = CeilDiv(inputs.count, group);
  const auto make = [&](DType dtype, int64_t columns) {
    const ir::TensorType type{dtype, {outputs.count, columns}};
    return checkpoint_ != nullptr ? Tensor::Allocate(type)
                                  : ir::StandIn(type, absl::StrCat(name, NameOf(dtype)));
  };
  KILN_ASSIGN_OR_RETURN(Tensor codes, make(DType::kI8, inputs.count));
  KILN_ASSIGN_OR_RETURN(Tensor scales, make(dtype_, groups));
  const auto quantise = [&](int64_t row, std::span<const float> values) {
    for (int64_t first = 0; first < inputs.count; first += group)
      Quantise(values.subspan(first, std::min(group, inputs.count - first)), settings.bits, dtype_,
               &scales.mutable_bytes()[(row * groups + first / group) * SizeOf(dtype_)],
               &codes.mutable_bytes()[row * inputs.count + first]);
  };
  if (checkpoint_ != nullptr) KILN_RETURN_IF_ERROR(ForEachRow(name, outputs, inputs, quantise));
  KILN_ASSIGN_OR_RETURN(codes, Transposed(codes));
  KILN_ASSIGN_OR_RETURN(codes, ir::ops::PackCodes(codes, settings.bits));
  KILN_ASSIGN_OR_RETURN(scales, Transposed(scales));
  return Tensors{codes, scales};
}

absl::StatusOr<Weights::Tensors> Weights::Once(const std::string& key,
                                               absl::FunctionRef<absl::StatusOr<Tensors>()> make) {
  if (const auto found = made_.find(key); found != made_.end()) return found->second;
  KILN_ASSIGN_OR_RETURN(Tensors tensors, make());
  return made_[key] = std::move(tensors);
}

absl::StatusOr<Weights::Tensors> Weights::Matrix(const std::string& name, const Share& outputs,
                                                 const Share& inputs) {
  return Once(name + " as a factor", [&]() -> absl::StatusOr<Tensors> {
    if (packing()) return Quantised(name, outputs, inputs);
    KILN_ASSIGN_OR_RETURN(Tensor matrix, Floats(name, outputs, inputs));
    KILN_ASSIGN_OR_RETURN(matrix, Transposed(matrix));
    return One(ir::ops::Relayout(matrix, ir::Format::kNZ));
  });
}

absl::StatusOr<Weights::Tensors> Weights::Embeddings(const std::string& name, int64_t rows,
                                                     const Share& columns) {
  return Once(name, [&] { return One(Floats(name, Share::All(rows), columns)); });
}

absl::StatusOr<Weights::Tensors> Weights::Vector(const std::string& name, const Share& share) {
  return Once(name, [&]() -> absl::StatusOr<Tensors> {
    if (checkpoint_ == nullptr) return One(ir::StandIn({DType::kF32, {share.count}}, name));
    KILN_ASSIGN_OR_RETURN(const Tensor part,
                          checkpoint_->Read(name, {share.whole}, share.first, Present(share)));
    std::vector<double> values = part.ToDoubles();
    values.resize(share.count);
    return Tensors{Tensor::FromDoubles(DType::kF32, {share.count}, values)};
  });
}

int64_t Weights::Bytes(absl::string_view prefix) const {
  int64_t bytes = 0;
  for (const auto& [name, tensors] : made_) {
    if (!absl::StartsWith(name, prefix)) continue;
    for (const Tensor& tensor : tensors) bytes += ir::StorageBytes(tensor.type());
  }
  return bytes;
}

}  // namespace kiln::api::llm
