// The kernels that run on the cube: matmul and convolution.
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "ir/tiling/conv_tiling.h"
#include "ir/tiling/cube_cost.h"
#include "ir/tiling/matmul_tiling.h"
#include "lowering/kernels/cube_output.h"
#include "lowering/kernels/cube_steps.h"
#include "lowering/kernels/generators.h"
#include "lowering/kernels/kernel_parts.h"
#include "lowering/kernels/sliding.h"

namespace kiln::lowering {
namespace {

using tile::Builder;
using tile::Expr;

using tile::Parameter;
using tile::View;

CubeOutput::Finish FinishOf(const auto& settings) {
  CubeOutput::Finish finish{.zero_point = settings.zero_point};
  if (settings.activation != ir::ops::Activation::kNone)
    finish.negative_slope = settings.activation == ir::ops::Activation::kRelu ? 0 : settings.slope;
  return finish;
}

// The steps and the arguments that both kernels have.
struct CubeKernel : CubeSteps {
  CubeKernel(Builder& k, const tiling::Context& context, int64_t accumulator_key,
             CubeOutput::Finish finish)
      : CubeSteps(k, context.input(0).dtype,
                  tiling::CubeCapacityOf(context.input(0).dtype, context.chip), accumulator_key),
        a(k.In("a", context.input(0).dtype)),
        b(k.In("b", context.input(0).dtype)),
        output(k, *this, context, finish) {}

  View a;
  View b;
  CubeOutput output;
};

// Where B is resident, the columns of all this block's tiles.
Span OwnColumns(Builder& k, const Expr& columns, const Expr& tile) {
  const Expr first = k.Let("own_first", Expr::Block() % Steps(columns, tile) * tile);
  return {first, k.Let("own_columns", Min(tile, columns - first))};
}

// The rows and the columns of tile `index` of one product; see MatMulTiling::band.
std::array<Span, 2> LocateInBand(Builder& k, const tiling::MatMulTiling<Expr>& t,
                                 const Expr& index) {
  const Expr per_band = t.band * Steps(t.n, t.tile_n);
  const Expr first_row = k.Let("first_row", index / per_band * t.band);
  const Expr height = k.Let("height", Min(t.band, Steps(t.m, t.tile_m) - first_row));
  const Expr within = k.Let("within", index % per_band);
  const Expr row = k.Let("row", (first_row + within % height) * t.tile_m);
  const Expr column = k.Let("column", within / height * t.tile_n);
  return {Span{row, k.Let("rows", Min(t.tile_m, t.m - row))},
          Span{column, k.Let("columns", Min(t.tile_n, t.n - column))}};
}

std::map<Parameter, Expr> Im2ColParameters(const tiling::ConvTiling<Expr>& t, const Receptive& y,
                                           const Receptive& x, const std::vector<Span>& chunk,
                                           const Expr& out_width) {
  return {{Parameter::kHeight, y.inside.size},   {Parameter::kWidth, x.inside.size},
          {Parameter::kChannels, chunk[0].size}, {Parameter::kChannelGroup, t.channel_group},
          {Parameter::kOutWidth, out_width},     {Parameter::kKernelH, chunk[1].size},
          {Parameter::kKernelW, chunk[2].size},  {Parameter::kStrideH, t.y.stride},
          {Parameter::kStrideW, t.x.stride},     {Parameter::kDilationH, t.y.dilation},
          {Parameter::kDilationW, t.x.dilation}, {Parameter::kPadTop, y.padding},
          {Parameter::kPadLeft, x.padding}};
}

}  // namespace

absl::StatusOr<tile::Program> GenerateMatMul(const ir::OpSchema& /*op*/,
                                             const tiling::Context& context, int64_t key) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::MatMulAttributes>(context.call.attributes));
  const tiling::MatMulVariant variant = tiling::MatMulVariant::FromKey(key);

  Builder k("matmul", tile::CoreKind::kCube);
  const auto t = DeclareFields<tiling::MatMulTiling>(k);
  const CubeKernel cube(k, context, variant.cube_key, FinishOf(settings));
  std::optional<Matrix> resident;
  if ((variant.cube_key & tiling::kResidentB) != 0)
    resident = cube.LoadResident({cube.b, cube.block(), t.b.row, t.b.block}, {0, t.k},
                                 OwnColumns(k, t.n, t.tile_n), settings.transpose_b);
  const int first_axis = tiling::kBatchAxes - variant.batch_axes;
  std::vector<GridAxis> grid;
  for (int i = first_axis; i < tiling::kBatchAxes; ++i) grid.push_back({"item", t.batch[i]});
  const bool split = settings.part_depth > 0;
  if (split) grid.push_back({"part", t.k, t.part_depth});
  grid.push_back({"position", k.Let("per_product", Steps(t.m, t.tile_m) * Steps(t.n, t.tile_n))});

  ForEachOwnTile(k, grid, [&](const std::vector<Span>& at) {
    Matrix a{cube.a, cube.block(), t.a.row, t.a.block};
    Matrix b{cube.b, cube.block(), t.b.row, t.b.block};
    const Span sum = split ? at.end()[-2] : Span{0, t.k};
    Expr product = split ? sum.begin / t.part_depth : 0;
    for (int i = 0; i < variant.batch_axes; ++i) {
      a.offset = a.offset + at[i].begin * t.a.batch[first_axis + i];
      b.offset = b.offset + at[i].begin * t.b.batch[first_axis + i];
      product = product * t.batch[first_axis + i] + at[i].begin;
    }
    const int64_t out_block = ir::BlockElements(context.output().dtype);
    const Matrix y{cube.output.y(), out_block, t.n, out_block, product * t.m * t.n};
    const std::array<Span, 2> tile = LocateInBand(k, t, at.back().begin);
    const Span& rows = tile[0];
    const Span& columns = tile[1];

    const Matrix sums = cube.NewSums(rows.size);
    const std::vector<View> bias = cube.output.LoadRows(columns.begin, columns.size);
    k.For("first", 0, Max(sum.size, 1), t.chunk, [&](const Expr& first) {
      const Span depth = {sum.begin + first, k.Let("chunk_depth", Min(t.chunk, sum.size - first))};
      const Matrix a_chunk = cube.LoadChunk("a_chunk", a, rows, depth, settings.transpose_a);
      const Matrix b_chunk =
          !resident ? cube.LoadChunk("b_chunk", b, depth, columns, settings.transpose_b)
          : settings.transpose_b ? resident->From(0, first)
                                 : resident->From(first, 0);
      cube.Multiply(sums, rows.size, columns.size,
                    {depth.size, first, b_chunk, settings.transpose_b}, t.slice, a_chunk,
                    settings.transpose_a);
    });
    cube.output.Store(y.From(rows.begin, columns.begin), true, sums, bias, rows.size, columns.size);
  });
  return std::move(k).Finish();
}

