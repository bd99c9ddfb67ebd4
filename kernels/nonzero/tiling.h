// Tiling for nonzero.
#ifndef KILN_KERNELS_NONZERO_TILING_H_
#define KILN_KERNELS_NONZERO_TILING_H_

#include <cstdint>

#include "kernels/contract.h"

namespace kiln::kernels::nonzero {

template <typename T>
struct NonZeroTiling {
  T elements;
  T share;  // Of the elements, for each block.
  T count;  // Of those that are true.
  T rank;

  void Fields(auto&& visit) {
    visit("elements", elements);
    visit("share", share);
    visit("count", count);
    visit("rank", rank);
  }
};

// The record is followed by the size and the stride of each axis.

int64_t Capacity(const tile::Chip& chip);

std::span<const Function> Tilings();

}  // namespace kiln::kernels::nonzero

#endif  // KILN_KERNELS_NONZERO_TILING_H_
