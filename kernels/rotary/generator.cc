// Each half of each operand has a tile of its own, so nothing is rearranged in UB.
#include <array>
#include <cstdint>
#include <utility>

#include "base/status.h"
#include "ir/ops/fused_ops.h"
#include "kernels/parts/kernel_parts.h"
#include "kernels/rotary/tiling.h"
#include "kernels/walk/walk_tile.h"

namespace kiln::kernels::rotary {

using ir::DType;
using ir::ScalarOp;
using tile::Builder;
using tile::Expr;
using tile::View;

absl::StatusOr<tile::Program> Generate(const ir::OpSchema& /*op*/, const Context& context,
                                       int64_t key) {
  const int64_t capacity = Capacity(context.chip);
  Builder k("rotary", tile::CoreKind::kVector);
  const auto walk = DeclareFields<WalkTiles>(k);
  const auto target = DeclareFields<WalkView>(k, "y");
  const std::array sources = {DeclareFields<WalkView>(k, "x"), DeclareFields<WalkView>(k, "cos"),
                              DeclareFields<WalkView>(k, "sin")};
  const auto t = DeclareFields<RotaryTiling>(k);
  const std::array inputs = {k.In("x", context.input(0).dtype),
                             k.In("cosines", context.input(1).dtype),
                             k.In("sines", context.input(2).dtype)};
  const View y = k.Out("y", context.output().dtype);
  const std::array distances = {t.half, t.cos_half, t.sin_half};

  k.For("index", Expr::Block(), walk.tiles, Expr::Blocks(), [&](const Expr& index) {
    const WalkTile tile(k, walk, static_cast<int>(key), index);
    const tile::Extents extents = tile.extents();
    const auto in_global = [&](const View& tensor, WalkView<Expr> view, const Expr& offset) {
      view.offset = view.offset + offset;
      return tile.InGlobal(tensor, view);
    };
    const auto load = [&](size_t input, int64_t half) {
      const Staged loaded = Stage(k, "loaded", context.input(input).dtype, capacity,
                                  tile.StagedStrides(sources[input]));
      k.Copy(loaded.view, in_global(inputs[input], sources[input], distances[input] * half),
             extents);
      if (loaded.dtype == DType::kF32) return loaded.view;
      const View wide = Stage(k, "wide", DType::kF32, capacity, tile.StagedStrides(target)).view;
      k.Compute(ScalarOp::kCast, {wide, loaded.view}, extents);
      return wide;
    };
    const std::array x = {load(0, 0), load(0, 1)};
    for (const int64_t half : {0, 1}) {
      const Staged sum = Stage(k, "sum", DType::kF32, capacity, tile.StagedStrides(target));
      const View across =
          Stage(k, "across", DType::kF32, capacity, tile.StagedStrides(target)).view;
      k.Compute(ScalarOp::kMul, {sum.view, x[half], load(1, half)}, extents);
      k.Compute(ScalarOp::kMul, {across, x[1 - half], load(2, half)}, extents);
      k.Compute(half == 0 ? ScalarOp::kSub : ScalarOp::kAdd, {sum.view, sum.view, across}, extents);
      k.Copy(in_global(y, target, t.half * half),
             Converted(k, sum, context.output().dtype, extents).view, extents);
    }
  });
  return std::move(k).Finish();
}

}  // namespace kiln::kernels::rotary
