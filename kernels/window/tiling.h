// Tiling for the ops that slide a window over an nc1hwc0 image on the vector cores: pooling and
// depthwise convolution.
#ifndef KILN_KERNELS_WINDOW_TILING_H_
#define KILN_KERNELS_WINDOW_TILING_H_

#include <cstdint>

#include "ir/ops/geometry.h"
#include "kernels/contract.h"

namespace kiln::kernels {

// An ir::ops::WindowAxis and how it is cut. Cube convolutions use it too.
template <typename T>
struct SlidingAxis {
  T input, kernel, stride, dilation, pad_before, pad_after, output;
  T tile;  // Output positions in a tile.
  T part;  // Kernel positions taken at once; fewer than all only if the window is very large.

  // The input positions under `outputs` windows of `taps` positions each.
  T Reach(const T& outputs, const T& taps) const {
    return (outputs - 1) * stride + (taps - 1) * dilation + 1;
  }

  void Fields(auto&& visit) {
    visit("input", input);
    visit("kernel", kernel);
    visit("stride", stride);
    visit("dilation", dilation);
    visit("pad_before", pad_before);
    visit("pad_after", pad_after);
    visit("output", output);
    visit("tile", tile);
    visit("part", part);
  }
};

// With tiles of one position and the whole kernel.
SlidingAxis<int64_t> SlidingAxisOf(const ir::ops::WindowAxis& axis);

// The most input positions that one tile and one part of the kernel read.
int64_t InputSpan(const SlidingAxis<int64_t>& axis);

// Halves the part of the kernel, rows first. False if it is a single position already.
bool ShrinkPart(SlidingAxis<int64_t>& rows, SlidingAxis<int64_t>& columns);

template <typename T>
struct WindowTiling {
  T images, channels;
  T tile_planes;  // A plane is one block of channels.
  SlidingAxis<T> y, x;

  void Fields(auto&& visit) {
    visit("images", images);
    visit("channels", channels);
    visit("tile_planes", tile_planes);
    visit("y", y);
    visit("x", x);
  }
};

// In elements.
struct WindowCapacity {
  int64_t image = 0;
  int64_t weights = 0;
  int64_t bias = 0;
};
// `wide` is the type of the arithmetic.
WindowCapacity WindowCapacityOf(ir::DType dtype, ir::DType wide, const tile::Chip& chip);

// The keys of pool. A maximum whose window fits in a tile, with its padding, is taken down the rows
// and then along them.
inline constexpr int64_t kByTaps = 0;
inline constexpr int64_t kByAxes = 1;

// For a window of the size `kernel` over the first input. Only a `separable` one may go by axes.
absl::StatusOr<Tiling> TileWindow(const Context& context, const ir::ops::WindowAttributes& window,
                                  std::span<const int64_t> kernel, ir::DType wide,
                                  bool separable = false);

}  // namespace kiln::kernels

#endif  // KILN_KERNELS_WINDOW_TILING_H_
