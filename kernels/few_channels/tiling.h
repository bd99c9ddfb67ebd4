// Tiling for the relayout of an image with less than a block of channels to nc1hwc0.
#ifndef KILN_KERNELS_FEW_CHANNELS_TILING_H_
#define KILN_KERNELS_FEW_CHANNELS_TILING_H_

#include <cstdint>

#include "kernels/contract.h"

namespace kiln::kernels::few_channels {

template <typename T>
struct PackTiling {
  T images, pixels, channels;
  T tile;  // Of the pixels.

  void Fields(auto&& visit) {
    visit("images", images);
    visit("pixels", pixels);
    visit("channels", channels);
    visit("tile", tile);
  }
};

// The pixels that a tile holds.
int64_t Capacity(ir::DType dtype, const tile::Chip& chip);

std::span<const Function> Tilings();

}  // namespace kiln::kernels::few_channels

#endif  // KILN_KERNELS_FEW_CHANNELS_TILING_H_
