// The steps that most kernels start with.
#ifndef KILN_KERNELS_PARTS_KERNEL_PARTS_H_
#define KILN_KERNELS_PARTS_KERNEL_PARTS_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/tile/builder.h"
#include "ir/tiling/record.h"

namespace kiln::kernels {

// Declares the words of a tiling record as the program's next tiling fields.
template <template <typename> class Record>
Record<tile::Expr> DeclareFields(tile::Builder& k, const std::string& prefix = "") {
  Record<tile::Expr> record;
  tiling::ForEachWord(record, prefix,
                      [&](const std::string& name, tile::Expr& word) { word = k.Field(name); });
  return record;
}

// One axis of a grid of tiles.
struct GridAxis {
  std::string name;
  tile::Expr extent;
  tile::Expr tile = 1;
};

// The part of an axis that one tile covers. The last may be short.
struct Span {
  tile::Expr begin;
  tile::Expr size;
};

tile::Expr CountTiles(const std::vector<GridAxis>& grid);

// Where tile number `index` lies. The last axis varies fastest.
std::vector<Span> Locate(tile::Builder& k, tile::Expr index, const std::vector<GridAxis>& grid);

// A loop in which the blocks take the grid's tiles in turn.
void ForEachOwnTile(tile::Builder& k, const std::vector<GridAxis>& grid,
                    absl::FunctionRef<void(const std::vector<Span>&)> body);

// An array in UB, with one layout for the instructions that use it.
struct Staged {
  tile::View view;
  ir::DType dtype;
  int64_t capacity;
};

Staged Stage(tile::Builder& k, std::string name, ir::DType dtype, int64_t capacity,
             tile::Extents strides);

// `source` itself if it has the type, and otherwise a converted copy in the same layout.
Staged Converted(tile::Builder& k, const Staged& source, ir::DType dtype,
                 const tile::Extents& extents);

// A tile of i32 with 0, 1, 2 and so on in its first `length` elements.
tile::View CountUp(tile::Builder& k, int64_t capacity, const tile::Expr& length);

// Applies a formula to tiles of one axis, with a new tile for each step. `formula` is text, whose
// literals may stand only beside tiles.
Staged ApplyFormula(tile::Builder& k, absl::string_view formula, const std::vector<Staged>& inputs,
                    const tile::Expr& length);

// What a fold with kAdd, kMul, kMax or kMin starts from.
ir::Scalar IdentityOf(ir::ScalarOp op);

}  // namespace kiln::kernels

#endif  // KILN_KERNELS_PARTS_KERNEL_PARTS_H_
