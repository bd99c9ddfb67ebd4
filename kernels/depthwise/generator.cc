// Depthwise convolution of floats on the vector cores.
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "kernels/depthwise/tiling.h"
#include "kernels/parts/kernel_parts.h"
#include "kernels/window/window_tile.h"

namespace kiln::kernels::depthwise {
namespace {

using ir::DType;
using ir::ScalarOp;
using tile::Builder;
using tile::Expr;
using tile::Extents;
using tile::View;

void Activate(Builder& k, const WindowTile& tile, const View& sums,
              const ir::ops::ConvAttributes& settings) {
  if (settings.activation == ir::ops::Activation::kNone) return;
  const View zero = tile::Literal(0.0);
  if (settings.activation == ir::ops::Activation::kRelu) {
    k.Compute(ScalarOp::kMax, {sums, sums, zero}, tile.extents());
    return;
  }
  const View negative = tile.NewOutput("negative", DType::kF32).view;
  k.Compute(ScalarOp::kMin, {negative, sums, zero}, tile.extents());
  k.Compute(ScalarOp::kMax, {sums, sums, zero}, tile.extents());
  k.Compute(ScalarOp::kMulAdd, {sums, negative, tile::Literal(settings.slope), sums},
            tile.extents());
}

}  // namespace

absl::StatusOr<tile::Program> Generate(const ir::OpSchema& /*op*/, const Context& context,
                                       int64_t /*key*/) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::ConvAttributes>(context.call.attributes));
  const DType dtype = context.input(0).dtype;
  const int64_t block = ir::BlockElements(dtype);

  Builder k("depthwise", tile::CoreKind::kVector);
  const auto t = DeclareFields<WindowTiling>(k);
  const View x = k.In("x", dtype);
  const View w = k.In("w", dtype);
  const std::optional<View> b =
      context.has_input(2) ? std::optional(k.In("b", DType::kF32)) : std::nullopt;
  const View y = k.Out("y", dtype);
  const WindowCapacity capacity = WindowCapacityOf(dtype, DType::kF32, context.chip);
  ForEachWindowTile(k, t, dtype, capacity, [&](const WindowTile& tile) {
    const Span& planes = tile.planes();
    const Staged sums = tile.NewOutput("sums", DType::kF32);
    if (b) {
      // The bias has no padding. Filling the tile that it is loaded into would stall that load.
      const View loaded = Stage(k, "bias", DType::kF32, capacity.bias, {1}).view;
      const View padded = Stage(k, "padded_bias", DType::kF32, capacity.bias, {1}).view;
      const Expr channels = Min(planes.size * block, t.channels - planes.begin * block);
      k.Copy(loaded, b->At({planes.begin * block}), {channels});
      k.Fill(padded, 0.0, {planes.size * block});
      k.Copy(padded, loaded, {channels});
      k.Copy(sums.view, padded.Strided(0, {block, 0, 0, 1}), tile.extents());
    } else {
      k.Fill(sums.view, 0.0, tile.extents());
    }
    tile.ForEachTap(x, DType::kF32, [&](const Span& rows, const Span& columns) {
      // A part of the kernel is whole rows or part of one row, so its taps lie together.
      const Expr per_plane = k.Let("per_plane", rows.size * columns.size * block);
      const Expr first = (planes.begin * t.y.kernel + rows.begin) * t.x.kernel + columns.begin;
      const Staged loaded = Stage(k, "weights", dtype, capacity.weights, {per_plane, 1});
      k.Copy(loaded.view, w.Strided(first * block, {t.y.kernel * t.x.kernel * block, 1}),
             {planes.size, per_plane});
      const View weights = Converted(k, loaded, DType::kF32, {planes.size, per_plane}).view;
      return [&, weights, per_plane](const WindowTile::Tap& tap) {
        const View part = tile.Under(sums, tap.rows, tap.columns);
        k.Compute(
            ScalarOp::kMulAdd,
            {part, tap.input, weights.Strided(tap.number * block, {per_plane, 0, 0, 1}), part},
            tile.extents(tap));
      };
    });
    Activate(k, tile, sums.view, settings);
    tile.Store(y, sums);
  });
  return std::move(k).Finish();
}

}  // namespace kiln::kernels::depthwise
