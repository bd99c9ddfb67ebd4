#include "kernels/conv/tiling.h"

#include <algorithm>

#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "ir/tile/latency.h"
#include "kernels/contract.h"
#include "kernels/cube/cost.h"
#include "kernels/parts/tile_sizes.h"

namespace kiln::kernels::conv {
namespace {

using Plan = ConvTiling<int64_t>;

class ConvSearch {
 public:
  ConvSearch(ir::DType dtype, bool zero_padded, FinishCycles finish_cycles, const tile::Chip& chip)
      : chip_(chip),
        zero_padded_(zero_padded),
        dtype_(dtype),
        finish_cycles_(finish_cycles),
        block_(ir::BlockElements(dtype)),
        capacity_(CubeCapacityOf(dtype, chip)) {}

  Tiling Run(const Context& context, Plan plan, bool mixed) {
    for (const int64_t n : TileSizes(plan.out_channels, capacity_.columns, block_)) {
      plan.tile_n = n;
      const int64_t most_rows = capacity_.accumulator / n;
      plan.x.tile = plan.x.output;
      for (const int64_t height : TileSizes(plan.y.output, most_rows / plan.x.output)) {
        plan.y.tile = height;
        Consider(plan);
      }
      plan.y.tile = 1;
      for (const int64_t width : TileSizes(plan.x.output, std::min(most_rows, plan.x.output - 1))) {
        plan.x.tile = width;
        Consider(plan);
      }
    }
    best_.band = Band(best_);
    if (mixed)
      best_.exchange = ExchangeElements(launch_.blocks, best_.y.tile * best_.x.tile, best_.tile_n);
    return {launch_.key, launch_.blocks, Pack(best_), ExchangeBytes(context, best_.exchange)};
  }

  double cycles() const { return launch_.cycles; }

 private:
  int64_t Band(const Plan& plan) const {
    const int64_t tiles = std::max<int64_t>(CeilDiv(plan.out_channels, plan.tile_n), 1);
    const int64_t bytes =
        plan.tile_n * plan.in_channels * plan.y.kernel * plan.x.kernel * ir::SizeOf(dtype_);
    int64_t band = tiles;
    if ((launch_.key & kResidentB) == 0)
      band = std::clamp<int64_t>(chip_.l2_bytes / 2 / std::max<int64_t>(bytes, 1), 1, tiles);
    while (tiles % band != 0) --band;
    return band * plan.tile_n;
  }

  static int64_t Tiles(const Plan& plan) {
    return plan.images * plan.groups * CeilDiv(plan.out_channels, plan.tile_n) *
           CeilDiv(plan.y.output, plan.y.tile) * CeilDiv(plan.x.output, plan.x.tile);
  }

  // How many channel groups a chunk has room for.
  int64_t MostGroups(const Plan& plan) const {
    return std::min(capacity_.chunk / block_ / InputSpan(plan.y) / InputSpan(plan.x),
                    RoundDown(capacity_.chunk / plan.tile_n, block_) / plan.channel_group /
                        plan.y.part / plan.x.part);
  }

  // Whether the fields of the chip's im2col hold the window, where it sees a pixel as `parts`.
  static bool FitsFields(const SlidingAxis<int64_t>& axis, int64_t parts) {
    constexpr int64_t kWidestStride = 63;
    constexpr int64_t kLargest = 255;
    const int64_t pads = std::min(std::max(axis.pad_before, axis.pad_after + axis.stride),
                                  axis.Reach(axis.tile, axis.part));
    return (axis.tile == 1 || axis.stride * parts <= kWidestStride) &&
           std::max(pads, axis.Reach(1, axis.part)) * parts <= kLargest &&
           InputSpan(axis) * parts <= INT16_MAX;
  }
  bool FitsFields(const Plan& plan) const {
    const int64_t parts =
        block_ / std::min(plan.channel_group, tile::kOnChipAlignment / ir::SizeOf(dtype_));
    return FitsFields(plan.y, 1) && FitsFields(plan.x, parts);
  }

  // Each plane is a transfer, unless the rows are whole. A plane of a few channels is a burst a
  // pixel.
  int64_t ImageCycles(const Plan& plan, int64_t planes) const {
    const int64_t rows = InputSpan(plan.y);
    const int64_t bytes = InputSpan(plan.x) * block_ * ir::SizeOf(dtype_);
    const bool whole_rows = InputSpan(plan.x) == plan.x.input;
    if (plan.in_channels < plan.channel_group && ir::IsFloat(dtype_) && !zero_padded_)
      return (whole_rows ? 1 : rows) * chip_.transfer_startup +
             rows * InputSpan(plan.x) * chip_.burst_cycles;
    if (whole_rows) return BurstCycles(chip_, tile::Route::kToCube, planes, rows * bytes, true);
    return std::min(planes, rows) *
           BurstCycles(chip_, tile::Route::kToCube, std::max(planes, rows), bytes, true);
  }

