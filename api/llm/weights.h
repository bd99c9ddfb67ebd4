// One chip's parts of a model's weights, in the form in which its kernels read them.
#ifndef KILN_API_LLM_WEIGHTS_H_
#define KILN_API_LLM_WEIGHTS_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "api/llm/checkpoint.h"
#include "base/enum_names.h"
#include "ir/ops/packed_matmul.h"

namespace kiln::api::llm {

// int8 has a scale for each output channel, and int4 for each 128 weights of one. Both round to the
// nearest code, with no calibration.
enum class WeightType : uint8_t { kKeep, kInt8, kInt4 };
constexpr auto EnumNames(WeightType) { return std::array{"keep", "int8", "int4"}; }

// Some positions of an axis. Those past its end stand for zeros.
struct Share {
  int64_t whole = 0;
  int64_t first = 0;
  int64_t count = 0;

  static Share All(int64_t size) { return {size, 0, size}; }
};

// Each is made once, however many graphs use it.
class Weights {
 public:
  // Without a checkpoint, which must outlive this, they are stand-ins.
  Weights(const Checkpoint* checkpoint, ir::DType dtype, WeightType type)
      : checkpoint_(checkpoint), dtype_(dtype), type_(type) {}

  using Tensors = std::vector<ir::Tensor>;

  ir::DType dtype() const { return dtype_; }
  // Nullopt unless Matrix gives codes.
  std::optional<ir::ops::PackedMatMulAttributes> packing() const;

  // The stored matrix is [outputs, inputs]. Gives the operands that follow a product's first.
  absl::StatusOr<Tensors> Matrix(const std::string& name, const Share& outputs,
                                 const Share& inputs);
  absl::StatusOr<Tensors> Embeddings(const std::string& name, int64_t rows, const Share& columns);
  absl::StatusOr<Tensors> Vector(const std::string& name, const Share& share);  // In f32.

  // Counts the bytes of the weights made so far whose names have this prefix.
  int64_t Bytes(absl::string_view prefix = "") const;

 private:
  // Calls visit(index, values) for each row of the share that exists.
  absl::Status ForEachRow(const std::string& name, const Share& rows, const Share& columns,
                          absl::FunctionRef<void(int64_t, std::span<const float>)> visit) const;
  absl::StatusOr<ir::Tensor> Floats(const std::string& name, const Share& rows,
                                    const Share& columns) const;
  absl::StatusOr<Tensors> Quantised(const std::string& name, const Share& outputs,
                                    const Share& inputs) const;
  absl::StatusOr<Tensors> Once(const std::string& key,
                               absl::FunctionRef<absl::StatusOr<Tensors>()> make);

  const Checkpoint* checkpoint_;
  ir::DType dtype_;
  WeightType type_;
  std::map<std::string, Tensors> made_;
};

}  // namespace kiln::api::llm

#endif  // KILN_API_LLM_WEIGHTS_H_
