#include "kernels/parts/formula_cost.h"

#include <algorithm>

#include "ir/tile/cost.h"
#include "ir/tile/isa.h"
#include "ir/tile/recipe.h"

namespace kiln::kernels {
namespace {

tile::Signature SignatureOf(const ir::Formula& formula, const ir::Term& term) {
  std::vector<ir::DType> types = {term.type};
  for (int i = 0; i < term.arity(); ++i) types.push_back(formula.terms[term.operands[i]].type);
  return tile::ComputeSignature(term.op, types);
}

}  // namespace

// For one core alone, whose three pipes overlap only in part.
double CyclesPerElement(const ir::Formula& formula, const std::vector<bool>& whole,
                        const tile::Chip& chip) {
  double cycles =
      static_cast<double>(ir::SizeOf(formula.terms.back().type)) / chip.global_write_rate;
  for (size_t i = 0; const ir::Term& term : formula.terms) {
    if (!whole[i++]) continue;
    const auto bytes = static_cast<double>(ir::SizeOf(term.type));
    if (term.kind == ir::Term::Kind::kInput) cycles += bytes / chip.global_read_rate;
    if (term.arity() > 0) cycles += tile::CyclesPerElement(chip, SignatureOf(formula, term));
  }
  return cycles;
}

int64_t BytesPerElement(const ir::Formula& formula, const std::vector<bool>& whole,
                        const tile::Chip& chip) {
  const std::vector<ir::Term>& terms = formula.terms;
  std::vector<size_t> last_use(terms.size());
  for (size_t i = 0; i < terms.size(); ++i) {
    for (int j = 0; j < terms[i].arity(); ++j) last_use[terms[i].operands[j]] = i;
  }
  int64_t buffered = 2 * ir::SizeOf(terms.back().type);
  int64_t widest = 0;
  int64_t most_alive = 0;
  for (size_t i = 0; i < terms.size(); ++i) {
    if (!whole[i]) continue;
    if (terms[i].kind == ir::Term::Kind::kInput) buffered += 2 * ir::SizeOf(terms[i].type);
    widest = std::max(widest, ir::SizeOf(terms[i].type));
    const int64_t recipe = terms[i].arity() > 0 && IsDescribed(chip)
                               ? RecipeOf(SignatureOf(formula, terms[i])).BytesPerElement()
                               : 0;
    int64_t alive = recipe;
    for (size_t j = 0; j <= i && j + 1 < terms.size(); ++j) {
      if (whole[j] && terms[j].kind == ir::Term::Kind::kApply && last_use[j] >= i) {
        alive += ir::SizeOf(terms[j].type);
      }
    }
    most_alive = std::max(most_alive, alive);
  }
  // One spare tile leaves room for gaps between temporaries of different widths.
  return buffered + most_alive + widest;
}

}  // namespace kiln::kernels
