// The steps of the kernels that slide a window on the vector cores. For each tap of the window, one
// instruction updates all the outputs whose tap lies inside the image.
#ifndef KILN_KERNELS_WINDOW_WINDOW_TILE_H_
#define KILN_KERNELS_WINDOW_WINDOW_TILE_H_

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/storage.h"
#include "kernels/parts/kernel_parts.h"
#include "kernels/window/sliding.h"
#include "kernels/window/tiling.h"

namespace kiln::kernels {

// The outputs of a tile, counted from its first, whose position `tap` lies within [low, high).
inline Span OutputsWithin(tile::Builder& k, const SlidingAxis<tile::Expr>& axis,
                          const Span& outputs, const tile::Expr& tap, const tile::Expr& low,
                          const tile::Expr& high) {
  const tile::Expr first =
      k.Let("first", outputs.begin * axis.stride + tap * axis.dilation - axis.pad_before);
  const tile::Expr begin = k.Let("skip", Steps(Max(low - first, 0), axis.stride));
  const tile::Expr end = Min(Steps(Max(high - first, 0), axis.stride), outputs.size);
  return {begin, k.Let("count", Max(end - begin, 0))};
}

// One tile of the output: some planes of one image, and a rectangle in each.
class WindowTile {
 public:
  struct Tap {
    tile::Expr y, x;     // In the kernel.
    tile::Expr number;   // Within the part of the kernel.
    Span rows, columns;  // The outputs that it concerns.
    tile::View input;    // What they read.
  };

  WindowTile(tile::Builder& k, const WindowTiling<tile::Expr>& t, ir::DType dtype,
             WindowCapacity capacity, const std::vector<Span>& at)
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
  tile::Extents extents() const { return {planes_.size, rows_.size, columns_.size, block_}; }
  tile::Extents extents(const Tap& tap) const {
    return {planes_.size, tap.rows.size, tap.columns.size, block_};
  }

  Staged NewOutput(std::string name, ir::DType dtype) const {
    return Stage(k_, std::move(name), dtype, capacity_.image, Dense(rows_.size, columns_.size));
  }

  tile::View Under(const Staged& output, const Span& rows, const Span& columns) const {
    return output.view.Strided((rows.begin * columns_.size + columns.begin) * block_,
                               *output.view.strides);
  }

  // Calls `part` for each part of the kernel, which gives what to do for each tap of that part.
  using TapAction = std::function<void(const Tap&)>;
  void ForEachTap(const tile::View& image, ir::DType wide,
                  absl::FunctionRef<TapAction(const Span&, const Span&)> part) const {
    const std::vector<GridAxis> grid = {{"ky", t_.y.kernel, t_.y.part},
                                        {"kx", t_.x.kernel, t_.x.part}};
    k_.For("part", 0, CountTiles(grid), 1, [&](const tile::Expr& index) {
      const std::vector<Span> taps = Locate(k_, index, grid);
      const Receptive y = ReceptiveOf(k_, "iy", t_.y, rows_, taps[0]);
      const Receptive x = ReceptiveOf(k_, "ix", t_.x, columns_, taps[1]);
      const tile::Extents inside = {planes_.size, y.inside.size, x.inside.size, block_};
      const tile::Extents strides = Dense(y.inside.size, x.inside.size);
      const Staged loaded = Stage(k_, "loaded", dtype_, capacity_.image, strides);
      k_.Copy(loaded.view, InGlobal(image, t_.y.input, t_.x.input, y.inside, x.inside), inside);
      const TapAction action = part(taps[0], taps[1]);
      const tile::View input = Converted(k_, loaded, wide, inside).view;

      k_.For("tap", 0, taps[0].size * taps[1].size, 1, [&](const tile::Expr& number) {
        const tile::Expr dy = k_.Let("dy", number / taps[1].size);
        const tile::Expr dx = k_.Let("dx", number % taps[1].size);
        Tap tap{taps[0].begin + dy, taps[1].begin + dx, number};
        tap.rows = OutputsWithin(k_, t_.y, rows_, tap.y, 0, t_.y.input);
        tap.columns = OutputsWithin(k_, t_.x, columns_, tap.x, 0, t_.x.input);
        const tile::Expr top = tap.rows.begin * t_.y.stride + dy * t_.y.dilation - y.padding;
        const tile::Expr left = tap.columns.begin * t_.x.stride + dx * t_.x.dilation - x.padding;
        tap.input = input.Strided(top * strides[1] + left * block_,
                                  {strides[0], strides[1] * t_.y.stride, t_.x.stride * block_, 1});
        action(tap);
      });
    });
  }

