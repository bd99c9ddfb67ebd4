// Tiling for dynamic_quantize.
#ifndef KILN_KERNELS_DYNAMIC_QUANTIZE_TILING_H_
#define KILN_KERNELS_DYNAMIC_QUANTIZE_TILING_H_

#include <cstdint>

#include "kernels/contract.h"

namespace kiln::kernels::dynamic_quantize {

template <typename T>
struct QuantizeTiling {
  T elements;
  T share;  // Of the elements, for each block.
  T blocks;

  void Fields(auto&& visit) {
    visit("elements", elements);
    visit("share", share);
    visit("blocks", blocks);
  }
};

int64_t Capacity(const tile::Chip& chip);

std::span<const Function> Tilings();

}  // namespace kiln::kernels::dynamic_quantize

#endif  // KILN_KERNELS_DYNAMIC_QUANTIZE_TILING_H_
