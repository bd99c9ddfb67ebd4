// The kernels that walk strided tensors: elementwise ops and copies.
#include <algorithm>

#include "ir/ops/core_ops.h"
#include "ir/tiling/copy_tiling.h"
#include "ir/tiling/elementwise_tiling.h"
#include "lowering/kernels/generators.h"
#include "lowering/kernels/kernel_parts.h"

namespace kiln::lowering {
namespace {

using tile::Builder;
using tile::Expr;
using tile::Extents;
using tile::View;
using tiling::kOuterAxes;
using tiling::kWalkAxes;

// One tile of a walk that uses its last `rank` axes.
class WalkTile {
 public:
  WalkTile(Builder& k, const tiling::WalkTiles<Expr>& walk, int rank, const Expr& index)
      : rank_(std::min(rank, tile::kMaxExtents)) {
    std::vector<GridAxis> grid;
    for (int axis = kWalkAxes - rank; axis < kWalkAxes; ++axis) {
      grid.push_back({absl::StrCat("at", axis), walk.extents[axis],
                      axis < kOuterAxes ? Expr(1) : walk.tile[axis - kOuterAxes]});
    }
    spans_ = Locate(k, index, grid);
  }

  Extents extents() const {
    Extents sizes;
    for (auto span = spans_.end() - rank_; span != spans_.end(); ++span)
      sizes.push_back(span->size);
    return sizes;
  }

  View InGlobal(const View& tensor, const tiling::WalkView<Expr>& view) const {
    Expr offset = view.offset;
    for (size_t i = 0; i < spans_.size(); ++i) {
      offset = offset + spans_[i].begin * view.strides[kWalkAxes - spans_.size() + i];
    }
    return tensor.Strided(offset, {view.strides.end() - rank_, view.strides.end()});
  }

  Extents StagedStrides(const tiling::WalkView<Expr>& view) const {
    return {view.staged.end() - rank_, view.staged.end()};
  }

 private:
  int rank_;  // Of the tile.
  std::vector<Span> spans_;
};

// Reads record number `index` of the table that follows the program's one tiling field.
tiling::PieceTiling<Expr> ReadPiece(Builder& k, const Expr& index, int rank) {
  const auto words = static_cast<int64_t>(tiling::Pack(tiling::PieceTiling<int64_t>{}).size());
  const Expr first = k.Let("record", index * words + 1);
  tiling::PieceTiling<Expr> piece;
  int64_t word = 0;
  tiling::ForEachWord(
      piece, "", [&](const std::string&, Expr& value) { value = Expr::Tiling(first + word++); });
  // Only the words in use get a name.
  const auto name_last = [&](absl::string_view name, std::span<Expr> values) {
    for (Expr& value : values.last(std::min<size_t>(rank, values.size())))
      value = k.Let(name, value);
  };
  name_last("extent", piece.walk.extents);
  name_last("tile", piece.walk.tile);
  name_last("source_stride", piece.source.strides);
  name_last("target_stride", piece.target.strides);
  return piece;
}

}  // namespace

absl::StatusOr<tile::Program> GenerateElementwise(const ir::OpSchema& /*op*/,
                                                  const tiling::Context& context, int64_t key) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::ElementwiseAttributes>(context.call.attributes));
  const std::vector<ir::Term>& terms = settings.formula.terms;
  const int64_t capacity = tiling::ElementwiseCapacity(settings.formula, context.chip);

  Builder k("elementwise", tile::CoreKind::kVector);
  const auto walk = DeclareFields<tiling::WalkTiles>(k);
  const auto target = DeclareFields<tiling::WalkView>(k, "y");
  std::vector<tiling::WalkView<Expr>> sources;
  std::vector<View> inputs;
  for (size_t i = 0; i < context.call.inputs.size(); ++i) {
    sources.push_back(DeclareFields<tiling::WalkView>(k, absl::StrCat("x", i)));
    inputs.push_back(k.In(absl::StrCat("x", i), context.input(i).dtype));
  }
  const View output = k.Out("y", context.output().dtype);

  k.For("index", Expr::Block(), walk.tiles, Expr::Blocks(), [&](const Expr& index) {
    const WalkTile tile(k, walk, static_cast<int>(key), index);
    const Extents extents = tile.extents();
    const auto new_tile = [&](ir::DType dtype, const tiling::WalkView<Expr>& layout) {
      return Stage(k, "t", dtype, capacity, tile.StagedStrides(layout)).view;
    };
    std::vector<View> values(terms.size());
    // Gives a term that is a literal or a broadcast input a whole tile.
    const auto spread = [&](size_t term) {
      View whole = new_tile(terms[term].type, target);
      const bool literal = terms[term].kind == ir::Term::Kind::kLiteral;
      k.Emit({literal ? tile::Opcode::kFill : tile::Opcode::kCopy}, {whole, values[term]}, extents);
      return whole;
    };
    for (size_t i = 0; i < terms.size(); ++i) {
      const ir::Term& term = terms[i];
      if (term.kind == ir::Term::Kind::kLiteral) values[i] = tile::Literal(term.literal);
      if (term.kind != ir::Term::Kind::kInput) continue;
      values[i] = new_tile(term.type, sources[term.input]);
      k.Copy(values[i], tile.InGlobal(inputs[term.input], sources[term.input]), extents);
    }
    for (size_t i = 0; i < terms.size(); ++i) {
      const ir::Term& term = terms[i];
      if (term.kind != ir::Term::Kind::kApply) continue;
      std::vector<View> operands = {new_tile(term.type, target)};
      for (int j = 0; j < term.arity(); ++j) operands.push_back(values[term.operands[j]]);
      if (std::none_of(operands.begin() + 1, operands.end(),
                       [](const View& view) { return view.strides.has_value(); })) {
        operands.back() = spread(term.operands[term.arity() - 1]);
      }
      k.Compute(term.op, operands, extents);
      values[i] = operands[0];
    }
    const bool computed = terms.back().kind == ir::Term::Kind::kApply;
    const View result = computed ? values.back() : spread(terms.size() - 1);
    k.Copy(tile.InGlobal(output, target), result, extents);
  });
  return std::move(k).Finish();
}