  // Folds whole windows with an op that may take a term twice, first down the rows and then along
  // them. Padding holds the op's identity.
  Staged FoldByAxes(const tile::View& image, ir::DType wide, ir::ScalarOp fold) const {
    const Receptive y = ReceptiveOf(k_, "iy", t_.y, rows_, {0, t_.y.kernel});
    const Receptive x = ReceptiveOf(k_, "ix", t_.x, columns_, {0, t_.x.kernel});
    const tile::Expr height = k_.Let("height", t_.y.Reach(rows_.size, t_.y.kernel));
    const tile::Expr row = k_.Let("row", t_.x.Reach(columns_.size, t_.x.kernel) * block_);
    const tile::Expr all = k_.Let("all", planes_.size * height * row);
    const tile::Expr inside = k_.Let("inside", x.inside.size * block_);
    const Staged loaded = Stage(k_, "loaded", dtype_, capacity_.image, {1});
    k_.Fill(loaded.view, IdentityOf(fold), {Less(y.inside.size * inside, height * row) * all});
    tile::View source = InGlobal(image, t_.y.input, t_.x.input, y.inside, x.inside);
    source.strides->erase(source.strides->begin() + 2);
    k_.Copy(loaded.view.Strided(y.padding * row + x.padding * block_, {height * row, row, 1}),
            source, {planes_.size, y.inside.size, inside});

    // Tap i of the source lies i * `step` on from the first.
    const auto fold_taps = [&](const tile::View& target, const tile::View& first,
                               const tile::Expr& taps, const tile::Expr& step,
                               const tile::Extents& extents) {
      const auto tap = [&](const tile::Expr& i) { return first.Strided(i * step, *first.strides); };
      k_.Compute(fold, {target, first, tap(Less(1, taps))}, extents);
      k_.For("tap", 2, taps, 1, [&](const tile::Expr& i) {
        k_.Compute(fold, {target, target, tap(i)}, extents);
      });
    };
    const tile::View down =
        Stage(k_, "down", wide, capacity_.image, {rows_.size * row, row, 1}).view;
    fold_taps(
        down,
        Converted(k_, loaded, wide, {all}).view.Strided(0, {height * row, row * t_.y.stride, 1}),
        t_.y.kernel, row * t_.y.dilation, {planes_.size, rows_.size, row});
    Staged folded = NewOutput("folded", wide);
    fold_taps(folded.view.Strided(0, {columns_.size * block_, block_, 1}),
              down.Strided(0, {row, t_.x.stride * block_, 1}), t_.x.kernel, t_.x.dilation * block_,
              {planes_.size * rows_.size, columns_.size, block_});
    return folded;
  }

  // Adds 1 to one plane of `counts` wherever the tap lies in the image, or in it and its pads.
  void Count(const Staged& counts, const Tap& tap, bool with_pads) const {
    const auto within_pads = [&](const SlidingAxis<tile::Expr>& axis, const Span& outputs,
                                 const tile::Expr& position) {
      return OutputsWithin(k_, axis, outputs, position, 0 - axis.pad_before,
                           axis.input + axis.pad_after);
    };
    const Span rows = with_pads ? within_pads(t_.y, rows_, tap.y) : tap.rows;
    const Span columns = with_pads ? within_pads(t_.x, columns_, tap.x) : tap.columns;
    const tile::View part = Under(counts, rows, columns);
    k_.Compute(ir::ScalarOp::kAdd, {part, part, tile::Literal(1.0)},
               {1, rows.size, columns.size, block_});
  }

  void Store(const tile::View& image, const Staged& result) const {
    k_.Copy(InGlobal(image, t_.y.output, t_.x.output, rows_, columns_),
            Converted(k_, result, dtype_, extents()).view, extents());
  }

 private:
  tile::Extents Dense(const tile::Expr& height, const tile::Expr& width) const {
    return {height * width * block_, width * block_, block_, 1};
  }

  tile::View InGlobal(const tile::View& image, const tile::Expr& height, const tile::Expr& width,
                      const Span& rows, const Span& columns) const {
    return image.Strided(((first_plane_ * height + rows.begin) * width + columns.begin) * block_,
                         Dense(height, width));
  }

  tile::Builder& k_;
  const WindowTiling<tile::Expr>& t_;
  ir::DType dtype_;
  int64_t block_;
  WindowCapacity capacity_;
  Span planes_, rows_, columns_;
  tile::Expr first_plane_;  // Counted over all images.
};

inline void ForEachWindowTile(tile::Builder& k, const WindowTiling<tile::Expr>& t, ir::DType dtype,
                              WindowCapacity capacity,
                              absl::FunctionRef<void(const WindowTile&)> body) {
  const std::vector<GridAxis> grid = {
      {"image", t.images},
      {"plane", Steps(t.channels, ir::BlockElements(dtype)), t.tile_planes},
      {"oy", t.y.output, t.y.tile},
      {"ox", t.x.output, t.x.tile}};
  ForEachOwnTile(k, grid,
                 [&](const std::vector<Span>& at) { body(WindowTile(k, t, dtype, capacity, at)); });
}

}  // namespace kiln::kernels

#endif  // KILN_KERNELS_WINDOW_WINDOW_TILE_H_