  void Consider(Plan plan) {
    const int64_t m = plan.y.tile * plan.x.tile;
    plan.slice = capacity_.SliceDepth(m, plan.tile_n);
    if (plan.slice == 0) return;
    while (MostGroups(plan) == 0 || !FitsFields(plan)) {
      if (!ShrinkPart(plan.y, plan.x)) return;
    }
    const int64_t parts = CeilDiv(plan.y.kernel, plan.y.part) * CeilDiv(plan.x.kernel, plan.x.part);
    const int64_t group_depth = plan.y.part * plan.x.part * plan.channel_group;
    const int64_t all_groups = std::max<int64_t>(CeilDiv(plan.in_channels, plan.channel_group), 1);
    // With many tiles for each core, the next tile's loads overlap with this one's last chunk.
    const int64_t wanted =
        Tiles(plan) > 2 * chip_.cube_cores
            ? MostGroups(plan) * group_depth
            : ChunkDepth(all_groups * group_depth, MostGroups(plan) * group_depth, plan.slice);
    const int64_t groups = parts > 1 ? 1 : Balanced(all_groups, wanted / group_depth);
    plan.chunk_channels = groups * plan.channel_group;

    const int64_t pixel_bytes = block_ * ir::SizeOf(dtype_);
    const int64_t columns = plan.tile_n / block_;
    const double rate = chip_.global_read_rate;
    const CubeLaunch launch = PlanCubeLaunch(
        {.dtype = dtype_,
         .tiles = Tiles(plan),
         .m = m,
         .n = plan.tile_n,
         .chunks = CeilDiv(all_groups, groups) * parts,
         .chunk_depth = groups * group_depth,
         .a_load_cycles = ImageCycles(plan, groups),
         .b_load_cycles =
             tile::TransferCycles(chip_, rate, columns, groups * group_depth * pixel_bytes),
         .store_cycles =
             tile::TransferCycles(chip_, chip_.global_write_rate, columns, m * pixel_bytes),
         .finish_cycles = finish_cycles_,
         .tile_operations = 200,
         .chunk_operations = 180,
         .column_tiles = plan.groups == 1 ? CeilDiv(plan.out_channels, plan.tile_n) : 0,
         .b_elements =
             RoundUp(all_groups * plan.channel_group * plan.y.kernel * plan.x.kernel, block_) *
             plan.tile_n},
        capacity_, chip_);
    if (launch.cycles < launch_.cycles) {
      best_ = plan;
      launch_ = launch;
    }
  }

  const tile::Chip& chip_;
  bool zero_padded_;
  ir::DType dtype_;
  FinishCycles finish_cycles_;
  int64_t block_;
  CubeCapacity capacity_;
  Plan best_{};  // A tile of one position and one block of channels fits every chip, so the search
                 // finds a plan.
  CubeLaunch launch_;
};

absl::StatusOr<Tiling> Search(const Context& context, double& cycles) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::ConvAttributes>(context.call.attributes));
  const ir::TensorType& image = context.input(0);
  const ir::TensorType& weights = context.input(1);
  const int64_t block = ir::BlockElements(image.dtype);
  const int64_t in_channels = weights.shape[1];
  const int64_t out_channels = weights.shape[0] / settings.groups;
  if (image.format != ir::Format::kNC1HWC0 || weights.format != ir::Format::kFractalZ ||
      (settings.groups > 1 && (in_channels % block != 0 || out_channels % block != 0))) {
    return Unsupported(
        "the kernel needs an nc1hwc0 image, fractal_z weights, and groups of whole "
        "channel blocks");
  }
  KILN_ASSIGN_OR_RETURN(const auto axes,
                        ir::ops::ResolveWindow(settings.window, std::span(image.shape).subspan(2),
                                               std::span(weights.shape).subspan(2)));
  ConvSearch search(image.dtype, settings.zero_padded, FinishCyclesOf(context, settings),
                    context.chip);
  Tiling tiling = search.Run(context,
                             {.images = image.shape[0],
                              .groups = settings.groups,
                              .in_channels = in_channels,
                              .out_channels = out_channels,
                              .channel_group = ir::ConvChannelBlock(image.dtype, in_channels),
                              .y = SlidingAxisOf(axes[0]),
                              .x = SlidingAxisOf(axes[1])},
                             FinishesOnVectorCores(context, settings));
  cycles = search.cycles();
  return tiling;
}

bool IsDense(const ir::OpCall& call) {
  return call.inputs[1].type->format != ir::Format::kDepthwise;
}

}  // namespace

absl::StatusOr<Tiling> TileConv(const Context& context) {
  double cycles = 0;
  return Search(context, cycles);
}

double EstimateCycles(const Context& context) {
  double cycles = 0;
  if (IsDense(context.call) && Search(context, cycles).ok()) return cycles;
  // The vector cores multiply and add in float32, a tap at a time.
  const tile::Chip& chip = context.chip;
  const ir::Dims& weights = context.input(1).shape;
  return static_cast<double>(context.output().elements()) *
         static_cast<double>(weights[2] * weights[3] * 2 * BinaryCycles(chip) * 4) /
         static_cast<double>(chip.vector_bytes * chip.vector_cores);
}

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "conv",
       .tile = TileConv,
       .keys = FirstKeys<kCubeKeys>,
       .op = &ir::ops::kConv,
       .takes = IsDense},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::conv
