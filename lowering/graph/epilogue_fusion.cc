#include "lowering/graph/epilogue_fusion.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <vector>

#include "ir/formula_text.h"
#include "ir/ops/core_ops.h"
#include "lowering/graph/conv_groups.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::DType;
using ir::Node;
using ir::ValueId;

// A vector core keeps a strip of each input and each live term in UB.
constexpr size_t kMostOperands = 8;
constexpr int kMostTerms = 64;

class EpilogueWriter {
 public:
  EpilogueWriter(Rewriter& rewriter, const Node& product)
      : rewriter_(rewriter),
        product_(product),
        result_(rewriter.TypeOf(product.outputs[0])),
        channel_axis_(product.op == &ops::kConv ? 1 : result_.rank() - 1),
        attributes_(product.attributes) {}

  // Gives the product with the user's formula, or nullopt if an input of the user does not suit.
  std::optional<ValueId> Absorb(const Node& user) {
    const std::optional<int> result = Inline(user, kMostDepth);
    if (!result || operands_.size() > kMostOperands) return std::nullopt;
    const ir::Formula epilogue = builder_.Build(*result);
    const auto is_sum = [](const ir::Term& term) {
      return term.kind == ir::Term::Kind::kInput && term.input == ops::kSumsInput;
    };
    if (std::ssize(epilogue.terms) > kMostTerms || std::ranges::none_of(epilogue.terms, is_sum) ||
        epilogue.terms.back().arity() == 0)
      return std::nullopt;
    std::vector<ValueId> inputs = {product_.inputs[0], product_.inputs[1],
                                   OptionalInput(product_, 2), ValueId::kAbsent};
    for (const ValueId operand : operands_) {
      const ir::TensorType type = rewriter_.TypeOf(operand);
      inputs.push_back(
          IsWhole(type)
              ? operand
              : rewriter_.Reshape(operand, type.elements() == 1 ? ir::Dims() : ir::Dims{-1}));
    }
    attributes_.erase("zero_point");
    attributes_["epilogue"] = epilogue;
    rewriter_.set_node_name(product_.name);
    return rewriter_.Add(*product_.op, inputs, attributes_);
  }

 private:
  // Scales that a run decides come through a few small formulas.
  static constexpr int kMostDepth = 2;

  bool IsWhole(const ir::TensorType& type) const {
    return type.ranked && type.shape == result_.shape &&
           std::ranges::count(type.shape, ir::kUnknownDim) == 0;
  }

  // Whether it has one number, or one for each channel.
  bool IsRow(const ir::TensorType& type) const {
    if (!type.is_static() || type.rank() > result_.rank()) return false;
    const int axis = channel_axis_ - result_.rank() + type.rank();
    return type.elements() == 1 || (axis >= 0 && type.elements() == type.shape[axis] &&
                                    type.elements() == result_.shape[channel_axis_]);
  }

  int Operand(ValueId value) {
    const auto place = std::ranges::find(operands_, value) - operands_.begin();
    if (place == std::ssize(operands_)) operands_.push_back(value);
    return builder_.Input(static_cast<int>(ops::kFirstEpilogueInput + place),
                          rewriter_.TypeOf(value).dtype);
  }

  // What the product gives now.
  int Product() {
    const int sums =
        builder_.Input(ops::kSumsInput, IsFloat(result_.dtype) ? result_.dtype : DType::kI32);
    const ValueId scales = OptionalInput(product_, 3);
    if (scales == ValueId::kAbsent) return sums;
    const auto zero = attributes_.find("zero_point");
    const std::array<ir::NamedLiteral, 1> names = {
        {{"zero", zero == attributes_.end() ? 0 : std::get<int64_t>(zero->second)}}};
    ir::Scanner scanner("i8(add(round(mul(f32($0), $1)), zero))");
    return builder_.Inline(
        ir::ParseFormula(scanner, {std::array{DType::kI32, DType::kF32}, names}).value(),
        std::array{sums, Operand(scales)});
  }

  std::optional<int> Inline(const Node& node, int depth) {
    std::vector<int> terms;
    for (const ValueId input : node.inputs) {
      const ir::TensorType type = rewriter_.TypeOf(input);
      const Node* producer = rewriter_.Producer(input, ops::kElementwise);
      std::optional<int> term;
      if (input == product_.outputs[0]) {
        term = Product();
      } else if (const std::optional<ir::Tensor> constant = rewriter_.ConstantOf(input);
                 constant && IsRow(type) && type.elements() == 1) {
        term = builder_.Literal(
            IsFloat(type.dtype) ? ir::Scalar(constant->ToDoubles()[0]) : constant->ToInts()[0],
            type.dtype);
      } else if (IsRow(type) && !IsWhole(type) && producer != nullptr && depth > 0 &&
                 !UsesNonCoreType(rewriter_.graph(), *producer)) {
        term = Inline(*producer, depth - 1);
      } else if (IsRow(type) || IsWhole(type)) {
        term = Operand(input);
      }
      if (!term) return std::nullopt;
      terms.push_back(*term);
    }
    return builder_.Inline(SettingsOf<ops::ElementwiseAttributes>(node).formula, terms);
  }

  Rewriter& rewriter_;
  const Node& product_;
  ir::TensorType result_;
  int channel_axis_;
  ir::Attributes attributes_;
  ir::FormulaBuilder builder_;
  std::vector<ValueId> operands_;
};

// A tile of a product of floats has blocks of 16 columns, and a tensor of bytes has blocks of 32.
bool SuitsFloatProduct(const Rewriter& rewriter, const Node& product, const Node& user) {
  const auto is_float = [&](ValueId value) { return IsFloat(rewriter.TypeOf(value).dtype); };
  return !product.attributes.contains("activation") && !product.attributes.contains("part_depth") &&
         !UsesNonCoreType(rewriter.graph(), product) && is_float(user.outputs[0]) &&
         std::ranges::all_of(user.inputs, is_float) &&
         (product.op == &ops::kMatMul ||
          !IsDepthwise(rewriter.TypeOf(product.inputs[1]),
                       SettingsOf<ops::ConvAttributes>(product).groups));
}

std::optional<ValueId> Fuse(Rewriter& rewriter, const Node& node) {
  if (node.op != &ops::kElementwise || UsesNonCoreType(rewriter.graph(), node)) return std::nullopt;
  const ir::TensorType result = rewriter.TypeOf(node.outputs[0]);
  for (const ValueId input : node.inputs) {
    const Node* product = rewriter.SoleProducer(input, ops::kConv);
    if (product == nullptr) product = rewriter.SoleProducer(input, ops::kMatMul);
    const ir::TensorType sums = rewriter.TypeOf(input);
    if (product == nullptr ||
        (IsFloat(sums.dtype) && !SuitsFloatProduct(rewriter, *product, node)) ||
        product->attributes.contains("epilogue") || !sums.ranked || !result.ranked ||
        sums.shape != result.shape || result.format != ir::Format::kND ||
        result.dtype == DType::kI64 || result.dtype == DType::kBool)
      continue;
    if (const std::optional<ValueId> fused = EpilogueWriter(rewriter, *product).Absorb(node))
      return fused;
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<bool> FuseEpilogues(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, Fuse);
}

}  // namespace kiln::lowering