absl::StatusOr<tile::Program> GenerateCopy(const ir::OpSchema& op, const tiling::Context& context,
                                           int64_t key) {
  const tiling::CopyVariant variant = tiling::CopyVariant::FromKey(key);
  const ir::DType dtype = context.output().dtype;
  const int64_t capacity = tiling::CopyCapacity(dtype, context.chip);
  const bool writes_zeros =
      variant.rearranges &&
      (&op == &ir::ops::kRelayout || (&op == &ir::ops::kPad && !context.has_input(2)));

  Builder k("copy", tile::CoreKind::kVector);
  const Expr pieces = k.Field("pieces");
  std::vector<View> inputs;
  for (size_t i = 0; i < context.call.inputs.size(); ++i) {
    if (context.has_input(i) && !op.IsHostInput(i)) inputs.push_back(k.In("x", dtype));
  }
  const View output = k.Out("y", dtype);

  k.For("piece", 0, pieces, 1, [&](const Expr& number) {
    const tiling::PieceTiling<Expr> piece = ReadPiece(k, number, variant.rank);
    const Expr first = (Expr::Block() + Expr::Blocks() - piece.first_block) % Expr::Blocks();
    k.For("index", first, piece.walk.tiles, Expr::Blocks(), [&](const Expr& index) {
      const WalkTile tile(k, piece.walk, variant.rank, index);
      const Extents extents = tile.extents();
      View staged = Stage(k, "loaded", dtype, capacity, tile.StagedStrides(piece.source)).view;
      for (size_t i = 0; i < inputs.size(); ++i) {
        const auto load = [&] { k.Copy(staged, tile.InGlobal(inputs[i], piece.source), extents); };
        if (inputs.size() == 1 && !writes_zeros) {
          load();
        } else {
          k.If(Equal(piece.input, static_cast<int64_t>(i)), load);
        }
      }
      if (variant.rearranges) {
        const View arranged =
            Stage(k, "arranged", dtype, capacity, tile.StagedStrides(piece.target)).view;
        const auto arrange = [&] { k.Copy(arranged, staged, extents); };
        if (writes_zeros) {
          k.If(Less(tiling::Piece::kZeros, piece.input), arrange);
          k.If(Equal(tiling::Piece::kZeros, piece.input),
               [&] { k.Fill(arranged, int64_t{0}, extents); });
        } else {
          arrange();
        }
        staged = arranged;
      }
      k.Copy(tile.InGlobal(output, piece.target), staged, extents);
    });
  });
  return std::move(k).Finish();
}

}  // namespace kiln::lowering
