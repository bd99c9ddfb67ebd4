// start + step * i, from a tile of positions that is made by doubling.
#include <cstdint>
#include <utility>

#include "base/status.h"
#include "ir/ops/shape_ops.h"
#include "kernels/parts/kernel_parts.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/range/tiling.h"

namespace kiln::kernels::range {

using ir::DType;
using ir::ScalarOp;
using tile::Builder;
using tile::Expr;
using tile::Literal;
using tile::View;

absl::StatusOr<tile::Program> Generate(const ir::OpSchema& /*op*/, const Context& context,
                                       int64_t /*key*/) {
  const DType dtype = context.output().dtype;
  const DType wide = ir::IsFloat(dtype) ? DType::kF32 : dtype == DType::kI64 ? dtype : DType::kI32;
  const int64_t capacity = Capacity(context.chip);

  Builder k("range", tile::CoreKind::kVector);
  const auto t = DeclareFields<RangeTiling>(k);
  const Expr start = ir::IsFloat(dtype) ? k.FloatField("start") : k.Field("start");
  const Expr step = ir::IsFloat(dtype) ? k.FloatField("step") : k.Field("step");
  const View y = k.Out("y", dtype);
  const Expr most = k.Let("most", Min(t.tile, t.length));
  const Staged numbers =
      Converted(k, {CountUp(k, capacity, most), DType::kI32, capacity}, wide, {most});
  ForEachOwnTile(k, {{"first", t.length, t.tile}}, [&](const std::vector<Span>& at) {
    const tile::Extents extents = {at[0].size};
    const Staged values = Stage(k, "values", wide, capacity, {1});
    k.Compute(ScalarOp::kAdd, {values.view, numbers.view, tile::Immediate(at[0].begin)}, extents);
    k.Compute(ScalarOp::kMul, {values.view, values.view, tile::Immediate(step)}, extents);
    k.Compute(ScalarOp::kAdd, {values.view, values.view, tile::Immediate(start)}, extents);
    k.Copy(y.At({at[0].begin}), Converted(k, values, dtype, extents).view, extents);
  });
  return std::move(k).Finish();
}

}  // namespace kiln::kernels::range
