// The type of a tensor: its elements, the shape that the user sees, and how it is stored.
#ifndef KILN_IR_TENSOR_TYPE_H_
#define KILN_IR_TENSOR_TYPE_H_

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "ir/dtype.h"

namespace kiln::ir {

inline constexpr int kMaxRank = 8;

// A list with one entry for each axis: sizes, strides, a permutation.
using Dims = absl::InlinedVector<int64_t, kMaxRank>;

// A size that only a run decides is negative. kUnknownDim says nothing more; a lower value is a
// symbol, and two dimensions with the same symbol are equal in every run.
inline constexpr int64_t kUnknownDim = -1;
constexpr bool IsKnown(int64_t dim) { return dim >= 0; }
constexpr int64_t Symbol(int64_t index) { return -2 - index; }

// How elements lie in memory; storage.h has the drawings.
enum class Format : uint8_t { kND, kNC1HWC0, kNZ, kFractalZ, kDepthwise };
constexpr auto EnumNames(Format) {
  return std::array{"nd", "nc1hwc0", "nz", "fractal_z", "depthwise"};
}

// GCC 12 takes the copy of an empty InlinedVector for a read of uninitialised memory.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
struct TensorType {
  DType dtype = DType::kF32;
  Dims shape;  // The origin shape, whatever the format.
  Format format = Format::kND;
  bool ranked = true;  // If not, even the rank is decided in a run, and `shape` is empty.

  int rank() const { return static_cast<int>(shape.size()); }
  bool is_static() const;  // Ranked, with every size known.
  // Needs a static type that passed CheckType.
  int64_t elements() const;

  friend bool operator==(const TensorType&, const TensorType&) = default;
};
#pragma GCC diagnostic pop

// Refuses a rank over kMaxRank, a format that does not suit the rank, and a storage size over
// 2^60 bytes (sizes of 0 counted as 1), so that arithmetic on a checked type cannot overflow.
absl::Status CheckType(const TensorType& type);

// Whether a tensor of type `given` is one of those that `declared` allows.
bool Fits(const TensorType& given, const TensorType& declared);

// What two types of one element type and format have in common.
TensorType Join(TensorType a, const TensorType& b);

int64_t Product(std::span<const int64_t> dims);

// Row-major strides, in elements.
Dims DenseStrides(std::span<const int64_t> shape);

// "f16[1,64,?,s0]{nc1hwc0}", "f32[]" or "i64[*]".
std::string ToString(const TensorType& type);
// "[1,64,?,s0]".
std::string ShapeToString(std::span<const int64_t> shape);

}  // namespace kiln::ir

#endif  // KILN_IR_TENSOR_TYPE_H_
