// The fused layers that onnxruntime's optimisers write. They are spelled out in the standard
// operators, and Kiln's own passes fuse them again.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ir/onnx/operators.h"
#include "ir/ops/quantization_ops.h"

namespace kiln::ir {
namespace {

ValueId Plus(NodeImporter& n, ValueId x, size_t input) {
  return n.HasInput(input) ? n.Elementwise("add($0, $1)", {x, n.Input(input)}) : x;
}

ValueId FastGelu(NodeImporter& n, ValueId x) {
  return ImportAs(n, "Gelu", {x}, {{"approximate", "tanh"}});
}

ValueId ImportBiasSplitGelu(NodeImporter& n) {
  const Values halves = ImportAs(n, "Split", {Plus(n, n.Input(0), 1)}, {{"axis", -1}}, 2);
  return ImportAs(n, "GeGLU", {halves[1], halves[0]});
}

// Each parameter is an attribute of the standard operator.
ValueId Activate(NodeImporter& n, ValueId x, const std::vector<double>& parameters) {
  constexpr std::array kKnown = {"Clip",      "Elu",      "HardSigmoid", "HardSwish",
                                 "LeakyRelu", "Relu",     "Selu",        "Sigmoid",
                                 "Softplus",  "Softsign", "Tanh",        "ThresholdedRelu"};
  const std::string type = n.Find<std::string>("activation").value_or("");
  if (type.empty()) return x;
  if (std::ranges::count(kKnown, type) == 0)
    return n.Fail(Unsupported("the activation \"", type, "\" is not supported"));
  OnnxAttributes attributes;
  const std::array names = type == "Clip" ? std::array{"min", "max"} : std::array{"alpha", "beta"};
  for (size_t i = 0; i < std::min(parameters.size(), names.size()); ++i)
    attributes[names[i]] = parameters[i];
  for (const std::string name : {"alpha", "beta", "gamma"}) {
    if (const auto value = n.Find<double>("activation_" + name)) attributes[name] = *value;
  }
  return ImportAs(n, type, {x}, attributes);
}

ValueId ImportFusedConv(NodeImporter& n) {
  const ValueId y =
      ImportAs(n, "Conv", {n.Input(0), n.Input(1), n.OptionalInput(2)}, n.node().attributes);
  return Activate(n, Plus(n, y, 3),
                  n.Find<std::vector<double>>("activation_params").value_or(std::vector<double>()));
}

ValueId ImportFusedMatMul(NodeImporter& n) {
  const auto factor = [&](size_t input, const std::string& letter) {
    ValueId x = n.Input(input);
    if (!n.Flag("transBatch" + letter) && !n.Flag("trans" + letter)) return x;
    const int rank = n.Rank(x);
    if (rank < 2) return x;
    if (n.Flag("transBatch" + letter)) x = n.MoveAxis(x, 0, rank - 2);
    return n.Flag("trans" + letter) ? n.MoveAxis(x, rank - 1, rank - 2) : x;
  };
  const ValueId y = ImportAs(n, "MatMul", {factor(0, "A"), factor(1, "B")});
  const double alpha = n.Float("alpha", 1);
  return alpha == 1 ? y : n.Elementwise("mul($0, alpha)", {y}, {{"alpha", alpha}});
}

ValueId Normalize(NodeImporter& n, absl::string_view type, Values inputs) {
  return ImportAs(n, type, std::move(inputs), {{"epsilon", n.Float("epsilon", 1e-12)}});
}

// The simplified form has no mean, and no shift among its inputs.
auto SkipsAndNormalizes(bool simplified) {
  return [simplified](NodeImporter& n) {
    const ValueId sum =
        n.Elementwise("add($0, $1)", {Plus(n, n.Input(0), simplified ? 3 : 4), n.Input(1)});
    n.SetOutput(3, sum);
    return simplified ? Normalize(n, "RMSNormalization", {sum, n.Input(2)})
                      : Normalize(n, "LayerNormalization", {sum, n.Input(2), n.OptionalInput(3)});
  };
}

// In the quantised form, inputs 2 to 6 are codes, whose scales and zero points follow the mask.
auto EmbedsAndNormalizes(bool quantized) {
  return [quantized](NodeImporter& n) {
    const auto reals = [&](size_t input, ValueId x) {
      if (!quantized) return x;
      return n.Add(ops::kDequantize,
                   {x, n.Reshape(n.Input(input + 6), {}), n.Reshape(n.Input(input + 11), {})});
    };
    const auto rows = [&](size_t table, ValueId ids) {
      return reals(table, n.Gather(n.Input(table), ids));
    };
    const ValueId ids = n.Input(0);
    const ValueId positions =
        !quantized && n.HasInput(8) ? n.Input(8) : n.CountTo(n.Sizes(ids, 1, 2));
    ValueId sum = n.Elementwise("add($0, $1)", {rows(2, ids), rows(3, positions)});
    if (n.HasInput(1)) sum = n.Elementwise("add($0, $1)", {sum, rows(4, n.Input(1))});
    n.SetOutput(1, n.HasInput(7) ? n.Reduce(ops::Reduction::kSum,
                                            n.Elementwise("i32(equal($0, 1))", {n.Input(7)}),
                                            n.List({1}), false)
                                 : n.Filled(DType::kI32, 0, {n.Sizes(ids, 0, 1)}));
    n.SetOutput(2, sum);
    return Normalize(n, "LayerNormalization", {sum, reals(5, n.Input(5)), reals(6, n.Input(6))});
  };
}

ValueId ImportGroupNorm(NodeImporter& n) {
  const int channels = n.Flag("channels_last", true) ? n.Rank(n.Input(0), 2) - 1 : 1;
  const ValueId y = ImportAs(
      n, "GroupNormalization", {n.MoveAxis(n.Input(0), channels, 1), n.Input(1), n.Input(2)},
      {{"num_groups", n.RequiredInt("groups")}, {"epsilon", n.Float("epsilon", 1e-5)}});
  return n.MoveAxis(n.Flag("activation") ? ImportAs(n, "Swish", {y}) : y, 1, channels);
}

}  // namespace

OperatorTable ContribOperators() {
  return {
      {"com.microsoft::BiasAdd",
       [](NodeImporter& n) { return Plus(n, Plus(n, n.Input(0), 1), 2); }},
      {"com.microsoft::BiasGelu",
       [](NodeImporter& n) { return ImportAs(n, "Gelu", {Plus(n, n.Input(0), 1)}); }},
      {"com.microsoft::BiasSplitGelu", ImportBiasSplitGelu},
      {"com.microsoft::EmbedLayerNormalization", EmbedsAndNormalizes(false)},
      {"com.microsoft::FastGelu",
       [](NodeImporter& n) { return FastGelu(n, Plus(n, n.Input(0), 1)); }},
      {"com.microsoft::FusedConv", {ImportFusedConv, Runs::kCube, "As Conv."}},
      {"com.microsoft::FusedGemm",
       {[](NodeImporter& n) {
          return Activate(n, ImportAs(n, "Gemm", n.inputs(), n.node().attributes), {});
        },
        Runs::kCube}},
      {"com.microsoft::FusedMatMul", {ImportFusedMatMul, Runs::kCube}},
      {"com.microsoft::Gelu", [](NodeImporter& n) { return ImportAs(n, "Gelu", {n.Input(0)}); }},
      {"com.microsoft::GemmFastGelu",
       {[](NodeImporter& n) {
          return FastGelu(n, Plus(n, ImportAs(n, "MatMul", {n.Input(0), n.Input(1)}), 2));
        },
        Runs::kCubeAndVector}},
      {"com.microsoft::GroupNorm", ImportGroupNorm},
      {"com.microsoft::QEmbedLayerNormalization", EmbedsAndNormalizes(true)},
      {"com.microsoft::QuickGelu",
       [](NodeImporter& n) {
         return ImportAs(n, "Swish", {n.Input(0)}, {{"alpha", n.Float("alpha", 1.702)}});
       }},
      {"com.microsoft::SkipLayerNormalization",
       {SkipsAndNormalizes(false), Runs::kVector, "Without the outputs `mean` and `inv_std_var`."}},
      {"com.microsoft::SkipSimplifiedLayerNormalization",
       {SkipsAndNormalizes(true), Runs::kVector, "Without the outputs `mean` and `inv_std_var`."}},
  };
}

}  // namespace kiln::ir
