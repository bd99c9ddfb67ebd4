#include "lowering/graph/layout.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "lowering/graph/conv_groups.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::BlockedInputs;
using ir::Format;
using ir::Node;
using ir::TensorType;
using ir::ValueId;

BlockedInputs BlockedInputsOf(const Node& node) {
  return node.outputs.size() == 1 ? node.op->traits.blocked : BlockedInputs::kNone;
}

bool NeedsBlockedImage(const Node& node) {
  return BlockedInputsOf(node) == BlockedInputs::kFirstAlways;
}

// Whether the op can ever take this input in nc1hwc0. Its inference has the last word.
bool MayTakeBlocked(const Node& node, size_t input) {
  const BlockedInputs blocked = BlockedInputsOf(node);
  if (node.op == &ops::kConv && input >= ops::kFirstEpilogueInput) return true;
  return node.inputs[input] != ValueId::kAbsent && !node.op->IsHostInput(input) &&
         (blocked == BlockedInputs::kAll || (input == 0 && blocked != BlockedInputs::kNone));
}

// The formats in which a value's users are expected to want it.
struct Demand {
  bool blocked = false;  // It leads to a conv or a pool.
  bool dense = false;    // It is an output, or some user takes only nd.
};

std::vector<Demand> FindDemands(const ir::Graph& graph) {
  std::vector<Demand> demands(graph.values.size());
  const auto demand = [&](ValueId value) -> Demand& { return demands[static_cast<size_t>(value)]; };
  for (const ValueId output : graph.body.outputs) demand(output).dense = true;
  for (auto node = graph.body.nodes.rbegin(); node != graph.body.nodes.rend(); ++node) {
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      if (node->inputs[i] == ValueId::kAbsent) continue;
      if (MayTakeBlocked(*node, i)) {
        demand(node->inputs[i]).blocked |=
            NeedsBlockedImage(*node) || demand(node->outputs[0]).blocked;
      } else {
        demand(node->inputs[i]).dense = true;
      }
    }
  }
  return demands;
}

// The cost of converting a tensor.
double SizeOf(const TensorType& type) {
  constexpr double kTypicalOpenSize = 32;
  double size = 1;
  for (const int64_t dim : type.shape)
    size *= ir::IsKnown(dim) ? static_cast<double>(dim) : kTypicalOpenSize;
  return size;
}

// Each rewritten node ends in a conversion back to nd. Its users look through that conversion, and
// it stays only where one of them does not.
class LayoutAssignment {
 public:
  // If nodes are `isolated`, each converts its own images, as the vendor's operators do.
  LayoutAssignment(const ir::Graph& graph, bool isolated)
      : demands_(FindDemands(graph)), isolated_(isolated) {}

  std::optional<ValueId> Assign(Rewriter& rewriter, const Node& node) {
    const auto is_blocked = [&](ValueId input) {
      return input != ValueId::kAbsent && rewriter.TypeOf(input).format != Format::kND;
    };
    if (std::ranges::any_of(node.inputs, is_blocked) || UsesNonCoreType(rewriter.graph(), node))
      return std::nullopt;
    if (isolated_) forms_.clear();
    if (node.op == &ops::kMatMul) return isolated_ ? std::nullopt : AssignMatMul(rewriter, node);

    const Demand demand = demands_[static_cast<size_t>(node.outputs[0])];
    const std::vector<size_t> images = ImageInputs(rewriter, node);
    if (!NeedsBlockedImage(node) &&
        !(IsWorthBlocking(rewriter, node, images, demand) && Allows(rewriter, node, images)))
      return std::nullopt;
    std::vector<ValueId> inputs = node.inputs;
    for (const size_t i : images) inputs[i] = Convert(rewriter, inputs[i], Format::kNC1HWC0);
    ir::Attributes attributes = node.attributes;
    if (node.op == &ops::kConv) {
      const ir::TensorType weights = rewriter.TypeOf(inputs[1]);
      const int64_t groups = SettingsOf<ops::ConvAttributes>(node).groups;
      inputs[1] = Convert(rewriter, inputs[1],
                          IsDepthwise(weights, groups) ? Format::kDepthwise : Format::kFractalZ);
      if (groups == 1 && zero_padded_.contains(inputs[0])) attributes["zero_padded"] = int64_t{1};
    }
    const ValueId blocked = rewriter.Add(*node.op, inputs, attributes);
    if (rewriter.TypeOf(blocked).format == Format::kND) return blocked;
    const ValueId dense = rewriter.Add(ops::kRelayout, {blocked});
    forms_[{dense, Format::kNC1HWC0}] = {blocked, demand.dense};
    return dense;
  }

 private:
  // An nd value in another format.
  struct Form {
    ValueId value = ValueId::kAbsent;
    bool dense_stays = true;  // The nd value is needed as well, whatever later nodes choose.
  };

  const Form* FindForm(const Rewriter& rewriter, ValueId dense, Format format) const {
    const auto found = forms_.find({dense, format});
    return found != forms_.end() && rewriter.IsLive(found->second.value) ? &found->second : nullptr;
  }

