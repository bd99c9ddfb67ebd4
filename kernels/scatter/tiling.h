// Tiling for scatter, scatter_into and append.
#ifndef KILN_KERNELS_SCATTER_TILING_H_
#define KILN_KERNELS_SCATTER_TILING_H_

#include <cstdint>

#include "kernels/contract.h"

namespace kiln::kernels::scatter {

template <typename T>
struct ScatterTiling {
  T height, width;  // Of x.
  T count;          // Of the updates.
  T share;          // The elements of the result that each block owns.

  void Fields(auto&& visit) {
    visit("height", height);
    visit("width", width);
    visit("count", count);
    visit("share", share);
  }
};

// All count elements.
template <typename T>
struct AppendTiling {
  T kept, added;
  T share;  // Of the added ones, for each block.

  void Fields(auto&& visit) {
    visit("kept", kept);
    visit("added", added);
    visit("share", share);
  }
};

int64_t Capacity(const tile::Chip& chip);

std::span<const Function> Tilings();

}  // namespace kiln::kernels::scatter

#endif  // KILN_KERNELS_SCATTER_TILING_H_
