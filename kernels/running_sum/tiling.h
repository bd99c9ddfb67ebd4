// Tiling for running_sum. The tensor is seen as [outer, length, inner], and summed along its
// length.
#ifndef KILN_KERNELS_RUNNING_SUM_TILING_H_
#define KILN_KERNELS_RUNNING_SUM_TILING_H_

#include <cstdint>

#include "kernels/contract.h"

namespace kiln::kernels::running_sum {

template <typename T>
struct ScanTiling {
  T outer, length, inner;
  T tile_outer, tile_length, tile_inner;
  T pitch, step;  // In UB, from one line to the next and from one position to the next.

  void Fields(auto&& visit) {
    visit("outer", outer);
    visit("length", length);
    visit("inner", inner);
    visit("tile_outer", tile_outer);
    visit("tile_length", tile_length);
    visit("tile_inner", tile_inner);
    visit("pitch", pitch);
    visit("step", step);
  }
};

// The type in which elements are summed.
constexpr ir::DType SumType(ir::DType dtype) {
  return ir::IsFloat(dtype) ? ir::DType::kF32 : dtype == ir::DType::kI64 ? dtype : ir::DType::kI32;
}

int64_t Capacity(ir::DType dtype, const tile::Chip& chip);

std::span<const Function> Tilings();

}  // namespace kiln::kernels::running_sum

#endif  // KILN_KERNELS_RUNNING_SUM_TILING_H_
