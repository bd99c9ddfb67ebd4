// Each block finds the extremes of its share. The blocks then meet, each works out the scale and
// the zero point from all the extremes, and each quantises its share.
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/ops/quantization_ops.h"
#include "kernels/dynamic_quantize/tiling.h"
#include "kernels/parts/kernel_parts.h"
#include "kernels/parts/tile_sizes.h"

namespace kiln::kernels::dynamic_quantize {

using ir::DType;
using ir::ScalarOp;
using tile::Builder;
using tile::Expr;
using tile::Literal;
using tile::View;

absl::StatusOr<tile::Program> Generate(const ir::OpSchema& /*op*/, const Context& context,
                                       int64_t /*key*/) {
  constexpr int64_t kSlot = AlignmentOf(DType::kF32);  // One number has a block of UB to itself.
  constexpr std::array kFolds = {ScalarOp::kMax, ScalarOp::kMin};
  const int64_t capacity = Capacity(context.chip);
  Builder k("dynamic_quantize", tile::CoreKind::kVector);
  const auto t = DeclareFields<QuantizeTiling>(k);
  const View x = k.In("x", DType::kF32);
  const View codes = k.Out("codes", DType::kI8);
  const View scale_out = k.Out("scale", DType::kF32);
  const View zero_out = k.Out("zero", DType::kI8);
  const View shared = k.Declare(
      {"extremes", tile::Argument::Role::kWorkspace, DType::kF32, tile::Extents{2 * t.blocks}});
  const Expr begin = k.Let("begin", Expr::Block() * t.share);
  const Expr end = k.Let("end", Min(begin + t.share, t.elements));
  const auto for_each_piece = [&](auto body) {
    k.For("at", begin, end, capacity, [&](const Expr& at) {
      const Expr length = k.Let("length", Min(capacity, end - at));
      const Staged piece = Stage(k, "piece", DType::kF32, capacity, {1});
      k.Copy(piece.view, x.At({at}), {length});
      body(piece, at, length);
    });
  };
  const auto spread = [](const Staged& number) {
    return Staged{number.view.Strided(0, {0}), number.dtype, number.capacity};
  };

  // The range of the codes always includes 0.
  std::vector<Staged> extremes;
  for (size_t i = 0; i < kFolds.size(); ++i) {
    extremes.push_back(Stage(k, "extreme", DType::kF32, kSlot, {1}));
    k.Fill(extremes[i].view, 0.0, {1});
  }
  for_each_piece([&](const Staged& piece, const Expr& /*at*/, const Expr& length) {
    for (size_t i = 0; i < kFolds.size(); ++i)
      k.Reduce(kFolds[i], spread(extremes[i]).view, piece.view, {length}, 1);
  });
  for (int64_t i = 0; i < std::ssize(kFolds); ++i)
    k.Copy(shared.At({t.blocks * i + Expr::Block()}), extremes[i].view, {1});
  k.Add(tile::SyncAll{});

  std::vector<Staged> overall;
  for (int64_t i = 0; i < std::ssize(kFolds); ++i) {
    const View all =
        Stage(k, "all", DType::kF32, RoundUp(context.chip.vector_cores, kSlot), {1}).view;
    k.Copy(all, shared.At({t.blocks * i}), {t.blocks});
    overall.push_back(Stage(k, "overall", DType::kF32, kSlot, {1}));
    k.Reduce(kFolds[i], spread(overall[i]).view, all, {t.blocks});
  }
  const Staged scale = ApplyFormula(k, ir::ops::kDynamicScale, overall, 1);
  const Staged zero = ApplyFormula(k, ir::ops::kDynamicZero, {overall[1], scale}, 1);
  k.If(Equal(Expr::Block(), 0), [&] {
    k.Copy(scale_out, scale.view, {1});
    k.Copy(zero_out, ApplyFormula(k, "i8(f16($0))", {zero}, 1).view, {1});
  });
  for_each_piece([&](const Staged& piece, const Expr& at, const Expr& length) {
    k.Copy(
        codes.At({at}),
        ApplyFormula(k, ir::ops::kDynamicCode, {piece, spread(scale), spread(zero)}, length).view,
        {length});
  });
  return std::move(k).Finish();
}

}  // namespace kiln::kernels::dynamic_quantize
