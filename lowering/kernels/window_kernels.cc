// The kernels that slide a window on the vector cores: pooling and depthwise convolution. For each
// tap of the kernel, one instruction updates all the outputs whose tap lies inside the image.
#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "ir/tiling/window_tiling.h"
#include "lowering/kernels/generators.h"
#include "lowering/kernels/kernel_parts.h"
#include "lowering/kernels/sliding.h"

namespace kiln::lowering {
namespace {

using ir::DType;
using ir::ScalarOp;
using tile::Builder;
using tile::Expr;
using tile::Extents;
using tile::View;
using Axis = tiling::SlidingAxis<Expr>;

// The outputs of a tile, counted from its first, whose position `tap` lies within [low, high).
Span OutputsWithin(Builder& k, const Axis& axis, const Span& outputs, const Expr& tap,
                   const Expr& low, const Expr& high) {
  const Expr first =
      k.Let("first", outputs.begin * axis.stride + tap * axis.dilation - axis.pad_before);
  const Expr begin = k.Let("skip", Steps(Max(low - first, 0), axis.stride));
  const Expr end = Min(Steps(Max(high - first, 0), axis.stride), outputs.size);
  return {begin, k.Let("count", Max(end - begin, 0))};
}

// One tile of the output: some planes of one image, and a rectangle in each.
class WindowTile {
 public:
  struct Tap {
    Expr y, x;           // In the kernel.
    Expr number;         // Within the part of the kernel.
    Span rows, columns;  // The outputs that it concerns.
    View input;          // What they read.
  };

  WindowTile(Builder& k, const tiling::WindowTiling<Expr>& t, DType dtype,
             tiling::WindowCapacity capacity, const std::vector<Span>& at)
      : k_(k),
        t_(t),
        dtype_(dtype),
        block_(ir::BlockElements(dtype)),
        capacity_(capacity),
        planes_(at[1]),
        rows_(at[2]),
        columns_(at[3]),
        first_plane_(k.Let("first_plane", at[0].begin * Steps(t.channels, block_) + at[1].begin)) {}

  const Span& planes() const { return planes_; }
  Extents extents() const { return {planes_.size, rows_.size, columns_.size, block_}; }
  Extents extents(const Tap& tap) const {
    return {planes_.size, tap.rows.size, tap.columns.size, block_};
  }

  Staged NewOutput(std::string name, DType dtype) const {
    return Stage(k_, std::move(name), dtype, capacity_.image, Dense(rows_.size, columns_.size));
  }

  View Under(const Staged& output, const Span& rows, const Span& columns) const {
    return output.view.Strided((rows.begin * columns_.size + columns.begin) * block_,
                               *output.view.strides);
  }

  // Calls `part` for each part of the kernel, which gives what to do for each tap of that part.
  using TapAction = std::function<void(const Tap&)>;
  void ForEachTap(const View& image, DType wide,
                  absl::FunctionRef<TapAction(const Span&, const Span&)> part) const {
    const std::vector<GridAxis> grid = {{"ky", t_.y.kernel, t_.y.part},
                                        {"kx", t_.x.kernel, t_.x.part}};
    k_.For("part", 0, CountTiles(grid), 1, [&](const Expr& index) {
      const std::vector<Span> taps = Locate(k_, index, grid);
      const Receptive y = ReceptiveOf(k_, "iy", t_.y, rows_, taps[0]);
      const Receptive x = ReceptiveOf(k_, "ix", t_.x, columns_, taps[1]);
      const Extents inside = {planes_.size, y.inside.size, x.inside.size, block_};
      const Extents strides = Dense(y.inside.size, x.inside.size);
      const Staged loaded = Stage(k_, "loaded", dtype_, capacity_.image, strides);
      k_.Copy(loaded.view, InGlobal(image, t_.y.input, t_.x.input, y.inside, x.inside), inside);
      const TapAction action = part(taps[0], taps[1]);
      const View input = Converted(k_, loaded, wide, inside).view;

      k_.For("tap", 0, taps[0].size * taps[1].size, 1, [&](const Expr& number) {
        const Expr dy = k_.Let("dy", number / taps[1].size);
        const Expr dx = k_.Let("dx", number % taps[1].size);
        Tap tap{taps[0].begin + dy, taps[1].begin + dx, number};
        tap.rows = OutputsWithin(k_, t_.y, rows_, tap.y, 0, t_.y.input);
        tap.columns = OutputsWithin(k_, t_.x, columns_, tap.x, 0, t_.x.input);
        const Expr top = tap.rows.begin * t_.y.stride + dy * t_.y.dilation - y.padding;
        const Expr left = tap.columns.begin * t_.x.stride + dx * t_.x.dilation - x.padding;
        tap.input = input.Strided(top * strides[1] + left * block_,
                                  {strides[0], strides[1] * t_.y.stride, t_.x.stride * block_, 1});
        action(tap);
      });
    });
  }

