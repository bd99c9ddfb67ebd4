// The first layer of a network has a few channels. Here they join rows of zeros in UB, so that one
// transposition gives whole blocks, and the result is written in long bursts.
#include <cstdint>
#include <utility>

#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "kernels/few_channels/tiling.h"
#include "kernels/parts/kernel_parts.h"
#include "kernels/parts/tile_sizes.h"

namespace kiln::kernels::few_channels {

using ir::DType;
using ir::ScalarOp;
using tile::Builder;
using tile::View;

absl::StatusOr<tile::Program> Generate(const ir::OpSchema& /*op*/, const Context& context,
                                       int64_t /*key*/) {
  const DType dtype = context.output().dtype;
  // The vector unit moves nothing narrower than 16 bits.
  const DType moved = ir::SizeOf(dtype) == 1 ? DType::kF16 : dtype;
  const int64_t block = ir::BlockElements(dtype);
  const int64_t pitch = Capacity(dtype, context.chip);

  Builder k("few_channels", tile::CoreKind::kVector);
  const auto t = DeclareFields<PackTiling>(k);
  const View x = k.In("x", dtype);
  const View y = k.Out("y", dtype);
  const View planes = Stage(k, "planes", moved, block * pitch, {pitch, 1}).view;
  k.Fill(planes, int64_t{0}, {block, pitch});
  ForEachOwnTile(
      k, {{"image", t.images}, {"pixel", t.pixels, t.tile}}, [&](const std::vector<Span>& at) {
        const Span& pixels = at[1];
        const tile::Extents given = {t.channels, pixels.size};
        const View loaded = Stage(k, "loaded", dtype, block * pitch, {pitch, 1}).view;
        k.Copy(loaded, x.Strided(at[0].begin * t.channels * t.pixels + pixels.begin, {t.pixels, 1}),
               given);
        if (moved == dtype) k.Copy(planes, loaded, given);
        if (moved != dtype) k.Compute(ScalarOp::kCast, {planes, loaded}, given);
        const Staged turned = Stage(k, "turned", moved, block * pitch, {1});
        k.Copy(turned.view.Strided(0, {block, 1}), planes.Strided(0, {1, pitch}),
               {Padded(pixels.size, tile::kOnChipAlignment), block});
        const tile::Extents whole = {pixels.size * block};
        k.Copy(y.At({(at[0].begin * t.pixels + pixels.begin) * block}),
               Converted(k, turned, dtype, whole).view, whole);
      });
  return std::move(k).Finish();
}

}  // namespace kiln::kernels::few_channels
