#include "kernels/parts/kernel_parts.h"

#include <limits>

#include "ir/formula_text.h"

namespace kiln::kernels {

using tile::Expr;

Expr CountTiles(const std::vector<GridAxis>& grid) {
  Expr count = 1;
  for (const GridAxis& axis : grid) count = count * Steps(axis.extent, axis.tile);
  return count;
}

std::vector<Span> Locate(tile::Builder& k, Expr index, const std::vector<GridAxis>& grid) {
  std::vector<Span> spans(grid.size());
  for (size_t i = grid.size(); i-- > 0;) {
    const GridAxis& axis = grid[i];
    const Expr count = Steps(axis.extent, axis.tile);
    Span& span = spans[i];
    span.begin = k.Let(axis.name, (i == 0 ? index : index % count) * axis.tile);
    span.size = axis.tile.constant() == 1
                    ? 1
                    : k.Let(axis.name + "_size", Min(axis.tile, axis.extent - span.begin));
    if (i > 0) index = k.Let("rest", index / count);
  }
  return spans;
}

void ForEachOwnTile(tile::Builder& k, const std::vector<GridAxis>& grid,
                    absl::FunctionRef<void(const std::vector<Span>&)> body) {
  k.For("index", Expr::Block(), CountTiles(grid), Expr::Blocks(),
        [&](const Expr& index) { body(Locate(k, index, grid)); });
}

Staged Stage(tile::Builder& k, std::string name, ir::DType dtype, int64_t capacity,
             tile::Extents strides) {
  const tile::View tile = k.NewTile(std::move(name), tile::Memory::kUB, dtype, {capacity});
  return {tile.Strided(0, std::move(strides)), dtype, capacity};
}

Staged Converted(tile::Builder& k, const Staged& source, ir::DType dtype,
                 const tile::Extents& extents) {
  if (source.dtype == dtype) return source;
  Staged result =
      Stage(k, absl::StrCat("as_", NameOf(dtype)), dtype, source.capacity, *source.view.strides);
  k.Compute(ir::ScalarOp::kCast, {result.view, source.view}, extents);
  return result;
}

tile::View CountUp(tile::Builder& k, int64_t capacity, const Expr& length) {
  constexpr int64_t kPerBlock = tile::kOnChipAlignment / sizeof(int32_t);
  tile::View numbers = Stage(k, "numbers", ir::DType::kI32, capacity, {1}).view;
  k.Fill(numbers, int64_t{0}, {kPerBlock});
  for (int64_t done = 1; done < capacity; done *= 2) {
    tile::Operation add{tile::Opcode::kCompute, ir::ScalarOp::kAdd};
    if (done < kPerBlock) add.parameters[tile::Parameter::kUnaligned] = 1;
    k.Emit(add, {numbers.Strided(done, {1}), numbers, tile::Literal(done)},
           {Max(Min(done, length - done), 0)});
  }
  return numbers;
}

Staged ApplyFormula(tile::Builder& k, absl::string_view formula, const std::vector<Staged>& inputs,
                    const Expr& length) {
  std::vector<ir::DType> types;
  types.reserve(inputs.size());
  for (const Staged& input : inputs) types.push_back(input.dtype);
  ir::Scanner scanner(formula);
  const ir::Formula parsed = ir::ParseFormula(scanner, {types, {}}).value();
  std::vector<Staged> values;
  for (const ir::Term& term : parsed.terms) {
    if (term.kind != ir::Term::Kind::kApply) {
      values.push_back(term.kind == ir::Term::Kind::kInput
                           ? inputs[term.input]
                           : Staged{tile::Literal(term.literal), term.type, 0});
      continue;
    }
    values.push_back(Stage(k, "step", term.type, inputs[0].capacity, {1}));
    std::vector<tile::View> operands = {values.back().view};
    for (int i = 0; i < term.arity(); ++i) operands.push_back(values[term.operands[i]].view);
    k.Compute(term.op, operands, {length});
  }
  return values.back();
}

ir::Scalar IdentityOf(ir::ScalarOp op) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();  // Integers saturate.
  if (op == ir::ScalarOp::kMax) return -kInfinity;
  if (op == ir::ScalarOp::kMin) return kInfinity;
  return int64_t{op == ir::ScalarOp::kMul ? 1 : 0};
}

}  // namespace kiln::kernels
