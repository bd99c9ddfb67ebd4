// What the values of a float constant allow a pass to do with it.
#ifndef KILN_LOWERING_GRAPH_MAGNITUDES_H_
#define KILN_LOWERING_GRAPH_MAGNITUDES_H_

#include <algorithm>
#include <cmath>
#include <vector>

#include "ir/tensor.h"

namespace kiln::lowering {

// Passes measure constants in float32, so a wider type counts as having that range.
constexpr double LargestOf(ir::DType type) {
  return std::min(TraitsOf(type).largest, TraitsOf(ir::DType::kF32).largest);
}
constexpr double SmallestNormalOf(ir::DType type) {
  return std::max(TraitsOf(type).smallest_normal, TraitsOf(ir::DType::kF32).smallest_normal);
}

// The margins leave room for a sum of a few such numbers, and for the digits of smaller ones.
inline bool IsHuge(double magnitude, ir::DType type) {
  return std::isfinite(magnitude) && magnitude > LargestOf(type) / 4;
}
inline bool IsTiny(double magnitude, ir::DType type) {
  return magnitude > 0 && magnitude < SmallestNormalOf(type) * 4;
}

struct Magnitudes {
  float largest = 0;  // Of the finite elements.
  bool all_finite = true;
};

// These take tensors of f32, f16 or bf16, and need little memory beside them. A placeholder
// counts as holding ordinary numbers.
Magnitudes MagnitudesOf(const ir::Tensor& tensor);

// The largest magnitude at each index along the axis.
std::vector<float> LargestAlong(const ir::Tensor& tensor, int axis);

// Whether `scaled`, which is `original` times some factors, has lost an element to overflow or has
// lost its digits to underflow. Elements that are negligible beside the largest do not count.
bool LeavesRange(const ir::Tensor& original, const ir::Tensor& scaled);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_MAGNITUDES_H_
