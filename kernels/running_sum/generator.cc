// A line stays on one core, which takes it in pieces. Within a piece the sums come by doubling:
//
//   a    b    c      d
//   a    a+b  b+c    c+d         Each takes in what lies 1 before it,
//   a    a+b  a+b+c  a+b+c+d     then 2 before it, and so on.
#include <cstdint>
#include <utility>

#include "base/status.h"
#include "ir/ops/sequential_ops.h"
#include "kernels/parts/kernel_parts.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/running_sum/tiling.h"

namespace kiln::kernels::running_sum {

using ir::DType;
using ir::ScalarOp;
using tile::Builder;
using tile::Expr;
using tile::Literal;
using tile::View;

absl::StatusOr<tile::Program> Generate(const ir::OpSchema& /*op*/, const Context& context,
                                       int64_t /*key*/) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::RunningSumAttributes>(context.call.attributes));
  const DType dtype = context.output().dtype;
  const DType wide = SumType(dtype);
  const ScalarOp op = settings.product ? ScalarOp::kMul : ScalarOp::kAdd;
  const int64_t capacity = Capacity(dtype, context.chip);

  Builder k("running_sum", tile::CoreKind::kVector);
  const auto t = DeclareFields<ScanTiling>(k);
  const View x = k.In("x", dtype);
  const View y = k.Out("y", dtype);
  const tile::Extents strides = {t.pitch, t.step, 1};
  const auto compute = [&](ScalarOp step, const std::vector<View>& operands,
                           const tile::Extents& extents) {
    k.Emit({tile::Opcode::kCompute, step, {{tile::Parameter::kUnaligned, 1}}}, operands, extents);
  };
  const auto from = [&](const View& tile, const Expr& position) {
    return tile.Strided(position * t.step, strides);
  };

  ForEachOwnTile(
      k, {{"o", t.outer, t.tile_outer}, {"i", t.inner, t.tile_inner}},
      [&](const std::vector<Span>& at) {
        const auto extents = [&](const Expr& length) {
          return tile::Extents{at[0].size, length, at[1].size};
        };
        // The total of the earlier pieces, for each line.
        const View carry = Stage(k, "carry", wide, capacity, {t.pitch, 0, 1}).view;
        k.Fill(carry, IdentityOf(op), extents(1));
        k.For("done", 0, t.length, t.tile_length, [&](const Expr& done) {
          const Expr size = k.Let("size", Min(t.tile_length, t.length - done));
          const Expr first = settings.reverse ? t.length - done - size : done;
          const Expr offset =
              k.Let("offset", (at[0].begin * t.length + first) * t.inner + at[1].begin);
          const tile::Extents in_global = {t.length * t.inner, t.inner, 1};
          // Positions that are `distance` apart: the one that takes, and the one that gives.
          const auto taker = [&](int64_t distance) { return settings.reverse ? 0 : distance; };
          const auto giver = [&](int64_t distance) { return settings.reverse ? distance : 0; };

          const Staged loaded = Stage(k, "loaded", dtype, capacity, strides);
          k.Copy(loaded.view, x.Strided(offset, in_global), extents(size));
          const Staged sums = dtype == wide ? loaded : Stage(k, "sums", wide, capacity, strides);
          if (dtype != wide) compute(ScalarOp::kCast, {sums.view, loaded.view}, extents(size));
          const View earlier = Stage(k, "earlier", wide, capacity, strides).view;
          for (int64_t distance = 1; distance < capacity; distance *= 2) {
            k.If(Less(distance, size), [&] {
              const View takers = from(sums.view, taker(distance));
              k.Copy(from(earlier, taker(distance)), from(sums.view, giver(distance)),
                     extents(size - distance));
              compute(op, {takers, takers, from(earlier, taker(distance))},
                      extents(size - distance));
            });
          }
          compute(op, {sums.view, sums.view, carry}, extents(size));
          Staged result = sums;
          if (settings.exclusive) {
            result = Stage(k, "shifted", wide, capacity, strides);
            k.Copy(from(result.view, settings.reverse ? size - 1 : 0), carry, extents(1));
            k.Copy(from(result.view, taker(1)), from(sums.view, giver(1)), extents(size - 1));
          }
          k.Copy(carry, from(sums.view, settings.reverse ? 0 : size - 1), extents(1));
          const View stored =
              dtype == wide ? result.view : Stage(k, "stored", dtype, capacity, strides).view;
          if (dtype != wide) compute(ScalarOp::kCast, {stored, result.view}, extents(size));
          k.Copy(y.Strided(offset, in_global), stored, extents(size));
        });
      });
  return std::move(k).Finish();
}

}  // namespace kiln::kernels::running_sum
