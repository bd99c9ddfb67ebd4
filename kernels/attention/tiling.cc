#include "kernels/attention/tiling.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/status.h"
#include "ir/ops/fused_ops.h"
#include "ir/tile/isa.h"
#include "ir/tile/latency.h"
#include "kernels/contract.h"
#include "kernels/parts/tile_sizes.h"

namespace kiln::kernels::attention {
namespace {

namespace ops = ir::ops;
using tile::kFractalRows;
using Plan = AttentionTiling<int64_t>;

constexpr int64_t kWorkspaceAlignment = 64;
constexpr int64_t kMostPartsOfBlock = 8;

HeadStrides<int64_t> StridesOf(const ops::HeadView& view, int64_t heads) {
  return {view.strides[0], view.strides[1], view.strides[2], view.strides[3],
          heads / view.shape[1]};
}

int64_t VectorCapacity(const tile::Chip& chip, bool is_plain) {
  const int64_t tiles = is_plain ? 5 : 8;
  return RoundDown(RoomForTiles(chip, tile::Memory::kUB) / tiles / ir::SizeOf(ir::DType::kF32),
                   is_plain ? kAttentionSide : tile::kOnChipAlignment);
}

// Sets the plan's tile sizes, and returns whether such tiles fit in the on-chip memories.
bool TryTile(Plan& plan, int64_t m, int64_t n, const CubeCapacity& cube, int64_t vector,
             const tile::Chip& chip) {
  plan.tile_m = m;
  plan.tile_n = n;
  plan.pitch = RoundUp(std::max(n, plan.width),
                       tile::kOnChipAlignment);  // This alignment also suits a mask of bools.
  const int64_t rows = RoundUp(m, kFractalRows);
  const int64_t columns = RoundUp(std::max(n, plan.width), kFractalRows);
  plan.slice = RoundDown(std::min(cube.slice_a / rows, cube.slice_b / columns), kFractalRows);
  return plan.slice > 0 && rows * columns <= cube.Accumulator(kHalfAccumulator) &&
         std::max(rows, n) * std::max(RoundUp(plan.depth, kFractalRows), columns) <= cube.chunk &&
         CeilDiv(m, chip.Lanes()) * plan.pitch <= vector;
}

// A block takes a group of one cube core and its vector cores.
int64_t CoreGroups(const tile::Chip& chip) {
  return std::min(chip.cube_cores, chip.vector_cores / chip.Lanes());
}

// The bytes of the workspaces for scores, weights and results, if each holds this many elements.
std::vector<int64_t> Workspaces(int64_t elements, ir::DType dtype) {
  return {RoundUp(2 * elements * ir::SizeOf(ir::DType::kF32), kWorkspaceAlignment),
          RoundUp(elements * ir::SizeOf(dtype), kWorkspaceAlignment)};
}

// How many of the keys any sequence has.
int64_t KeysInUse(const Context& context, int64_t keys) {
  const ir::Tensor* lengths = context.has_input(ops::kAttentionLengths)
                                  ? context.call.inputs[ops::kAttentionLengths].value
                                  : nullptr;
  if (lengths == nullptr) return keys;
  int64_t longest = 1;
  for (const int64_t length : lengths->ToInts()) longest = std::max(longest, length);
  return std::min(keys, longest);
}

int64_t Tiles(const Plan& plan) {
  return plan.batch * plan.heads * CeilDiv(plan.queries, plan.tile_m);
}

// A decoding step has one query for each head. Those of a group become the rows of one tile, so
// that their keys and values are read once.
void FoldGroups(Plan& plan) {
  const int64_t group = plan.k.group;
  if (plan.queries != 1 || plan.v.group != group || group == 1) return;
  for (HeadStrides<int64_t>* strides : {&plan.q, &plan.y, &plan.mask, &plan.shown}) {
    strides->row = strides->head;
    strides->head *= group;
    strides->group = 1;
  }
  plan.k.group = plan.v.group = 1;
  plan.heads /= group;
  plan.queries = group;
  plan.query_step = 0;
}

// The vector cores set the pace, unless the keys and values take longer to load: about ten
// instructions for each tile of scores, and as many again while the cube fills and drains.
double Cycles(const Plan& plan, int64_t groups, const Context& context) {
  constexpr int64_t kInstructions = 10;
  const tile::Chip& chip = context.chip;
  const int64_t bytes =
      CeilDiv(plan.tile_m, chip.Lanes()) * plan.pitch * ir::SizeOf(ir::DType::kF32);
  const auto work =
      static_cast<double>(kInstructions * (2 * chip.vector_startup +
                                           CeilDiv(bytes, chip.vector_bytes) * BinaryCycles(chip)));
  const auto load = static_cast<double>(plan.tile_n * (plan.depth + plan.width) *
                                        ir::SizeOf(context.output().dtype)) /
                    chip.global_read_rate;
  const auto steps = static_cast<double>(CeilDiv(CeilDiv(plan.keys, plan.tile_n), plan.parts) + 1);
  const double merge =
      plan.parts == 1 ? 0
                      : static_cast<double>(chip.dram_latency + (plan.parts + 1) * kInstructions *
                                                                    2 * chip.vector_startup) +
                            StartCycles(chip, std::min(Tiles(plan) * plan.parts, groups));
  return static_cast<double>(CeilDiv(Tiles(plan) * plan.parts, groups)) * steps *
             std::max(work, load) +
         merge;
}

}  // namespace

CubeCapacity AttentionCubeCapacity(ir::DType dtype, const tile::Chip& chip) {
  CubeCapacity capacity = CubeCapacityOf(dtype, chip);
  capacity.chunk = RoundDown(capacity.chunk / 2, kFractalRows);
  return capacity;
}

int64_t AttentionVectorCapacity(const Context& context, bool split) {
  const auto settings = ir::Decode<ops::AttentionAttributes>(context.call.attributes).value();
  const bool is_plain = !split && settings.softcap == 0 &&
                        !context.has_input(ops::kAttentionMask) &&
                        !context.has_input(ops::kAttentionShown);
  constexpr int64_t kLeastPlain = 4096;  // Below this, the tiles of one value for each row count.
  return VectorCapacity(context.chip,
                        is_plain && VectorCapacity(context.chip, true) >= kLeastPlain);
}

bool AttentionFits(int64_t depth, int64_t width, ir::DType dtype, const tile::Chip& chip) {
  Plan plan{.depth = depth, .width = width};
  return TryTile(plan, 1, kFractalRows, AttentionCubeCapacity(dtype, chip),
                 VectorCapacity(chip, false), chip);
}

absl::StatusOr<Tiling> TileAttention(const Context& context) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ops::AttentionAttributes>(context.call.attributes));
  const tile::Chip& chip = context.chip;
  const auto view = [&](size_t i) { return ops::HeadViewOf(context.input(i), settings.axes[i]); };
  const auto stride = [&](size_t i) -> int64_t {
    return context.has_input(i) && context.input(i).elements() > 1 ? 1 : 0;
  };
  const ops::HeadView y = ops::HeadViewOf(context.output(), settings.axes[ops::kAttentionResult]);
  const int64_t heads = y.shape[1];
  const auto mask_strides = [&](size_t i) {
    return StridesOf(ops::HeadViewOf(context.has_input(i) ? context.input(i) : ir::TensorType()),
                     heads);
  };
  Plan plan{.batch = y.shape[0],
            .heads = heads,
            .queries = y.shape[2],
            .keys = KeysInUse(context, view(2).shape[2]),
            .depth = view(0).shape[3],
            .width = y.shape[3],
            .q = StridesOf(view(0), heads),
            .k = StridesOf(view(1), heads),
            .v = StridesOf(view(2), heads),
            .y = StridesOf(y, heads),
            .mask = mask_strides(ops::kAttentionMask),
            .length_stride = stride(ops::kAttentionLengths),
            .offset_stride = stride(ops::kAttentionOffsets),
            .shown = mask_strides(ops::kAttentionShown),
            .query_step = 1};
  FoldGroups(plan);

  const CubeCapacity cube = AttentionCubeCapacity(context.output().dtype, chip);
  const int64_t groups = CoreGroups(chip);
  const int64_t whole = AttentionVectorCapacity(context, false);
  const int64_t split = AttentionVectorCapacity(context, true);
  std::optional<Plan> best;
  for (const int64_t n : TileSizes(plan.keys, kAttentionSide, kFractalRows)) {
    for (const int64_t m : TileSizes(plan.queries, kAttentionSide)) {
      if (!TryTile(plan, m, n, cube, whole, chip)) continue;
      const bool splits = TryTile(plan, m, n, cube, split, chip);
      for (plan.parts = 1;
           plan.parts == 1 || (splits && plan.parts * Tiles(plan) <= kMostPartsOfBlock * groups &&
                               plan.parts * 2 * n <= plan.keys);
           ++plan.parts) {
        if (!best || Cycles(plan, groups, context) < Cycles(*best, groups, context)) best = plan;
      }
    }
  }
  if (!best)
    return Unsupported("heads of size ", std::max(plan.depth, plan.width),
                       " are too large for the memories of ", chip.name);
  const int64_t blocks = std::min(Tiles(*best) * best->parts, groups);
  best->exchanges = 2 * blocks;
  best->merged_rows = std::min(CeilDiv(Tiles(*best) * best->tile_m, blocks * chip.Lanes()),
                               CeilDiv(best->tile_m, chip.Lanes()));
  Tiling tiling{best->parts > 1 ? kSplitKeys : 0, blocks, Pack(*best),
                Workspaces(best->exchanges * best->tile_m * best->pitch, context.output().dtype)};
  if (best->parts > 1)
    tiling.workspaces.push_back(
        RoundUp(Tiles(*best) * best->parts * PartElements(*best) * ir::SizeOf(ir::DType::kF32),
                kWorkspaceAlignment));
  return tiling;
}

int64_t MaxAttentionWorkspace(const Context& context) {
  const int64_t pitch =
      RoundUp(std::max(kAttentionSide, context.output().shape.back()), tile::kOnChipAlignment);
  const std::vector<int64_t> parts =
      Workspaces(2 * CoreGroups(context.chip) * kAttentionSide * pitch, context.output().dtype);
  return parts[0] + parts[1] +
         kMostPartsOfBlock * CoreGroups(context.chip) *
             PartElements(Plan{.tile_m = kAttentionSide, .pitch = pitch}) *
             ir::SizeOf(ir::DType::kF32);
}

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "attention",
       .tile = TileAttention,
       .keys = FirstKeys<2>,
       .max_workspace = MaxAttentionWorkspace,
       .op = &ir::ops::kAttention},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::attention
