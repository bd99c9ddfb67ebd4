#include "ir/onnx/transposed_convolution.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/arithmetic.h"

namespace kiln::ir {
namespace {

// Along one axis, the kernel positions first + phase + tap * period, for one convolution.
struct Piece {
  int64_t first = 0;
  int64_t phases = 1;
  int64_t taps = 1;
};

struct Axis {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;

  // How far apart the kernel positions of one phase lie, and the inputs that they meet.
  int64_t period() const { return stride / std::gcd(stride, dilation); }
  int64_t spacing() const { return dilation / std::gcd(stride, dilation); }
  // How much longer than the input a phase is.
  int64_t growth() const { return (kernel - 1) * dilation / stride; }
  int64_t PhaseOf(const Piece& piece) const { return piece.first * dilation % stride; }
  int64_t ShiftOf(const Piece& piece) const { return piece.first * dilation / stride; }

  // Neighbouring kernel positions are neighbouring phases only without dilation.
  std::vector<Piece> Pieces(bool single_taps) const {
    std::vector<Piece> pieces;
    const int64_t end = single_taps ? kernel : std::min(kernel, period());
    for (int64_t first = 0; first < end; ++first) {
      const int64_t taps = single_taps ? 1 : CeilDiv(kernel - first, period());
      if (dilation == 1 && first % stride != 0 && pieces.back().taps == taps) {
        ++pieces.back().phases;
      } else {
        pieces.push_back({first, 1, taps});
      }
    }
    return pieces;
  }
};

bool IsFiniteConstant(const NodeImporter& n, ValueId value) {
  const std::optional<Tensor> constant = n.ConstantOf(value);
  if (constant && constant->is_placeholder()) return true;
  return constant &&
         std::ranges::all_of(constant->ToDoubles(), [](double x) { return std::isfinite(x); });
}

// Results have the shape [N, M, phases of each axis..., length of each axis...] until the end.
class Phases {
 public:
  Phases(NodeImporter& n, ValueId x, ValueId w, int64_t groups, const OnnxWindow& window)
      : n_(n), x_(x), groups_(groups), single_taps_(!IsFiniteConstant(n, w)) {
    const Dims shape = n.TypeOf(w).shape;
    for (size_t i = 0; i < window.strides.size(); ++i)
      axes_.push_back({shape[2 + i], window.strides[i], window.dilations[i]});
    inputs_ = shape[0] / groups;
    outputs_ = shape[1] * groups;
    const int64_t positions = Product(std::span(shape).subspan(2));
    w_ = n.Reshape(n.Transpose(n.Reshape(w, {groups, inputs_, shape[1], positions}), {0, 2, 1, 3}),
                   {outputs_, inputs_, positions});
  }

  ValueId Interleaved() {
    std::vector<Piece> chosen;
    const ValueId y = Combined(chosen);
    std::vector<ValueId> sizes = {n_.Sizes(y, 0, 2)};
    Dims perm = {0, 1};
    for (int64_t i = 0; i < rank(); ++i) {
      const int64_t length = 2 + rank() + i;
      perm.insert(perm.end(), {length, 2 + i});
      sizes.push_back(n_.Elementwise("mul($0, stride)", {n_.Sizes(y, length, length + 1)},
                                     {{"stride", axes_[i].stride}}));
    }
    return n_.ReshapeTo(n_.Transpose(y, perm), sizes);
  }

 private:
  int64_t rank() const { return std::ssize(axes_); }

  // One piece of the first axes, with all pieces of the others. It recurses once for each axis.
  ValueId Combined(std::vector<Piece>& chosen) {
    const int64_t index = std::ssize(chosen);
    if (index == rank()) return Convolution(chosen);
    const Axis& axis = axes_[index];
    const std::vector<Piece> pieces = axis.Pieces(single_taps_);
    const bool side_by_side = axis.dilation == 1 && pieces.back().first < axis.stride;
    std::vector<ValueId> parts;
    for (const Piece& piece : pieces) {
      if (!n_.status().ok()) return x_;
      chosen.push_back(piece);
      const ValueId part = Combined(chosen);
      chosen.pop_back();
      const int64_t phase = axis.PhaseOf(piece);
      const int64_t later = axis.stride - phase - piece.phases;
      const int64_t shift = single_taps_ ? axis.ShiftOf(piece) : 0;
      const int64_t after = single_taps_ ? axis.growth() - shift : 0;
      parts.push_back(side_by_side ? Padded(part, index, {0, &piece == &pieces.back() ? later : 0},
                                            {shift, after})
                                   : Padded(part, index, {phase, later}, {shift, after}));
    }
    if (side_by_side && parts.size() > 1)
      return n_.Add(ops::kConcat, parts, ops::AxisAttributes{2 + index});
    ValueId sum = parts[0];
    if (parts.size() == 1) return sum;
    for (const ValueId part : std::span(parts).subspan(1))
      sum = n_.InReals("add(real($0), real($1))", {sum, part});
    return n_.Cast(sum, n_.TypeOf(x_).dtype);
  }

