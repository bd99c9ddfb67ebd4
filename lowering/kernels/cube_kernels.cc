// The kernels that run on the cube: matmul and convolution. ir/tiling/cube_cost.h draws their flow.
#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "ir/tiling/conv_tiling.h"
#include "ir/tiling/cube_cost.h"
#include "ir/tiling/matmul_tiling.h"
#include "lowering/kernels/generators.h"
#include "lowering/kernels/kernel_parts.h"
#include "lowering/kernels/sliding.h"

namespace kiln::lowering {
namespace {

using ir::DType;
using tile::Builder;
using tile::Expr;
using tile::Memory;
using tile::Parameter;
using tile::View;

// A matrix in a tile or a tensor.
struct Matrix {
  View storage;
  int64_t block;
  Expr row_stride;
  Expr block_stride;
  Expr offset = 0;

  // `column` is a multiple of the block.
  View At(const Expr& row = 0, const Expr& column = 0) const {
    return storage.Strided(offset + row * row_stride + column / block * block_stride,
                           {row_stride, block_stride});
  }
};

// The arguments and the steps that both kernels have.
class CubeKernel {
 public:
  CubeKernel(Builder& k, const tiling::Context& context, int64_t accumulator_key)
      : k_(k),
        dtype_(context.input(0).dtype),
        block_(ir::BlockElements(dtype_)),
        capacity_(tiling::CubeCapacityOf(dtype_, context.chip)),
        accumulator_(capacity_.Accumulator(accumulator_key)),
        a_(k.In("a", dtype_)),
        b_(k.In("b", dtype_)),
        bias_(context.has_input(2) ? std::optional(k.In("bias", DType::kF32)) : std::nullopt),
        y_(k.Out("y", dtype_)) {}

  const View& a() const { return a_; }
  const View& b() const { return b_; }
  const View& y() const { return y_; }
  int64_t block() const { return block_; }

  Matrix NewSums(const Expr& m) const {
    return Blocked(k_.NewTile("sums", Memory::kL0C, DType::kF32, {accumulator_}), m);
  }

  View NewChunk(std::string name) const {
    return k_.NewTile(std::move(name), Memory::kL1, dtype_, {capacity_.chunk});
  }

  // Brings a part of `source` into L1 as it is stored. If that is transposed, so are the spans.
  Matrix LoadChunk(std::string name, const Matrix& source, Span rows, Span columns,
                   bool transposed = false) const {
    if (transposed) std::swap(rows, columns);
    Matrix chunk{NewChunk(std::move(name)), block_, block_, rows.size * block_};
    k_.Load(chunk.At(), source.At(rows.begin, columns.begin), {rows.size, columns.size});
    return chunk;
  }

  // The bias for `n` columns from `first` on, and zeros to the end of their last block.
  std::optional<View> LoadBias(const Expr& first, const Expr& n) const {
    if (!bias_) return std::nullopt;
    const View row = k_.NewTile("bias_row", Memory::kL1, DType::kF32, {capacity_.columns});
    k_.Load(row.Strided(0, {0, block_}), bias_->Strided(first, {0, block_}), {1, n});
    return row.Strided(0, {0, block_});
  }

  struct Chunk {
    Expr depth;
    Expr is_later;  // Not the tile's first.
    Matrix b;
    bool transpose_b = false;
  };

  // Adds one chunk to the sums. `load_a` fills a slice of A, given the columns of the chunk.
  void Multiply(const Matrix& sums, const Expr& m, const Expr& n, const Chunk& chunk,
                const Expr& slice, absl::FunctionRef<void(const View&, const Span&)> load_a) const {
    // A sum of depth 0 still takes one step, which clears it.
    k_.For("at", 0, Max(chunk.depth, 1), slice, [&](const Expr& at) {
      const Expr depth = k_.Let("depth", Min(slice, chunk.depth - at));
      const View a =
          Blocked(k_.NewTile("a_slice", Memory::kL0A, dtype_, {capacity_.slice_a}), m).At();
      const View b =
          Blocked(k_.NewTile("b_slice", Memory::kL0B, dtype_, {capacity_.slice_b}), depth).At();
      load_a(a, {at, depth});
      k_.Load(b, chunk.transpose_b ? chunk.b.At(0, at) : chunk.b.At(at), {depth, n},
              chunk.transpose_b);
      k_.Mmad(sums.At(), a, b, {m, n, depth}, chunk.is_later + at);
    });
  }

  void Store(const View& target, const Matrix& sums, const std::optional<View>& bias, const Expr& m,
             const Expr& n, ir::ops::Activation activation, double slope) const {
    tile::Operation store{.opcode = tile::Opcode::kStore};
    if (activation != ir::ops::Activation::kNone) {
      store.negative_slope = activation == ir::ops::Activation::kRelu ? 0 : slope;
    }
    std::vector<View> operands = {target, sums.At()};
    if (bias) operands.push_back(*bias);
    k_.Emit(store, operands, {m, n});
  }

 private:
  Matrix Blocked(View tile, const Expr& rows) const {
    return {std::move(tile), block_, block_, Padded(rows, tile::kFractalRows) * block_};
  }

  Builder& k_;
  DType dtype_;
  int64_t block_;
  tiling::CubeCapacity capacity_;
  int64_t accumulator_;
  View a_;
  View b_;
  std::optional<View> bias_;
  View y_;
};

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
  const CubeKernel cube(k, context, variant.accumulator);
  const int first_axis = tiling::kBatchAxes - variant.batch_axes;
  std::vector<GridAxis> grid;
  for (int i = first_axis; i < tiling::kBatchAxes; ++i) grid.push_back({"item", t.batch[i]});
  grid.push_back({"position", k.Let("per_product", Steps(t.m, t.tile_m) * Steps(t.n, t.tile_n))});

