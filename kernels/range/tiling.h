// Tiling for range.
#ifndef KILN_KERNELS_RANGE_TILING_H_
#define KILN_KERNELS_RANGE_TILING_H_

#include <cstdint>

#include "kernels/contract.h"

namespace kiln::kernels::range {

template <typename T>
struct RangeTiling {
  T length;
  T tile;

  void Fields(auto&& visit) {
    visit("length", length);
    visit("tile", tile);
  }
};

// The record is followed by the start and the step. For floats they are the bits of an f32.

int64_t Capacity(const tile::Chip& chip);

std::span<const Function> Tilings();

}  // namespace kiln::kernels::range

#endif  // KILN_KERNELS_RANGE_TILING_H_
