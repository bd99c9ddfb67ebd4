#include "lowering/graph/value_needs.h"

#include <cmath>

#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "ir/ops/search_ops.h"
#include "lowering/graph/magnitudes.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::Node;
using ir::ScalarOp;
using ir::Term;

// A smaller gain leaves the steps between f16's subnormals far below those of numbers near 1.
constexpr double kLargeGain = 0x1p10;

// Whether the term's value is about the same for a tiny operand as for 0.
bool IgnoresUnderflow(const Term& term, const std::vector<Term>& terms) {
  constexpr double kSizeable = 0x1p-4;
  const auto is_sizeable = [&](int index) {
    return terms[index].kind == Term::Kind::kLiteral &&
           terms[index].literal_as_double() >= kSizeable;
  };
  return term.Applies(ScalarOp::kExp) || term.Applies(ScalarOp::kSigmoid) ||
         (term.Applies(ScalarOp::kAdd) &&
          (is_sizeable(term.operands[0]) || is_sizeable(term.operands[1])));
}

bool IsLargeConstant(const ir::Value& value) {
  return value.constant && IsFloat(value.type.dtype) && IsCoreType(value.type.dtype) &&
         MagnitudesOf(*value.constant).largest > kLargeGain;
}

// Whether the term may scale its operand `i` up by a large constant.
bool Amplifies(const ir::Graph& graph, const Node& node, const std::vector<Term>& terms,
               const Term& term, int i) {
  const bool divides = term.op == ScalarOp::kDiv && i == 0;
  if (!divides && !((term.op == ScalarOp::kMul || term.op == ScalarOp::kMulAdd) && i < 2))
    return false;
  const Term& other = terms[term.operands[1 - i]];
  if (other.kind == Term::Kind::kLiteral) {
    const double magnitude = std::abs(other.literal_as_double());
    return divides ? magnitude * kLargeGain < 1 : magnitude > kLargeGain;
  }
  if (other.kind != Term::Kind::kInput) return false;
  const ir::Value& value = graph[node.inputs[other.input]];
  return divides ? value.constant.has_value() : IsLargeConstant(value);
}

std::vector<Needs> NeedsOfFormula(const ir::Graph& graph, const Node& node) {
  const std::vector<Term> terms = TermsOf(node);
  std::vector<Needs> of_terms(terms.size());
  std::vector<Needs> of_inputs(node.inputs.size());
  for (size_t index = terms.size(); index-- > 0;) {
    const Term& term = terms[index];
    if (!IsFloat(term.type)) continue;
    Needs passed = of_terms[index];
    if (term.kind == Term::Kind::kInput) of_inputs[term.input].Add(passed);
    if (IgnoresUnderflow(term, terms)) passed.divisor = passed.logarithm = passed.amplified = false;
    for (int i = 0; i < term.arity(); ++i) {
      Needs& operand = of_terms[term.operands[i]];
      operand.Add(passed);
      operand.Add({.angle = term.op == ScalarOp::kSin || term.op == ScalarOp::kCos,
                   .divisor = (term.op == ScalarOp::kDiv && i == 1) ||
                              (term.op == ScalarOp::kPow && i == 0),
                   .logarithm = term.op == ScalarOp::kLog,
                   .amplified = Amplifies(graph, node, terms, term, i),
                   .maskable = term.op == ScalarOp::kExp || term.op == ScalarOp::kSigmoid});
    }
  }
  return of_inputs;
}

// A number, or one for each channel, beside integer codes or their sums is a scale. The product of
// two scales is often too small for 16 bits.
bool ScalesCodes(const ir::Graph& graph, const Node& node, size_t input) {
  if (node.op != &ops::kElementwise) return false;
  const auto is_codes = [&](ir::ValueId id) {
    const ir::DType type = graph[id].type.dtype;
    return IsInteger(type) && SizeOf(type) <= 4;
  };
  const ir::TensorType& type = graph[node.inputs[input]].type;
  return IsFloat(type.dtype) && type.ranked && std::ranges::any_of(node.inputs, is_codes) &&
         std::ranges::count(type.shape, 1) + 1 >= type.rank();
}

bool FindsExtremes(const Node& node) {
  if (node.op == &ops::kPool)
    return SettingsOf<ops::PoolAttributes>(node).kind == ops::Pooling::kMax;
  if (node.op != &ops::kReduce) return node.op == &ops::kTopK;
  const ops::Reduction kind = SettingsOf<ops::ReduceAttributes>(node).kind;
  return kind == ops::Reduction::kMax || kind == ops::Reduction::kMin;
}

bool AmplifiesItsData(const ir::Graph& graph, const Node& node) {
  if (node.op == &ops::kNorm)
    return std::sqrt(SettingsOf<ops::NormAttributes>(node).epsilon) * kLargeGain * 16 < 1;
  return IsCubeOp(node) && IsLargeConstant(graph[node.inputs[1]]);
}

}  // namespace

void Needs::Add(const Needs& other) {
  exact |= other.exact;
  angle |= other.angle;
  divisor |= other.divisor;
  logarithm |= other.logarithm;
  amplified |= other.amplified;
  logits |= other.logits;
  maskable |= other.maskable;
}

std::vector<Needs> NeedsOf(const ir::Graph& graph, const Node& node) {
  std::vector<Needs> needs = NeedsOfFormula(graph, node);
  for (size_t i = 0; i < needs.size(); ++i) {
    needs[i].exact = node.op->IsHostInput(i) || (node.op == &ops::kGather && i == 1) ||
                     StaysWide(node, i) || ScalesCodes(graph, node, i);
  }
  if (!needs.empty()) {
    const bool is_softmax = node.op == &ops::kSoftmax;
    needs[0].Add({.amplified = AmplifiesItsData(graph, node),
                  .logits = is_softmax,
                  .maskable = is_softmax || FindsExtremes(node)});
  }
  return needs;
}

std::vector<Term> TermsOf(const Node& node) {
  if (node.op != &ops::kElementwise) return {};
  return SettingsOf<ops::ElementwiseAttributes>(node).formula.terms;
}

bool IsCubeOp(const Node& node) {
  return node.op->traits.multiplies && OptionalInput(node, 0) != ir::ValueId::kAbsent &&
         OptionalInput(node, 1) != ir::ValueId::kAbsent;
}

bool StaysWide(const Node& node, size_t input) { return node.op->traits.IsWideInput(input); }

}  // namespace kiln::lowering