  ForEachOwnTile(k, grid, [&](const std::vector<Span>& at) {
    Matrix a{cube.a(), cube.block(), t.a.row, t.a.block};
    Matrix b{cube.b(), cube.block(), t.b.row, t.b.block};
    Expr product = 0;
    for (int i = 0; i < variant.batch_axes; ++i) {
      a.offset = a.offset + at[i].begin * t.a.batch[first_axis + i];
      b.offset = b.offset + at[i].begin * t.b.batch[first_axis + i];
      product = product * t.batch[first_axis + i] + at[i].begin;
    }
    const Matrix y{cube.y(), cube.block(), t.n, cube.block(), product * t.m * t.n};
    const std::array<Span, 2> tile = LocateInBand(k, t, at.back().begin);
    const Span& rows = tile[0];
    const Span& columns = tile[1];

    const Matrix sums = cube.NewSums(rows.size);
    const std::optional<View> bias = cube.LoadBias(columns.begin, columns.size);
    k.For("first", 0, Max(t.k, 1), t.chunk, [&](const Expr& first) {
      const Span depth = {first, k.Let("chunk_depth", Min(t.chunk, t.k - first))};
      const Matrix a_chunk = cube.LoadChunk("a_chunk", a, rows, depth, settings.transpose_a);
      const Matrix b_chunk = cube.LoadChunk("b_chunk", b, depth, columns, settings.transpose_b);
      cube.Multiply(
          sums, rows.size, columns.size, {depth.size, first, b_chunk, settings.transpose_b},
          t.slice, [&](const View& slice, const Span& part) {
            k.Load(slice, settings.transpose_a ? a_chunk.At(part.begin) : a_chunk.At(0, part.begin),
                   {rows.size, part.size}, settings.transpose_a);
          });
    });
    cube.Store(y.At(rows.begin, columns.begin), sums, bias, rows.size, columns.size,
               settings.activation, settings.slope);
  });
  return std::move(k).Finish();
}

absl::StatusOr<tile::Program> GenerateConv(const ir::OpSchema& /*op*/,
                                           const tiling::Context& context, int64_t key) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::ConvAttributes>(context.call.attributes));
  Builder k("conv", tile::CoreKind::kCube);
  const auto t = DeclareFields<tiling::ConvTiling>(k);
  const CubeKernel cube(k, context, key);
  const int64_t block = cube.block();
  const Expr in_planes = k.Let("in_planes", Steps(t.in_channels, block));
  const Expr out_planes = k.Let("out_planes", Steps(t.out_channels, block));
  const Expr in_plane = k.Let("in_plane", t.y.input * t.x.input * block);
  const Expr out_plane = k.Let("out_plane", t.y.output * t.x.output * block);
  const Expr taps = k.Let("taps", t.y.kernel * t.x.kernel);
  const Matrix weights{cube.b(), block, block,
                       k.Let("filter", Padded(t.in_channels, t.channel_group) * taps * block)};

  const std::vector<GridAxis> grid = {{"image", t.images},
                                      {"group", t.groups},
                                      {"oy", t.y.output, t.y.tile},
                                      {"ox", t.x.output, t.x.tile},
                                      {"oc", out_planes * block, t.tile_n}};
  ForEachOwnTile(k, grid, [&](const std::vector<Span>& at) {
    const Expr part = k.Let("part", at[0].begin * t.groups + at[1].begin);
    const Span& oy = at[2];
    const Span& ox = at[3];
    const Span& oc = at[4];
    const Span filters = {k.Let("first_filter", at[1].begin * t.out_channels + oc.begin), oc.size};
    const Expr m = k.Let("m", oy.size * ox.size);

    const Matrix sums = cube.NewSums(m);
    const std::optional<View> bias =
        cube.LoadBias(filters.begin, Min(oc.size, t.out_channels - oc.begin));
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
             cube.a().Strided((part * in_planes + ic.begin / block) * in_plane +
                                  (y.inside.begin * t.x.input + x.inside.begin) * block,
                              {in_plane, t.x.input * block, 1}),
             {Steps(ic.size, block), y.inside.size, row});
      const Span depth = {
          ic.begin * taps + (chunk[1].begin * t.x.kernel + chunk[2].begin) * t.channel_group,
          k.Let("chunk_depth", Padded(ic.size, t.channel_group) * chunk[1].size * chunk[2].size)};
      const Matrix filter_chunk = cube.LoadChunk("filter_chunk", weights, depth, filters);

      tile::Operation im2col{.opcode = tile::Opcode::kIm2Col,
                             .parameters = Im2ColParameters(t, y, x, chunk, ox.size)};
      cube.Multiply(sums, m, oc.size, {depth.size, number, filter_chunk}, t.slice,
                    [&](const View& slice, const Span& columns) {
                      im2col.parameters[Parameter::kFirstColumn] = columns.begin;
                      k.Emit(im2col, {slice, image.Strided(0, {plane, row})}, {m, columns.size});
                    });
    });
    const Matrix output{cube.y(), block, block, out_plane, part * out_planes * out_plane};
    cube.Store(output.At(oy.begin * t.x.output + ox.begin, oc.begin), sums, bias, m, oc.size,
               settings.activation, settings.slope);
  });
  return std::move(k).Finish();
}

}  // namespace kiln::lowering
