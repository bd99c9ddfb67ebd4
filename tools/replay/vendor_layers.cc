#include "tools/replay/vendor_layers.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "ir/ops/fused_ops.h"

namespace kiln::tools {
namespace {

namespace ops = ir::ops;
using ir::Dims;
using ir::DType;
using ir::ValueId;

ValueId Product(Op& op, bool with_bias) {
  if (op.profiled.inputs.size() < 2) return op.Refuse();
  const Dims a = MatrixOf(op.profiled.inputs[0]), b = MatrixOf(op.profiled.inputs[1]),
             y = MatrixOf(op.profiled.outputs[0]);
  if (std::min({a.size(), b.size(), y.size()}) < 2) return op.Refuse();
  const bool is_packed = absl::StartsWith(op.profiled.inputs[1].format, "FRACTAL_NZ");
  for (const int turn_a : {0, 1}) {
    for (const int turn_b : {0, 1}) {
      if (a.rbegin()[1 - turn_a] == y.rbegin()[1] && a.rbegin()[turn_a] == b.rbegin()[1 - turn_b] &&
          b.rbegin()[turn_b] == y.back())
        return op.Add(ops::kMatMul,
                      {op.Input(0, a), is_packed ? op.Weights(1, b) : op.Input(1, b),
                       with_bias ? op.Row(2, y.back()) : ValueId::kAbsent},
                      ops::MatMulAttributes{turn_a != 0, turn_b != 0});
    }
  }
  return op.Refuse();
}

// The least stride, and then the least padding, that take x to y.
std::optional<ops::WindowAttributes> WindowBetween(const Dims& x, const Dims& kernel,
                                                   const Dims& y) {
  ops::WindowAttributes window;
  if (x.size() != 4 || y.size() != 4 || std::min({y[2], y[3], kernel[0], kernel[1]}) < 1)
    return std::nullopt;
  for (size_t i = 0; i < 2; ++i) {
    window.strides[i] = std::max<int64_t>(
        std::lround(static_cast<double>(x[2 + i]) / static_cast<double>(y[2 + i])), 1);
    const int64_t padding =
        std::max<int64_t>((y[2 + i] - 1) * window.strides[i] + kernel[i] - x[2 + i], 0);
    window.pads[i] = padding / 2;
    window.pads[2 + i] = padding - padding / 2;
  }
  return window;
}

// The queries are [batch, heads, positions, depth], or in any layout that has the heads after the
// positions. A mask of 2048 x 2048 is how the vendor says that attention is causal.
ValueId Attention(Op& op, int64_t batch, int64_t heads, int64_t queries, size_t mask) {
  const Dims q = op.ShapeOf(0), k = op.ShapeOf(1);
  const int64_t rows = ElementsOf({batch, heads, queries});
  if (rows == 0 || q.size() < 3 || k.size() != q.size() || ElementsOf(q) < rows) return op.Refuse();
  const int64_t depth = ElementsOf(q) / rows;
  const bool heads_first = q == Dims{batch, heads, queries, depth};
  const int64_t groups = k.size() == 4 ? k[heads_first ? 1 : 2] : k.back() / depth;
  if (groups < 1 || groups > heads) return op.Refuse();
  const int64_t keys = ElementsOf(k) / batch / groups / depth;
  ops::AttentionAttributes settings;
  if (!heads_first) settings.axes.fill({0, 2, 1, 3});
  const auto input = [&](size_t index, int64_t count, int64_t positions) {
    const int64_t width =
        ElementsOf(op.ShapeOf(index)) / std::max<int64_t>(batch * count * positions, 1);
    return op.Input(index, heads_first ? Dims{batch, count, positions, width}
                                       : Dims{batch, positions, count, width});
  };
  std::vector<ValueId> inputs = {input(0, heads, queries), input(1, groups, keys),
                                 input(2, groups, keys)};
  if (op.ShapeOf(mask) == Dims{2048, 2048}) {
    inputs.resize(ops::kAttentionOffsets, ValueId::kAbsent);
    inputs.push_back(op.List({keys - queries}));
  } else if (!op.ShapeOf(mask).empty()) {
    op.profiled.inputs[mask].dtype = DType::kBool;
    inputs.push_back(op.Input(mask));
  }
  return op.Add(ops::kAttention, inputs, settings);
}

// How a blocked tensor's axes lie, and the order that makes it plain.
std::optional<std::pair<Dims, Dims>> Unblocking(const ProfiledTensor& blocked, const Dims& plain) {
  const Dims& shape = blocked.shape;
  const int64_t elements = ElementsOf(shape);
  if (elements == 0 || shape.size() < 4) return std::nullopt;
  const int64_t block = shape.back();
  if (absl::StartsWith(blocked.format, "FRACTAL_NZ")) {
    const int64_t columns = shape.rbegin()[3], rows = shape.rbegin()[2] * shape.rbegin()[1];
    return {{{elements / columns / rows / block, columns, rows, block}, {0, 2, 1, 3}}};
  }
  if (elements != ElementsOf(plain) || plain.size() != 4) return std::nullopt;
  if (shape.size() == 5) return {{shape, {0, 1, 4, 2, 3}}};
  if (plain[1] % block != 0) return std::nullopt;
  return {{{plain[1] / block, plain[2] * plain[3], plain[0], block}, {2, 0, 3, 1}}};
}

}  // namespace

ValueId MatMul(Op& op) { return Product(op, true); }

ValueId QuantisedMatMul(Op& op) {
  const ValueId sums = Product(op, false);
  if (!op.status().ok() || op.result_type() == DType::kI32) return sums;
  const ValueId scales = op.Row(2, op.TypeOf(sums).shape.back());
  if (scales == ValueId::kAbsent) return op.Refuse();
  return op.Cast(op.Elementwise("mul(f32($0), $1)", {sums, scales}), op.result_type());
}

// At a stride of 1, it is a convolution of the result's gradient.
ValueId ConvInputGradient(Op& op) {
  std::vector<ProfiledTensor>& inputs = op.profiled.inputs;
  if (inputs.size() < 2) return op.Refuse();
  inputs = {inputs.back(), inputs.rbegin()[1]};
  const Dims x = op.ShapeOf(0), y = op.result();
  Dims& w = inputs[1].shape;
  if (x.size() != 5 || y.size() != 5 || w.size() != 4 || ElementsOf(w) == 0 || ElementsOf(x) == 0 ||
      ElementsOf(y) == 0 || x[2] != y[2] || x[3] != y[3])
    return op.Refuse();
  w[0] = w[0] / y[1] * x[1];
  return Conv(op);
}

// The weights' gradient has the products and the three tensors of the convolution itself.
ValueId ConvFilterGradient(Op& op) {
  std::vector<ProfiledTensor>& inputs = op.profiled.inputs;
  if (inputs.size() < 2 || op.profiled.outputs.empty()) return op.Refuse();
  const ProfiledTensor gradient = inputs.back();
  inputs = {inputs.front(), std::exchange(op.profiled.outputs[0], gradient)};
  inputs[1].dtype = inputs[0].dtype;
  return Conv(op);
}

// FRACTAL_Z weights are [C1 * KH * KW, N1, 16, C0]; their window is taken to be square.
ValueId Conv(Op& op) {
  const Dims x = ImageOf(op.ShapeOf(0)), y = ImageOf(op.result());
  Dims w = op.ShapeOf(1);
  if (x.size() != 4 || y.size() != 4 || w.size() != 4 || x[1] < 1 ||
      !ir::CheckType({DType::kF32, w}).ok())
    return op.Refuse();
  if (op.ShapeOf(0).size() == 5) {
    const int64_t side = std::lround(std::sqrt(w[0] / op.ShapeOf(0)[1]));
    if (side * side * op.ShapeOf(0)[1] != w[0]) return op.Refuse();
    w = {y[1], x[1], side, side};
  }
  const auto window = WindowBetween(x, {w[2], w[3]}, y);
  if (!window || w[1] < 1) return op.Refuse();
  return op.Add(ops::kConv, {op.Input(0, x), op.Input(1, w), op.Row(2, w[0])},
                ops::ConvAttributes{*window, x[1] / w[1]});
}

// The window is taken to be 3 x 3, unless the image is just halved.
ValueId Pool(Op& op, ops::Pooling kind) {
  const Dims x = ImageOf(op.ShapeOf(0)), y = ImageOf(op.result());
  const int64_t side = x.size() == 4 && y.size() == 4 && x[2] / 2 == y[2] && x[2] % 2 == 0 ? 2 : 3;
  const auto window = WindowBetween(x, {side, side}, y);
  return window ? op.Add(ops::kPool, {op.Input(0, x)},
                         ops::PoolAttributes{kind, {side, side}, *window})
                : op.Refuse();
}

// Its first result has a maximum for each query, and its fourth is attention's.
ValueId TrainingAttention(Op& op) {
  const Dims rows = op.result();
  if (rows.size() != 4 || op.profiled.outputs.size() < 4) return op.Refuse();
  op.profiled.outputs[0] = op.profiled.outputs[3];
  return Attention(op, rows[0], rows[1], rows[2], 6);
}

// A profile does not have the number of heads. Of two axes it is the one that the keys' heads
// divide, and where heads share an axis with their depth, that is taken to be 128. A paged cache
// has another first size than the queries, and its lengths are unknown.
ValueId InferenceAttention(Op& op) {
  constexpr int64_t kUsualDepth = 128;
  constexpr size_t kMask = 4;
  const Dims q = op.ShapeOf(0), k = op.ShapeOf(1);
  if (q.size() < 3 || k.size() != q.size() || k[0] != q[0] || ElementsOf(k) == 0)
    return op.Refuse();
  if (q.size() == 3) return Attention(op, q[0], q[2] / kUsualDepth, q[1], kMask);
  const bool heads_first = q[1] % k[1] == 0 && (q[2] % k[2] != 0 || k[1] <= k[2]);
  return Attention(op, q[0], q[heads_first ? 1 : 2], q[heads_first ? 2 : 1], kMask);
}

ValueId TransData(Op& op) {
  if (op.profiled.inputs.empty()) return op.Refuse();
  const ProfiledTensor& given = op.profiled.inputs[0];
  ProfiledTensor& made = op.profiled.outputs[0];
  const bool packs = made.shape.size() == 5 || absl::StartsWith(made.format, "FRACTAL");
  const auto unblocking = packs ? Unblocking(made, given.shape) : Unblocking(given, made.shape);
  if (!unblocking) return op.Refuse();
  const auto& [blocked, order] = *unblocking;
  if (!packs) {
    made.shape = blocked;  // A matrix keeps its padding.
    return op.Transpose(op.Input(0, blocked), order);
  }
  Dims plain;
  Dims back(order.size());
  for (const int64_t axis : order) {
    back[axis] = std::ssize(plain);
    plain.push_back(blocked[axis]);
  }
  return op.Transpose(op.Input(0, plain), back);
}

}  // namespace kiln::tools