  // Adds 1 to one plane of `counts` wherever the tap lies in the image, or in it and its pads.
  void Count(const Staged& counts, const Tap& tap, bool with_pads) const {
    const auto within_pads = [&](const Axis& axis, const Span& outputs, const Expr& position) {
      return OutputsWithin(k_, axis, outputs, position, 0 - axis.pad_before,
                           axis.input + axis.pad_after);
    };
    const Span rows = with_pads ? within_pads(t_.y, rows_, tap.y) : tap.rows;
    const Span columns = with_pads ? within_pads(t_.x, columns_, tap.x) : tap.columns;
    const View part = Under(counts, rows, columns);
    k_.Compute(ScalarOp::kAdd, {part, part, tile::Literal(1.0)},
               {1, rows.size, columns.size, block_});
  }

  void Store(const View& image, const Staged& result) const {
    k_.Copy(InGlobal(image, t_.y.output, t_.x.output, rows_, columns_),
            Converted(k_, result, dtype_, extents()).view, extents());
  }

 private:
  Extents Dense(const Expr& height, const Expr& width) const {
    return {height * width * block_, width * block_, block_, 1};
  }

  View InGlobal(const View& image, const Expr& height, const Expr& width, const Span& rows,
                const Span& columns) const {
    return image.Strided(((first_plane_ * height + rows.begin) * width + columns.begin) * block_,
                         Dense(height, width));
  }

  Builder& k_;
  const tiling::WindowTiling<Expr>& t_;
  DType dtype_;
  int64_t block_;
  tiling::WindowCapacity capacity_;
  Span planes_, rows_, columns_;
  Expr first_plane_;  // Counted over all images.
};

void ForEachWindowTile(Builder& k, const tiling::WindowTiling<Expr>& t, DType dtype,
                       tiling::WindowCapacity capacity,
                       absl::FunctionRef<void(const WindowTile&)> body) {
  const std::vector<GridAxis> grid = {
      {"image", t.images},
      {"plane", Steps(t.channels, ir::BlockElements(dtype)), t.tile_planes},
      {"oy", t.y.output, t.y.tile},
      {"ox", t.x.output, t.x.tile}};
  ForEachOwnTile(k, grid,
                 [&](const std::vector<Span>& at) { body(WindowTile(k, t, dtype, capacity, at)); });
}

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

absl::StatusOr<tile::Program> GeneratePool(const ir::OpSchema& /*op*/,
                                           const tiling::Context& context, int64_t /*key*/) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::PoolAttributes>(context.call.attributes));
  const DType dtype = context.input(0).dtype;
  const bool mean = settings.kind != ir::ops::Pooling::kMax;
  const DType wide = mean ? DType::kF32 : dtype;
  const ScalarOp fold = mean ? ScalarOp::kAdd : ScalarOp::kMax;

  Builder k("pool", tile::CoreKind::kVector);
  const auto t = DeclareFields<tiling::WindowTiling>(k);
  const View x = k.In("x", dtype);
  const View y = k.Out("y", dtype);
  const tiling::WindowCapacity capacity = tiling::WindowCapacityOf(dtype, context.chip);
  ForEachWindowTile(k, t, dtype, capacity, [&](const WindowTile& tile) {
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

absl::StatusOr<tile::Program> GenerateDepthwise(const ir::OpSchema& /*op*/,
                                                const tiling::Context& context, int64_t /*key*/) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::ConvAttributes>(context.call.attributes));
  const DType dtype = context.input(0).dtype;
  const int64_t block = ir::BlockElements(dtype);

  Builder k("depthwise", tile::CoreKind::kVector);
  const auto t = DeclareFields<tiling::WindowTiling>(k);
  const View x = k.In("x", dtype);
  const View w = k.In("w", dtype);
  const std::optional<View> b =
      context.has_input(2) ? std::optional(k.In("b", DType::kF32)) : std::nullopt;
  const View y = k.Out("y", dtype);
  const tiling::WindowCapacity capacity = tiling::WindowCapacityOf(dtype, context.chip);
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

}  // namespace kiln::lowering
