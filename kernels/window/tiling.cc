#include "kernels/window/tiling.h"

#include <algorithm>

#include "ir/storage.h"
#include "ir/tile/isa.h"
#include "ir/tile/latency.h"
#include "kernels/contract.h"
#include "kernels/parts/formula_cost.h"
#include "kernels/parts/tile_sizes.h"

namespace kiln::kernels {
namespace {

// Finding the outputs that a tap concerns takes as long as two more steps.
constexpr int64_t kStepsOfTap = 3;

using Candidate = WindowTiling<int64_t>;

class WindowSearch {
 public:
  WindowSearch(const ir::TensorType& image, ir::DType wide, const tile::Chip& chip)
      : chip_(chip),
        dtype_(image.dtype),
        wide_(wide),
        block_(ir::BlockElements(dtype_)),
        planes_(CeilDiv(image.shape[1], block_)),
        capacity_(WindowCapacityOf(dtype_, wide, chip)) {}

  Tiling Run(Candidate candidate, bool separable) {
    by_axes_ = separable;
    by_axes_ &= MostPlanes(candidate) > 0;
    while (MostPlanes(candidate) == 0 && ShrinkPart(candidate.y, candidate.x)) {
    }
    Candidate best = candidate;
    double best_cycles = Cycles(best);
    const int64_t positions = capacity_.image / block_;
    for (const int64_t width : TileSizes(candidate.x.output, positions)) {
      candidate.x.tile = width;
      for (const int64_t height : TileSizes(candidate.y.output, positions / width)) {
        candidate.y.tile = height;
        for (const int64_t planes : TileSizes(planes_, MostPlanes(candidate))) {
          candidate.tile_planes = planes;
          if (const double cycles = Cycles(candidate); cycles < best_cycles) {
            best = candidate;
            best_cycles = cycles;
          }
        }
      }
    }
    return {by_axes_ ? kByAxes : kByTaps, std::min(Tiles(best), chip_.vector_cores), Pack(best)};
  }

 private:
  int64_t MostPlanes(const Candidate& c) const {
    if (by_axes_)
      return capacity_.image / block_ / c.y.Reach(c.y.tile, c.y.part) /
             c.x.Reach(c.x.tile, c.x.part);
    const int64_t positions = std::max(InputSpan(c.y) * InputSpan(c.x), c.y.tile * c.x.tile);
    return std::min({capacity_.image / positions, capacity_.weights / c.y.part / c.x.part,
                     capacity_.bias}) /
           block_;
  }

  int64_t Tiles(const Candidate& c) const {
    return c.images * CeilDiv(planes_, c.tile_planes) * CeilDiv(c.y.output, c.y.tile) *
           CeilDiv(c.x.output, c.x.tile);
  }

  double Cycles(const Candidate& c) const {
    const int64_t load =
        tile::TransferCycles(chip_, chip_.global_read_rate, c.tile_planes * InputSpan(c.y),
                             InputSpan(c.x) * block_ * ir::SizeOf(dtype_));
    const auto step = [&](int64_t steps, int64_t width) {
      const int64_t bytes = c.tile_planes * c.y.tile * width * block_ * ir::SizeOf(wide_);
      return steps * StepCycles(chip_) + CeilDiv(bytes, chip_.vector_bytes) * BinaryCycles(chip_);
    };
    const int64_t work =
        by_axes_ ? c.y.part * step(2, c.x.Reach(c.x.tile, c.x.part)) + c.x.part * step(2, c.x.tile)
                 : (c.y.part * c.x.part + 2) * step(kStepsOfTap, c.x.tile);
    const double each = static_cast<double>(std::max(load, work));
    return each * static_cast<double>(CeilDiv(Tiles(c), chip_.vector_cores)) +
           static_cast<double>(load) + StartCycles(chip_, std::min(Tiles(c), chip_.vector_cores));
  }

  const tile::Chip& chip_;
  ir::DType dtype_;
  ir::DType wide_;
  int64_t block_;
  int64_t planes_;
  WindowCapacity capacity_;
  bool by_axes_ = false;
};

}  // namespace

SlidingAxis<int64_t> SlidingAxisOf(const ir::ops::WindowAxis& axis) {
  return {axis.input,     axis.kernel, axis.stride, axis.dilation, axis.pad_before,
          axis.pad_after, axis.output, 1,           axis.kernel};
}

int64_t InputSpan(const SlidingAxis<int64_t>& axis) {
  return std::min(axis.Reach(axis.tile, axis.part), std::max<int64_t>(axis.input, 1));
}

bool ShrinkPart(SlidingAxis<int64_t>& rows, SlidingAxis<int64_t>& columns) {
  SlidingAxis<int64_t>& axis = rows.part > 1 ? rows : columns;
  if (axis.part == 1) return false;
  axis.part = CeilDiv(axis.part, 2);
  return true;
}

WindowCapacity WindowCapacityOf(ir::DType dtype, ir::DType wide, const tile::Chip& chip) {
  constexpr int64_t kTiles =
      6;  // Two inputs, two outputs, the accumulator, and the weights and bias.
  const int64_t block = ir::BlockElements(dtype);
  const int64_t image = RoomForTiles(chip, tile::Memory::kUB) / kTiles /
                        (wide == ir::DType::kF16 ? 2 : std::max<int64_t>(ir::SizeOf(dtype), 4));
  const auto blocks = [&](int64_t elements) { return std::max(RoundDown(elements, block), block); };
  return {blocks(image), blocks(image / 4), blocks(image / 16)};
}

absl::StatusOr<Tiling> TileWindow(const Context& context, const ir::ops::WindowAttributes& window,
                                  std::span<const int64_t> kernel, ir::DType wide, bool separable) {
  const ir::TensorType& image = context.input(0);
  if (image.format != ir::Format::kNC1HWC0) return Unsupported("the kernel needs an nc1hwc0 image");
  KILN_ASSIGN_OR_RETURN(const auto axes,
                        ir::ops::ResolveWindow(window, std::span(image.shape).subspan(2), kernel));
  return WindowSearch(image, wide, context.chip)
      .Run({image.shape[0], image.shape[1], 1, SlidingAxisOf(axes[0]), SlidingAxisOf(axes[1])},
           separable);
}

}  // namespace kiln::kernels