  struct Margins {
    int64_t before, after;
  };

  ValueId Padded(ValueId y, int64_t index, Margins phases, Margins length) {
    const int64_t all = 2 + 2 * rank();
    Dims pads(2 * all);
    pads[2 + index] = phases.before;
    pads[all + 2 + index] = phases.after;
    pads[2 + rank() + index] = length.before;
    pads[all + 2 + rank() + index] = length.after;
    return std::ranges::max(pads) == 0 ? y : n_.Add(ops::kPad, {y, n_.List(pads)});
  }

  // The weights [M * phases, C, taps...] of these pieces.
  ValueId Weights(const std::vector<Piece>& pieces) {
    // Row-major kernel positions, as a table [phases, taps].
    std::vector<int64_t> phases = {0};
    std::vector<int64_t> taps = {0};
    const auto extend = [](std::vector<int64_t>& list, int64_t size, int64_t count, int64_t first,
                           int64_t step) {
      for (const int64_t outer : std::exchange(list, {})) {
        for (int64_t i = 0; i < count; ++i) list.push_back(outer * size + first + i * step);
      }
    };
    Dims shape = {outputs_, inputs_};
    for (int64_t i = 0; i < rank(); ++i) {
      const Piece& piece = pieces[i];
      const int64_t period = axes_[i].period();
      extend(phases, axes_[i].kernel, piece.phases, piece.first, 1);
      extend(taps, axes_[i].kernel, piece.taps, (piece.taps - 1) * period, -period);
      shape[0] *= piece.phases;
      shape.push_back(piece.taps);
    }
    n_.set_folding(Folding::kAlways);
    const ValueId table =
        n_.Elementwise("add($0, $1)", {n_.Reshape(n_.List(phases), {-1, 1}), n_.List(taps)});
    n_.set_folding(Folding::kUnlessItGrows);
    return n_.Reshape(n_.Transpose(n_.Gather(w_, table, 2), {0, 2, 1, 3}), shape);
  }

  ValueId Convolution(const std::vector<Piece>& pieces) {
    OnnxWindow window{Dims(rank(), 1), Dims(rank(), 1), Dims(rank(), 1), Dims(2 * rank())};
    Dims phases;
    for (int64_t i = 0; i < rank(); ++i) {
      phases.push_back(pieces[i].phases);
      if (single_taps_) continue;
      const int64_t shift = axes_[i].ShiftOf(pieces[i]);
      window.dilations[i] = axes_[i].spacing();
      window.pads[i] = (pieces[i].taps - 1) * axes_[i].spacing() + shift;
      window.pads[rank() + i] = axes_[i].growth() - shift;
    }
    const ValueId y = Convolve(n_, x_, Weights(pieces), window,
                               [&](ValueId image, ValueId weights, ops::ConvAttributes settings) {
                                 settings.groups = groups_;
                                 return n_.Add(ops::kConv, {image, weights}, settings);
                               });
    return n_.ReshapeTo(y,
                        {n_.Sizes(y, 0, 1), n_.List({outputs_}), n_.List(phases), n_.Sizes(y, 2)});
  }

  NodeImporter& n_;
  ValueId x_;
  ValueId w_;  // [M, C, kernel positions], where C counts the inputs of one group.
  int64_t groups_;
  int64_t inputs_ = 0;
  int64_t outputs_ = 0;
  std::vector<Axis> axes_;
  // A weight that may be infinite must not meet padding. Each convolution then has one tap and no
  // padding, and their results are shifted and added.
  bool single_taps_;
};

}  // namespace

ValueId ConvolveTransposed(NodeImporter& n, ValueId x, ValueId w, int64_t groups,
                           const OnnxWindow& window) {
  return Phases(n, x, w, groups, window).Interleaved();
}

}  // namespace kiln::ir
