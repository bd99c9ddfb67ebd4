// Tiling for rotary. It walks the first half of the last axis, and the key is the rank of that
// walk.
#ifndef KILN_KERNELS_ROTARY_TILING_H_
#define KILN_KERNELS_ROTARY_TILING_H_

#include <cstdint>

#include "kernels/contract.h"

namespace kiln::kernels::rotary {

// The record is a WalkTiles, a WalkView for y, x, cos and sin, and then this.
template <typename T>
struct RotaryTiling {
  T half;                // The distance to the second half, in y and in x.
  T cos_half, sin_half;  // Likewise. It is 0 if a table serves both halves.

  void Fields(auto&& visit) {
    visit("half", half);
    visit("cos_half", cos_half);
    visit("sin_half", sin_half);
  }
};

int64_t Capacity(const tile::Chip& chip);

std::span<const Function> Tilings();

}  // namespace kiln::kernels::rotary

#endif  // KILN_KERNELS_ROTARY_TILING_H_
