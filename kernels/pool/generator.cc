// Pooling on the vector cores.
#include <cstdint>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "kernels/parts/kernel_parts.h"
#include "kernels/pool/tiling.h"
#include "kernels/window/window_tile.h"

namespace kiln::kernels::pool {

using ir::DType;
using ir::ScalarOp;
using tile::Builder;
using tile::Extents;
using tile::View;

absl::StatusOr<tile::Program> Generate(const ir::OpSchema& /*op*/, const Context& context,
                                       int64_t key) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::PoolAttributes>(context.call.attributes));
  const DType dtype = context.input(0).dtype;
  const bool mean = settings.kind != ir::ops::Pooling::kMax;
  const DType wide = FoldedType(settings.kind, dtype);
  const ScalarOp fold = mean ? ScalarOp::kAdd : ScalarOp::kMax;

  Builder k("pool", tile::CoreKind::kVector);
  const auto t = DeclareFields<WindowTiling>(k);
  const View x = k.In("x", dtype);
  const View y = k.Out("y", dtype);
  const WindowCapacity capacity = WindowCapacityOf(dtype, wide, context.chip);
  ForEachWindowTile(k, t, dtype, capacity, [&](const WindowTile& tile) {
    if (key == kByAxes) return tile.Store(y, tile.FoldByAxes(x, wide, fold));
    const Staged folded = tile.NewOutput("folded", wide);
    k.Fill(folded.view, IdentityOf(fold), tile.extents());
    std::optional<Staged> counts;
    if (mean) {
      counts = tile.NewOutput("counts", wide);
      counts->view.strides->front() = 0;  // The same for every plane.
      Extents plane = tile.extents();
      plane.front() = 1;
      k.Fill(counts->view, 0.0, plane);
    }
    tile.ForEachTap(x, wide, [&](const Span&, const Span&) {
      return [&](const WindowTile::Tap& tap) {
        const View part = tile.Under(folded, tap.rows, tap.columns);
        k.Compute(fold, {part, part, tap.input}, tile.extents(tap));
        if (counts) tile.Count(*counts, tap, settings.kind == ir::ops::Pooling::kMeanWithPads);
      };
    });
    if (counts) k.Compute(ScalarOp::kDiv, {folded.view, folded.view, counts->view}, tile.extents());
    tile.Store(y, folded);
  });
  return std::move(k).Finish();
}

}  // namespace kiln::kernels::pool
