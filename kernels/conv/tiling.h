// Tiling for convolutions on the cube. A tile's rows are output positions, and its columns are
// output channels. The positions are whole rows of the image, or part of one row, so that they lie
// together in the output.
#ifndef KILN_KERNELS_CONV_TILING_H_
#define KILN_KERNELS_CONV_TILING_H_

#include "kernels/contract.h"
#include "kernels/window/tiling.h"

namespace kiln::kernels::conv {

template <typename T>
struct ConvTiling {
  T images, groups;
  T in_channels, out_channels;  // Of one group.
  T channel_group;              // ir::ConvChannelBlock.
  T tile_n;
  T band;  // The output channels that are finished first, so that their weights stay in L2.
  T chunk_channels;  // It exceeds one channel group only if a chunk has the whole window.
  T slice;
  SlidingAxis<T> y, x;
  T exchange;  // ExchangeElements, or 0.

  void Fields(auto&& visit) {
    visit("images", images);
    visit("groups", groups);
    visit("in_channels", in_channels);
    visit("out_channels", out_channels);
    visit("channel_group", channel_group);
    visit("tile_n", tile_n);
    visit("band", band);
    visit("chunk_channels", chunk_channels);
    visit("slice", slice);
    visit("y", y);
    visit("x", x);
    visit("exchange", exchange);
  }
};

// The key is kHalfAccumulator or kWholeAccumulator.
absl::StatusOr<Tiling> TileConv(const Context& context);

// Roughly how long the cores take, with all operands in L2.
double EstimateCycles(const Context& context);

std::span<const Function> Tilings();

}  // namespace kiln::kernels::conv

#endif  // KILN_KERNELS_CONV_TILING_H_