  ValueId Convert(Rewriter& rewriter, ValueId dense, Format format) {
    if (const Form* form = FindForm(rewriter, dense, format)) return form->value;
    ValueId source = dense;
    if (ir::Dims shape = rewriter.TypeOf(dense).shape;
        format == Format::kNC1HWC0 && shape.size() == 3) {
      shape.insert(shape.begin(), 1);
      source = rewriter.Reshape(dense, shape);
    }
    const ValueId converted =
        rewriter.Add(ops::kRelayout, {source}, ops::RelayoutAttributes{format});
    forms_[{dense, format}] = {converted};
    // The conversion of an image with less than a block of channels writes whole blocks.
    if (const TensorType type = rewriter.TypeOf(converted);
        format == Format::kNC1HWC0 && IsFloat(type.dtype) && type.rank() == 4 &&
        type.shape[1] > 0 && type.shape[1] < ir::BlockElements(type.dtype))
      zero_padded_.insert(converted);
    return converted;
  }

  std::optional<ValueId> AssignMatMul(Rewriter& rewriter, const Node& node) {
    const ValueId b = node.inputs[1];
    if (!rewriter.ConstantOf(b) || rewriter.TypeOf(b).format == Format::kNZ) return std::nullopt;
    auto settings = SettingsOf<ops::MatMulAttributes>(node);
    ValueId packed = ValueId::kAbsent;
    if (std::exchange(settings.transpose_b, false)) {
      const auto [entry, is_new] = transposed_.try_emplace(b);
      if (is_new || !rewriter.IsLive(entry->second)) {
        ir::Dims perm(rewriter.TypeOf(b).rank());
        std::iota(perm.begin(), perm.end(), 0);
        std::swap(perm[perm.size() - 2], perm.back());
        entry->second = Convert(rewriter, rewriter.Transpose(b, perm), Format::kNZ);
      }
      packed = entry->second;
    } else {
      packed = Convert(rewriter, b, Format::kNZ);
    }
    std::vector<ValueId> inputs = node.inputs;
    inputs[1] = packed;
    return rewriter.Add(ops::kMatMul, inputs, settings);
  }

  // The inputs that must be nc1hwc0 if the node's result is.
  static std::vector<size_t> ImageInputs(const Rewriter& rewriter, const Node& node) {
    const TensorType result = rewriter.TypeOf(node.outputs[0]);
    std::vector<size_t> images;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (!MayTakeBlocked(node, i)) continue;
      const TensorType type = rewriter.TypeOf(node.inputs[i]);
      const bool one_channel = type.rank() < 3 || type.shape[type.rank() - 3] == 1;
      const bool broadcasts = node.op == &ops::kElementwise && one_channel &&
                              (type.rank() != 4 || result.rank() != 4 || result.shape[1] != 1);
      if (!broadcasts && (node.op != &ops::kConv || i == 0 || type.rank() == 4))
        images.push_back(i);
    }
    return images;
  }

  bool IsWorthBlocking(const Rewriter& rewriter, const Node& node,
                       const std::vector<size_t>& images, Demand demand) const {
    const double result = SizeOf(rewriter.TypeOf(node.outputs[0]));
    double cost_if_blocked = demand.dense || !demand.blocked ? result : 0;
    double cost_if_dense = demand.blocked ? result : 0;
    bool has_blocked_input = false;
    for (const size_t i : images) {
      if (rewriter.ConstantOf(node.inputs[i])) continue;
      const Form* form = FindForm(rewriter, node.inputs[i], Format::kNC1HWC0);
      const double size = SizeOf(rewriter.TypeOf(node.inputs[i]));
      has_blocked_input |= form != nullptr;
      if (form == nullptr) cost_if_blocked += size;
      if (form != nullptr && !form->dense_stays) cost_if_dense += size;
    }
    return has_blocked_input && cost_if_blocked <= cost_if_dense;
  }

  static bool Allows(const Rewriter& rewriter, const Node& node,
                     const std::vector<size_t>& images) {
    std::vector<ir::Operand> operands = rewriter.graph().OperandsOf(node);
    std::vector<TensorType> types(operands.size());
    for (const size_t i : images) {
      types[i] = *operands[i].type;
      types[i].format = Format::kNC1HWC0;
      if (types[i].rank() == 3 && types[i].is_static())
        types[i].shape.insert(types[i].shape.begin(), 1);
      if (!ir::CheckType(types[i]).ok()) return false;
      operands[i] = {&types[i]};
    }
    return node.op->infer({node.attributes, operands}).ok();
  }

  std::vector<Demand> demands_;
  bool isolated_;
  absl::flat_hash_map<std::pair<ValueId, Format>, Form> forms_;
  absl::flat_hash_set<ValueId> zero_padded_;
  absl::flat_hash_map<ValueId, ValueId> transposed_;  // Constants, transposed and in nz.
};

}  // namespace

absl::StatusOr<bool> AssignLayouts(ir::Graph& graph, const GraphOptions& options) {
  LayoutAssignment assignment(graph, options.kernels == ir::KernelSource::kVendor);
  return Rewriter::Run(graph, [&](Rewriter& rewriter, const Node& node) {
    return assignment.Assign(rewriter, node);
  });
}

}  // namespace kiln::lowering
