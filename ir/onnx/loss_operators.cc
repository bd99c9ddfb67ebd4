// The losses, which an inference model holds to score a sequence.
#include <array>
#include <cstdint>

#include "ir/onnx/operators.h"

namespace kiln::ir {
namespace {

enum class LossReduction : uint8_t { kNone, kSum, kMean };
constexpr auto EnumNames(LossReduction) { return std::array{"none", "sum", "mean"}; }

ValueId NegativeLikelihood(NodeImporter& n, ValueId logarithms) {
  const ValueId given = n.Cast(n.Input(1), DType::kI64);
  const ValueId counts = n.Elementwise("not(equal($0, ignored))", {given},
                                       {{"ignored", n.Int("ignore_index", INT64_MIN)}});
  const ValueId labels = n.Elementwise("select($1, $0, 0)", {given, counts});
  const ValueId picked = n.Squeeze(
      ImportAs(n, "GatherElements", {logarithms, n.Unsqueeze(labels, {1})}, {{"axis", 1}}), {1});
  const ValueId weights =
      n.InReals("select($1, real($0), 0)",
                {n.HasInput(2) ? n.Gather(n.Input(2), labels) : n.Number(n.real(), 1), counts});
  ValueId loss = n.InReals("select($2, neg(mul(real($0), $1)), 0)", {picked, weights, counts});
  const auto total = [&](ValueId x) {
    return n.Reduce(ops::Reduction::kSum, x, ValueId::kAbsent, false);
  };
  const LossReduction reduction = n.Enum("reduction", LossReduction::kMean);
  if (reduction != LossReduction::kNone) loss = total(loss);
  if (reduction == LossReduction::kMean)
    loss = n.Elementwise("div($0, $1)", {loss, total(weights)});
  return n.Cast(loss, n.TypeOf(logarithms).dtype);
}

ValueId ImportCrossEntropy(NodeImporter& n) {
  const ValueId logarithms = n.Add(ops::kSoftmax, {n.Input(0)}, ops::SoftmaxAttributes{1, true});
  n.SetOutput(1, logarithms);
  return NegativeLikelihood(n, logarithms);
}

}  // namespace

OperatorTable LossOperators() {
  return {{"NegativeLogLikelihoodLoss",
           [](NodeImporter& n) { return NegativeLikelihood(n, n.Input(0)); }},
          {"SoftmaxCrossEntropyLoss", ImportCrossEntropy}};
}

}  // namespace kiln::ir
