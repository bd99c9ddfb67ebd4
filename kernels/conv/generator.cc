// Convolution on the cube, with im2col between L1 and L0A.
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "kernels/conv/tiling.h"
#include "kernels/cube/cube_kernel.h"
#include "kernels/parts/kernel_parts.h"
#include "kernels/window/sliding.h"

namespace kiln::kernels::conv {
namespace {

using tile::Builder;
using tile::Expr;
using tile::Parameter;
using tile::View;

std::map<Parameter, Expr> Im2ColParameters(const ConvTiling<Expr>& t, const Receptive& y,
                                           const Receptive& x, const std::vector<Span>& chunk,
                                           const Expr& out_width) {
  return {{Parameter::kHeight, y.inside.size},
          {Parameter::kWidth, x.inside.size},
          {Parameter::kChannels, Padded(chunk[0].size, t.channel_group)},
          {Parameter::kChannelGroup, t.channel_group},
          {Parameter::kOutWidth, out_width},
          {Parameter::kKernelH, chunk[1].size},
          {Parameter::kKernelW, chunk[2].size},
          {Parameter::kStrideH, t.y.stride},
          {Parameter::kStrideW, t.x.stride},
          {Parameter::kDilationH, t.y.dilation},
          {Parameter::kDilationW, t.x.dilation},
          {Parameter::kPadTop, y.padding},
          {Parameter::kPadLeft, x.padding}};
}

absl::StatusOr<tile::Program> Write(tile::CoreKind core, const Context& context,
                                    const ir::ops::ConvAttributes& settings, int64_t key) {
  Builder k("conv", core);
  const auto t = DeclareFields<ConvTiling>(k);
  const CubeKernel cube(k, context, key, FinishOf(context, settings, t.exchange));
  const int64_t block = cube.block();
  const int64_t out_block = ir::BlockElements(context.output().dtype);
  const Expr in_planes = k.Let("in_planes", Steps(t.in_channels, block));
  const Expr out_planes = k.Let("out_planes", Steps(t.out_channels, out_block));
  const Expr in_plane = k.Let("in_plane", t.y.input * t.x.input * block);
  const Expr pixels = k.Let("pixels", t.y.output * t.x.output);
  const Expr taps = k.Let("taps", t.y.kernel * t.x.kernel);
  const Matrix weights{cube.b, block, block,
                       k.Let("filter", Padded(t.in_channels, t.channel_group) * taps * block)};

  std::optional<Matrix> resident;
  if ((key & kResidentB) != 0 && core == tile::CoreKind::kCube)
    resident = cube.LoadResident(weights, {0, weights.block_stride / block},
                                 OwnColumns(k, out_planes * out_block, t.tile_n));
  const Expr columns = k.Let("columns", out_planes * out_block);
  const std::vector<GridAxis> grid = {{"band", Steps(columns, t.band)},
                                      {"part", t.images * t.groups},
                                      {"oy", t.y.output, t.y.tile},
                                      {"ox", t.x.output, t.x.tile},
                                      {"in_band", t.band / t.tile_n}};
  cube.ForEachTile(k, grid, [&](const std::vector<Span>& at, const CubeOutput::Turn& turn) {
    const Expr& part = at[1].begin;
    const Span& oy = at[2];
    const Span& ox = at[3];
    const Expr first = k.Let("oc", at[0].begin * t.band + at[4].begin * t.tile_n);
    const Span oc = {first, k.Let("oc_size", Min(t.tile_n, columns - first))};
    const Span filters = {
        k.Let("first_filter",
              (settings.groups == 1 ? 0 : part % t.groups * t.out_channels) + oc.begin),
        oc.size};
    const Expr m = k.Let("m", oy.size * ox.size);

    const Expr channels = Min(oc.size, t.out_channels - oc.begin);
    const CubeOutput::Rows loaded = cube.output.LoadRows(filters.begin, channels, oc.size);
    const auto store = [&](const std::optional<Matrix>& sums) {
      const auto corner = [&](const View& tensor, int64_t width) {
        return Matrix{tensor, width, width, pixels * width,
                      part * Padded(t.out_channels, width) * pixels}
            .From(oy.begin * t.x.output + ox.begin, oc.begin);
      };
      cube.output.Store({corner, false, m, oc.size, channels}, sums, loaded, turn);
    };
    if (core == tile::CoreKind::kVector) return store(std::nullopt);
    const Matrix sums = cube.NewSums(m);
    const std::vector<GridAxis> chunks = {{"ic", Max(t.in_channels, 1), t.chunk_channels},
                                          {"ky", t.y.kernel, t.y.part},
                                          {"kx", t.x.kernel, t.x.part}};
    k.For("chunk", 0, CountTiles(chunks), 1, [&](const Expr& number) {
      std::vector<Span> chunk = Locate(k, number, chunks);
      Span& ic = chunk[0];
      ic.size = k.Let("channels", Min(ic.size, t.in_channels));
      const Receptive y = ReceptiveOf(k, "iy", t.y, oy, chunk[1]);
      const Receptive x = ReceptiveOf(k, "ix", t.x, ox, chunk[2]);
      const Expr row = k.Let("row", x.inside.size * block);
      const Expr plane = k.Let("plane", y.inside.size * row);
      const View image = cube.NewChunk("image_chunk");
      const Expr corner =
          k.Let("corner", (part * in_planes + ic.begin / block) * in_plane +
                              (y.inside.begin * t.x.input + x.inside.begin) * block);
      // The padding of a float image may hold NaN, which the weights' zeros would not cancel. So a
      // last plane that does not fill its group comes by a load, which clears the rest.
      const Expr ragged = k.Let("ragged", ir::IsFloat(context.input(0).dtype) &&
                                                  settings.groups == 1 && !settings.zero_padded
                                              ? ic.size % t.channel_group
                                              : 0);
      const Expr whole = k.Let("whole_planes", Steps(ic.size, block) - Less(0, ragged));
      k.Copy(image.Strided(0, {plane, row, 1}),
             cube.a.Strided(corner, {in_plane, t.x.input * block, 1}), {whole, y.inside.size, row});
      const Expr at_once = Max(Equal(x.inside.size, t.x.input) * y.inside.size, 1);
      if (ragged != 0) {
        k.For("line", 0, Less(0, ragged) * y.inside.size, at_once, [&](const Expr& line) {
          k.Load(image.Strided(whole * plane + line * row, {block, plane}),
                 cube.a.Strided(corner + whole * in_plane + line * t.x.input * block,
                                {block, in_plane}),
                 {at_once * x.inside.size, ragged});
        });
      }
      const Span depth = {
          ic.begin * taps + (chunk[1].begin * t.x.kernel + chunk[2].begin) * t.channel_group,
          k.Let("chunk_depth", Padded(ic.size, t.channel_group) * chunk[1].size * chunk[2].size)};
      const Matrix filter_chunk = resident
                                      ? resident->From(depth.begin, 0)
                                      : cube.LoadChunk("filter_chunk", weights, depth, filters);

      tile::Operation im2col{.opcode = tile::Opcode::kIm2Col,
                             .parameters = Im2ColParameters(t, y, x, chunk, ox.size)};
      if (settings.pad_value != 0) im2col.parameters[Parameter::kPadValue] = settings.pad_value;
      cube.Multiply(sums, m, oc.size, {depth.size, number, filter_chunk}, t.slice,
                    [&](const View& slice, const Span& columns) {
                      im2col.parameters[Parameter::kFirstColumn] = columns.begin;
                      k.Emit(im2col, {slice, image.Strided(0, {plane, row})}, {m, columns.size});
                    });
    });
    store(sums);
  });
  return std::move(k).Finish();
}

}  // namespace

absl::StatusOr<tile::Program> Generate(const ir::OpSchema& /*op*/, const Context& context,
                                       int64_t key) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::ConvAttributes>(context.call.attributes));
  return WithAnyPartner(FinishesOnVectorCores(context, settings),
                        [&](tile::CoreKind core) { return Write(core, context, settings, key); });
}

}  // namespace kiln::kernels::conv
