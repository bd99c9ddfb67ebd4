// Some rows of a tile of a product, as they lie in UB on their way out of the cube. An image's
// strip has the image's own blocks of channels, so that each block is one long run in global
// memory.
#ifndef KILN_KERNELS_CUBE_STRIP_H_
#define KILN_KERNELS_CUBE_STRIP_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/parts/kernel_parts.h"

namespace kiln::kernels {

struct Strip {
  static Strip RowMajor(const Span& rows, const tile::Expr& columns, const tile::Expr& pitch) {
    return {rows, 0, {rows.size, columns}, {pitch, 1}, {0, 1}};
  }
  static Strip Blocked(const Span& rows, const tile::Expr& blocks, int64_t block) {
    return {rows, block, {blocks, rows.size, block}, {rows.size * block, block, 1}, {block, 0, 1}};
  }

  // Computes on operands that are strips, numbers, or rows with the strides `along`.
  void Compute(tile::Builder& k, ir::ScalarOp op, std::vector<tile::View> operands) const {
    const auto is_row = [&](const tile::View& view) { return view.strides == along; };
    if (block == 0 || std::ranges::any_of(operands, is_row))
      return k.Compute(op, operands, extents);
    for (tile::View& view : operands) {
      if (view.strides) view = view.Strided(0, {1});
    }
    k.Compute(op, operands, {extents[0] * strides[0]});
  }

  Span rows;      // Within the tile.
  int64_t block;  // A block has this many channels, or 0 if the strip is row-major.
  tile::Extents extents;
  tile::Extents strides;
  tile::Extents along;  // The strides of one value for each column.
};

}  // namespace kiln::kernels

#endif  // KILN_KERNELS_CUBE_STRIP_H_
