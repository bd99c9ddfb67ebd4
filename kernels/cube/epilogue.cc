#include "kernels/cube/epilogue.h"

#include <algorithm>
#include <utility>

#include "base/arithmetic.h"
#include "ir/tile/isa.h"
#include "kernels/cube/cost.h"
#include "kernels/parts/formula_cost.h"
#include "kernels/parts/kernel_parts.h"

namespace kiln::kernels {

using ir::Term;
using tile::Expr;
using tile::View;

Epilogue::Epilogue(tile::Builder& k, const Context& context, ir::Formula formula, int64_t columns)
    : k_(k),
      context_(context),
      formula_(std::move(formula)),
      whole_(WholeTerms(context, formula_)),
      columns_(columns),
      inputs_(context.call.inputs.size()) {
  for (size_t i = ir::ops::kFirstEpilogueInput; i < inputs_.size(); ++i)
    inputs_[i] = k.In("operand", context.input(i).dtype);
  // A row that is loaded has two buffers and a padded copy. One more is for temporaries.
  constexpr int64_t kCopiesOfRow = 4;
  int64_t room = RoomForTiles(context.chip, tile::Memory::kUB) -
                 (context.chip.fixpipe ? 0 : kCopiesOfRow * columns * 4);
  for (size_t i = 0; i < whole_.size(); ++i) {
    const Term& term = formula_.terms[i];
    if (!whole_[i] && term.kind != Term::Kind::kLiteral)
      room -= kCopiesOfRow * columns * ir::SizeOf(term.type);
  }
  strip_elements_ =
      std::max(RoundDown(room / BytesPerElement(formula_, whole_, context.chip), columns), columns);
}

View Epilogue::Apply(const Term& term, const Terms& terms, int64_t capacity,
                     const Strip& strip) const {
  std::vector<View> operands = {Stage(k_, "term", term.type, capacity, strip.strides).view};
  for (int i = 0; i < term.arity(); ++i) operands.push_back(terms[term.operands[i]]);
  // An instruction needs a source that is no number.
  if (std::none_of(operands.begin() + 1, operands.end(),
                   [](const View& view) { return view.strides.has_value(); })) {
    const Term& last = formula_.terms[term.operands[term.arity() - 1]];
    operands.back() = Stage(k_, "number", last.type, capacity, strip.strides).view;
    k_.Fill(operands.back(), last.literal, strip.extents);
  }
  strip.Compute(k_, term.op, operands);
  return operands[0];
}

Epilogue::Terms Epilogue::ComputeRows(const Expr& first, const Expr& n, const Expr& stored) const {
  const tile::Extents along = {0, 1};
  Terms terms(formula_.terms.size());
  for (size_t i = 0; i < terms.size(); ++i) {
    const Term& term = formula_.terms[i];
    if (term.kind == Term::Kind::kLiteral) terms[i] = tile::Literal(term.literal);
    if (whole_[i] || term.kind == Term::Kind::kLiteral) continue;
    if (term.kind == Term::Kind::kApply) {
      terms[i] = Apply(term, terms, columns_, Strip::RowMajor({0, 1}, stored, 0));
      continue;
    }
    const bool single = context_.input(term.input).rank() == 0;
    const View loaded = Stage(k_, "loaded", term.type, columns_, {1}).view;
    k_.Copy(loaded, inputs_[term.input].Strided(single ? 0 : first, {1}), {single ? 1 : n});
    terms[i] = loaded.Strided(0, along);
    if (!single && n == stored) continue;
    // A load leaves junk behind its last element, so the padding needs a tile of its own.
    const View row = Stage(k_, "row", term.type, columns_, {1}).view;
    if (!single) k_.Fill(row, int64_t{0}, {stored});
    k_.Copy(row, loaded.Strided(0, {single ? 0 : 1}), {single ? stored : n});
    terms[i] = row.Strided(0, along);
  }
  return terms;
}

void Epilogue::LoadStrips(Terms& terms, const Strip& strip, StripLoader load) const {
  for (size_t i = 0; i < terms.size(); ++i) {
    const Term& term = formula_.terms[i];
    if (!whole_[i] || term.kind != Term::Kind::kInput || term.input == ir::ops::kSumsInput)
      continue;
    terms[i] = Stage(k_, "strip_operand", term.type, strip_elements_, strip.strides).view;
    load(terms[i], inputs_[term.input], term.type);
  }
}

View Epilogue::Finish(Terms terms, const View& sums, const Strip& strip) const {
  for (size_t i = 0; i < terms.size(); ++i) {
    const Term& term = formula_.terms[i];
    if (term.kind == Term::Kind::kInput && term.input == ir::ops::kSumsInput) terms[i] = sums;
    if (!whole_[i] && terms[i].strides) terms[i] = terms[i].Strided(0, strip.along);
    if (whole_[i] && term.kind == Term::Kind::kApply)
      terms[i] = Apply(term, terms, strip_elements_, strip);
  }
  return terms.back();
}

}  // namespace kiln::kernels
