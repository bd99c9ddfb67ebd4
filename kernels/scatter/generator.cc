// Each block owns a range of the result. It copies that range, unless it is there already, and then
// goes through all the indices in order and applies the updates that fall in it. So a repeated
// index is no race.
#include <cstdint>
#include <utility>

#include "base/status.h"
#include "ir/ops/sequential_ops.h"
#include "kernels/parts/kernel_parts.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/scatter/tiling.h"

namespace kiln::kernels::scatter {

using ir::DType;
using ir::ScalarOp;
using tile::Builder;
using tile::Expr;
using tile::Literal;
using tile::View;

namespace {

absl::StatusOr<tile::Program> GenerateAppend(const Context& context) {
  const DType dtype = context.output().dtype;
  const int64_t piece =
      Capacity(context.chip) * static_cast<int64_t>(sizeof(int64_t)) / ir::SizeOf(dtype);
  Builder k("append", tile::CoreKind::kVector);
  const auto t = DeclareFields<AppendTiling>(k);
  k.In("x", dtype);
  const View more = k.In("more", dtype);
  const View y = k.Out("y", dtype);
  const Expr end = k.Let("end", Min((Expr::Block() + 1) * t.share, t.added));
  k.For("at", Expr::Block() * t.share, end, piece, [&](const Expr& at) {
    const View given = Stage(k, "given", dtype, piece, {1}).view;
    k.Copy(given, more.At({at}), {Min(piece, end - at)});
    k.Copy(y.At({t.kept + at}), given, {Min(piece, end - at)});
  });
  return std::move(k).Finish();
}

}  // namespace

absl::StatusOr<tile::Program> Generate(const ir::OpSchema& op, const Context& context,
                                       int64_t /*key*/) {
  if (&op == &ir::ops::kAppend) return GenerateAppend(context);
  using ir::ops::Combination;
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::ScatterAttributes>(context.call.attributes));
  constexpr EnumArray<Combination, ScalarOp> kOps = {
      {ScalarOp::kCast, ScalarOp::kAdd, ScalarOp::kMul, ScalarOp::kMax, ScalarOp::kMin}};
  const DType dtype = context.output().dtype;
  const int64_t capacity = Capacity(context.chip);

  Builder k("scatter", tile::CoreKind::kVector);
  const auto t = DeclareFields<ScatterTiling>(k);
  const View x = k.In("x", dtype);
  const View rows = k.In("rows", DType::kI64);
  const View updates = k.In("updates", dtype);
  const View y = k.Out("y", dtype);
  const Expr begin = k.Let("begin", Expr::Block() * t.share);
  const Expr end = k.Let("end", Min(begin + t.share, t.height * t.width));

  const int64_t piece = capacity * static_cast<int64_t>(sizeof(int64_t)) / ir::SizeOf(dtype);
  if (!op.traits.updates_first_input) {
    k.For("at", begin, end, piece, [&](const Expr& at) {
      const View kept = Stage(k, "kept", dtype, piece, {1}).view;
      k.Copy(kept, x.At({at}), {Min(piece, end - at)});
      k.Copy(y.At({at}), kept, {Min(piece, end - at)});
    });
  }
  k.For("update", 0, t.count, 1, [&](const Expr& update) {
    const Expr row = k.Read("row", rows.At({update}));
    k.Add(tile::Check{row, 0, t.height});
    const Expr start = k.Let("start", row * t.width);
    const Expr stop = k.Let("stop", Min(start + t.width, end));
    k.For("at", Max(start, begin), stop, capacity, [&](const Expr& at) {
      const tile::Extents extents = {k.Let("length", Min(capacity, stop - at))};
      const View given = Stage(k, "given", dtype, capacity, {1}).view;
      k.Copy(given, updates.At({update * t.width + at - start}), extents);
      if (settings.combination != Combination::kNone) {
        const View old = Stage(k, "old", dtype, capacity, {1}).view;
        k.Copy(old, y.At({at}), extents);
        k.Compute(kOps[settings.combination], {given, old, given}, extents);
      }
      k.Copy(y.At({at}), given, extents);
    });
  });
  return std::move(k).Finish();
}

}  // namespace kiln::kernels::scatter