absl::StatusOr<tile::Program> GenerateConv(const ir::OpSchema& /*op*/,
                                           const tiling::Context& context, int64_t key) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::ConvAttributes>(context.call.attributes));
  Builder k("conv", tile::CoreKind::kCube);
  const auto t = DeclareFields<tiling::ConvTiling>(k);
  const CubeKernel cube(k, context, key, FinishOf(settings));
  const int64_t block = cube.block();
  const int64_t out_block = ir::BlockElements(context.output().dtype);
  const Expr in_planes = k.Let("in_planes", Steps(t.in_channels, block));
  const Expr out_planes = k.Let("out_planes", Steps(t.out_channels, out_block));
  const Expr in_plane = k.Let("in_plane", t.y.input * t.x.input * block);
  const Expr out_plane = k.Let("out_plane", t.y.output * t.x.output * out_block);
  const Expr taps = k.Let("taps", t.y.kernel * t.x.kernel);
  const Matrix weights{cube.b, block, block,
                       k.Let("filter", Padded(t.in_channels, t.channel_group) * taps * block)};

  std::optional<Matrix> resident;
  if ((key & tiling::kResidentB) != 0)
    resident = cube.LoadResident(weights, {0, weights.block_stride / block},
                                 OwnColumns(k, out_planes * out_block, t.tile_n));
  const std::vector<GridAxis> grid = {{"image", t.images},
                                      {"group", t.groups},
                                      {"oy", t.y.output, t.y.tile},
                                      {"ox", t.x.output, t.x.tile},
                                      {"oc", out_planes * out_block, t.tile_n}};
  ForEachOwnTile(k, grid, [&](const std::vector<Span>& at) {
    const Expr part = k.Let("part", at[0].begin * t.groups + at[1].begin);
    const Span& oy = at[2];
    const Span& ox = at[3];
    const Span& oc = at[4];
    const Span filters = {k.Let("first_filter", at[1].begin * t.out_channels + oc.begin), oc.size};
    const Expr m = k.Let("m", oy.size * ox.size);

    const Matrix sums = cube.NewSums(m);
    const Expr channels = Min(oc.size, t.out_channels - oc.begin);
    const std::vector<View> bias = cube.output.LoadRows(filters.begin, channels, oc.size);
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
      k.Copy(image.Strided(0, {plane, row, 1}),
             cube.a.Strided((part * in_planes + ic.begin / block) * in_plane +
                                (y.inside.begin * t.x.input + x.inside.begin) * block,
                            {in_plane, t.x.input * block, 1}),
             {Steps(ic.size, block), y.inside.size, row});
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
    const Matrix output{cube.output.y(), out_block, out_block, out_plane,
                        part * out_planes * out_plane};
    cube.output.Store(output.From(oy.begin * t.x.output + ox.begin, oc.begin), false, sums, bias, m,
                      oc.size);
  });
  return std::move(k).Finish();
}

}  // namespace kiln::lowering
