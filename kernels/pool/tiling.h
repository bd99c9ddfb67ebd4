// Tiling for pool. The data is a WindowTiling.
#ifndef KILN_KERNELS_POOL_TILING_H_
#define KILN_KERNELS_POOL_TILING_H_

#include "ir/ops/core_ops.h"
#include "kernels/contract.h"
#include "kernels/window/tiling.h"

namespace kiln::kernels::pool {

// The type that a window is folded in. The vector unit compares no bytes, and f16 holds them all.
inline ir::DType FoldedType(ir::ops::Pooling kind, ir::DType dtype) {
  if (kind != ir::ops::Pooling::kMax) return ir::DType::kF32;
  return ir::SizeOf(dtype) == 1 ? ir::DType::kF16 : dtype;
}

std::span<const Function> Tilings();

}  // namespace kiln::kernels::pool

#endif  // KILN_KERNELS_POOL_TILING_H_
