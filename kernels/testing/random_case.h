// Checks a built-in kernel against the reference evaluator, on seeded random shapes, under the
// sanitizer. Every other case runs on a chip with small memories and few cores, so that loops make
// many passes. Each also runs on the stand-in for a board, and the cases take turns with the
// host's instruction sets. The first two on the usual chip also run from their emitted source, or
// as many as KILN_EMITTED_CASES says.
#ifndef KILN_KERNELS_TESTING_RANDOM_CASE_H_
#define KILN_KERNELS_TESTING_RANDOM_CASE_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hal/device.h"
#include "ir/builder.h"
#include "ir/ops/core_ops.h"
#include "tools/tensor_io/random_tensor.h"

namespace kiln::tests {

namespace ops = ir::ops;
using ir::Dims;
using ir::DType;
using ir::ValueId;

// One random graph under construction.
class Case {
 public:
  explicit Case(uint32_t seed) : random_(seed), builder_(graph_, ir::Folding::kNever) {
    dtype_ = Pick({DType::kF32, DType::kF32, DType::kF16, DType::kF16, DType::kBF16});
  }

  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  bool OneIn(int64_t n) { return Between(1, n) == 1; }
  template <typename T>
  T Pick(std::initializer_list<T> options) {
    return options.begin()[Between(0, std::ssize(options) - 1)];
  }
  // Mostly small, often 1, and now and then up to `most`.
  int64_t Size(int64_t most) {
    return Between(1, Pick<int64_t>({1, std::min<int64_t>(most, 5), most, most}));
  }

  Dims Shape(int64_t rank, int64_t elements) {
    Dims shape;
    for (int64_t i = 0; i < rank; ++i) {
      const double share =
          std::pow(static_cast<double>(elements), 1.5 / static_cast<double>(rank - i));
      shape.push_back(Size(std::clamp<int64_t>(std::lround(share), 1, elements)));
      elements /= shape.back();
    }
    std::shuffle(shape.begin(), shape.end(), random_);
    return shape;
  }

  Dims Permutation(int64_t rank) {
    Dims order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random_);
    return order;
  }

  void AlsoIntegers() {
    if (OneIn(3)) dtype_ = Pick({DType::kI8, DType::kU8, DType::kI32, DType::kI64});
  }

  void AlsoBytes() {
    if (OneIn(3)) dtype_ = Pick({DType::kI8, DType::kU8});
  }

  DType dtype() const { return dtype_; }
  void Use(DType dtype) { dtype_ = dtype; }

  ValueId Integers(DType dtype, const Dims& shape, int64_t low, int64_t high, bool constant) {
    std::vector<int64_t> values(ir::Product(shape));
    for (int64_t& value : values) value = Between(low, high);
    const ir::Tensor tensor = ir::Tensor::FromInts(dtype, shape, values);
    return constant ? builder_.Constant(tensor) : Input(tensor);
  }

  ValueId Input(const ir::Tensor& value) {
    inputs_.push_back(value);
    return graph_.body.inputs.emplace_back(
        graph_.AddValue(absl::StrCat("x", inputs_.size()), value.type()));
  }
  ValueId Input(const Dims& shape) {
    return activations_.emplace_back(Input(Random(dtype_, shape)));
  }
  ValueId Weights(const Dims& shape, std::optional<DType> dtype = std::nullopt) {
    const ir::Tensor value = Random(dtype.value_or(dtype_), shape);
    if (dtype == DType::kF32) largest_biased += 1;
    return OneIn(3) ? Input(value) : builder_.Constant(value);
  }

  // An input that arrives in nc1hwc0 half of the time, if it has rank 4.
  ValueId Image(const Dims& shape) {
    const ValueId x = Input(shape);
    if (shape.size() != 4 || !CanPool() || OneIn(2)) return x;
    return builder_.Add(ops::kPool, {x}, ops::PoolAttributes{.kernel = {1, 1}});
  }

  ops::WindowAttributes Window(const Dims& kernel, Dims& image) {
    ops::WindowAttributes window;
    for (int i = 0; i < 2; ++i) {
      window.strides[i] = Size(3);
      window.dilations[i] = Size(2);
      window.pads[i] = Between(0, kernel[i] - 1);
      window.pads[2 + i] = Between(0, kernel[i] - 1);
      image.push_back((kernel[i] - 1) * window.dilations[i] + Size(i == 1 && OneIn(8) ? 300 : 20));
    }
    return window;
  }

  ir::GraphBuilder& builder() { return builder_; }

  // Allows the error of rounding to the result's type, and that of float32 sums. `via` may be null,
  // or a simulator that runs the emitted source.
  absl::Status Check(ValueId result, hal::Device& device, bool open_shapes, hal::Device* via);

  std::string Describe() const;

  void Sums(int64_t terms) { sum_error = 0x1p-22 * static_cast<double>(terms + 16); }

  double roundings = 1;  // How often values near 1 are rounded on the way to the result.
  double sum_error = 0;
  bool needs_split_cores = false;
  bool needs_last_size = false;  // It stays known when the others are opened.
  double largest_score = 0;      // Attention that is spelled out rounds its scores.
  double largest_biased = 0;     // Of the float32 rows, such as a bias, together.
  bool needs_bytes_on_cube = false;

 private:
  bool CanPool() const { return ir::IsFloat(dtype_) || ir::SizeOf(dtype_) == 1; }

  ir::Tensor Random(DType dtype, const Dims& shape) {
    return tools::RandomTensor({dtype, shape}, random_()).value();
  }

  std::mt19937 random_;
  ir::Graph graph_;
  ir::GraphBuilder builder_;
  DType dtype_;
  std::vector<ir::Tensor> inputs_;
  std::vector<ValueId> activations_;  // The inputs that are not weights.
};

// `build` adds the nodes of one case, and gives their result.
void ForRandomCases(uint32_t count, const std::function<ValueId(Case&)>& build);

ValueId Convolution(Case& c, int64_t groups, int64_t in, int64_t out, const Dims& kernel);

// Random codes, dequantised. Scales are powers of two, so that the reference rounds nothing.
ValueId Dequantized(Case& c, const Dims& shape, bool weights, const Dims& scale_shape = {});
ValueId Quantized(Case& c, ValueId x);

}  // namespace kiln::tests

#endif  // KILN_KERNELS_TESTING_RANDOM_CASE_H_
