// RNN, LSTM and GRU. The inputs' products are one matmul for all steps, and each step takes those
// of the state.
#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "ir/onnx/operators.h"
#include "ir/onnx/repeat.h"
#include "ir/ops/quantization_ops.h"
#include "ir/scanner.h"

namespace kiln::ir {
namespace {

enum class Cell : uint8_t { kPlain, kGru, kLstm };

// X stands for the argument, and A and B for alpha and beta.
struct ActivationForm {
  absl::string_view name;
  absl::string_view formula;
  double alpha = 0;
  double beta = 0;
};
constexpr auto kActivations = std::to_array<ActivationForm>({
    {"relu", "max(X, 0)"},
    {"tanh", "tanh(X)"},
    {"sigmoid", "sigmoid(X)"},
    {"affine", "mul_add(X, A, B)", 1, 0},
    {"leakyrelu", "select(less(X, 0), mul(X, A), X)", 0.01},
    {"thresholdedrelu", "select(less(A, X), X, 0)", 1},
    {"scaledtanh", "mul(tanh(mul(X, B)), A)", 1, 1},
    {"hardsigmoid", "min(max(mul_add(X, A, B), 0), 1)", 0.2, 0.5},
    {"elu", "select(less(X, 0), mul(sub(exp(X), 1), A), X)", 1},
    {"softsign", "div(X, add(abs(X), 1))"},
    {"softplus", "add(max(X, 0), log(add(exp(neg(abs(X))), 1)))"},
});

// Formulas of X, for each direction in turn.
std::vector<std::string> ReadActivations(NodeImporter& n, const std::vector<std::string>& usual,
                                         size_t directions) {
  std::vector<std::string> names = usual;
  if (directions > 1) names.insert(names.end(), usual.begin(), usual.end());
  if (const auto given = n.Find<std::vector<std::string>>("activations");
      given && (given->size() == names.size() || (names.size() == 1 && given->size() == 2))) {
    names = *given;  // RNN's default lists both directions.
  } else if (given) {
    n.Fail(Invalid("needs ", names.size(), " activations, but has ", given->size()));
  }
  std::array lists = {
      n.Find<std::vector<double>>("activation_alpha").value_or(std::vector<double>()),
      n.Find<std::vector<double>>("activation_beta").value_or(std::vector<double>())};
  for (std::string& name : names) {
    const auto* form =
        std::ranges::find(kActivations, absl::AsciiStrToLower(name), &ActivationForm::name);
    if (form == kActivations.end()) {
      n.Fail(Invalid("there is no activation \"", name, "\""));
      continue;
    }
    // Each activation takes the next of a list only if it has that parameter.
    const auto next = [&](char letter, std::vector<double>& list, double value) {
      if (absl::StrContains(form->formula, letter) && !list.empty()) {
        value = list.front();
        list.erase(list.begin());
      }
      return FloatToText(static_cast<float>(value));
    };
    name = absl::StrReplaceAll(form->formula, {{"A", next('A', lists[0], form->alpha)},
                                               {"B", next('B', lists[1], form->beta)}});
  }
  return names;
}

// One direction of one node.
struct Layer {
  Cell cell = Cell::kPlain;
  bool quantizes = false;  // The left factor of each product is rounded to 8 bits.
  int64_t hidden = 0;
  bool flag = false;  // input_forget, or linear_before_reset.
  std::optional<double> clip;
  std::span<const std::string> activations;
  // What a step reads; those that a node lacks are absent.
  enum Operand : uint8_t {
    kProjected,
    kRecurrence,
    kBias,
    kPeepholes,
    kLengths,
    kSteps,
    kOperands
  };
  Values operands = Values(kOperands, ValueId::kAbsent);

  std::string Activate(size_t which, std::string argument, bool clipped = true) const {
    if (clip && clipped)
      argument = absl::StrCat("max(min(", argument, ", ", FloatToText(static_cast<float>(*clip)),
                              "), ", FloatToText(static_cast<float>(-*clip)), ")");
    return absl::StrReplaceAll(activations[which], {{"X", argument}});
  }

  // Gates `first` to `last` along an axis.
  ValueId Gates(GraphBuilder& b, ValueId x, int64_t first, int64_t last, int64_t axis = -1) const {
    return b.Add(ops::kSlice,
                 {x, b.List({first * hidden}), b.List({(last + 1) * hidden}), b.List({axis})});
  }
};

ValueId TimesTransposed(GraphBuilder& b, ValueId x, ValueId weights) {
  return b.Add(ops::kMatMul, {x, weights}, ops::MatMulAttributes{.transpose_b = true});
}

ValueId RoundedToCodes(GraphBuilder& b, ValueId x) {
  return b.Add(ops::kDequantize, b.AddNode({.op = &ops::kDynamicQuantize, .inputs = {x}}, 3));
}

Values PlainCell(GraphBuilder& b, const Layer& layer, ValueId projected, const Values& state) {
  return {
      b.Elementwise(layer.Activate(0, "add($0, $1)"),
                    {projected, TimesTransposed(b, state[0], layer.operands[Layer::kRecurrence])})};
}

// The gates are input, output, forget and cell.
Values LstmCell(GraphBuilder& b, const Layer& layer, ValueId projected, const Values& state) {
  const ValueId gates = b.Elementwise(
      "add($0, $1)",
      {projected, TimesTransposed(b, layer.quantizes ? RoundedToCodes(b, state[0]) : state[0],
                                  layer.operands[Layer::kRecurrence])});
  const auto gate = [&](int64_t which, ValueId cell) {
    const ValueId sum = layer.Gates(b, gates, which, which);
    const ValueId peepholes = layer.operands[Layer::kPeepholes];
    if (peepholes == ValueId::kAbsent) return b.Elementwise(layer.Activate(0, "$0"), {sum});
    return b.Elementwise(layer.Activate(0, "mul_add($1, $2, $0)"),
                         {sum, cell, layer.Gates(b, peepholes, which, which)});
  };
  const ValueId input = gate(0, state[1]);
  const ValueId forget = layer.flag ? b.Elementwise("sub(1, $0)", {input}) : gate(2, state[1]);
  const ValueId cell =
      b.Elementwise(absl::StrCat("mul_add($0, $1, mul($2, ", layer.Activate(1, "$3"), "))"),
                    {forget, state[1], input, layer.Gates(b, gates, 3, 3)});
  return {b.Elementwise(absl::StrCat("mul($0, ", layer.Activate(2, "$1", false), ")"),
                        {gate(1, cell), cell}),
          cell};
}

// The gates are update, reset and hidden.
Values GruCell(GraphBuilder& b, const Layer& layer, ValueId projected, const Values& state) {
  const auto recur = [&](ValueId x, int64_t first, int64_t last) {
    const ValueId product =
        TimesTransposed(b, x, layer.Gates(b, layer.operands[Layer::kRecurrence], first, last, 0));
    const ValueId bias = layer.operands[Layer::kBias];
    return bias == ValueId::kAbsent
               ? product
               : b.Elementwise("add($0, $1)", {product, layer.Gates(b, bias, first, last)});
  };
  const ValueId both = b.Elementwise(layer.Activate(0, "add($0, $1)"),
                                     {layer.Gates(b, projected, 0, 1), recur(state[0], 0, 1)});
  const auto reset = [&](ValueId x) {
    return b.Elementwise("mul($0, $1)", {x, layer.Gates(b, both, 1, 1)});
  };
  const ValueId recurred = layer.flag ? reset(recur(state[0], 2, 2)) : recur(reset(state[0]), 2, 2);
  return {b.Elementwise(
      absl::StrCat("mul_add(sub(1, $2), ", layer.Activate(1, "add($0, $1)"), ", mul($2, $3))"),
      {layer.Gates(b, projected, 2, 2), recurred, layer.Gates(b, both, 0, 0), state[0]})};
}

// Gives the next state, and then the step's output. Past its length a sequence stands still.
Values Step(GraphBuilder& b, const Layer& layer, bool backwards, ValueId number,
            const Values& state) {
  const ValueId time =
      backwards ? b.Elementwise("sub(sub($1, 1), $0)", {number, layer.operands[Layer::kSteps]})
                : number;
  Values next = (layer.cell == Cell::kLstm  ? LstmCell
                 : layer.cell == Cell::kGru ? GruCell
                                            : PlainCell)(
      b, layer, b.Add(ops::kGather, {layer.operands[Layer::kProjected], time}), state);
  next.push_back(next[0]);
  const ValueId lengths = layer.operands[Layer::kLengths];
  for (size_t i = 0; lengths != ValueId::kAbsent && i < next.size(); ++i) {
    const ValueId otherwise = i < state.size() ? state[i] : b.Number(b.TypeOf(state[0]).dtype, 0);
    next[i] =
        b.Elementwise("select(less($0, i64($1)), $2, $3)", {time, lengths, next[i], otherwise});
  }
  return next;
}

enum class Direction : uint8_t { kForward, kReverse, kBidirectional };
constexpr auto EnumNames(Direction) { return std::array{"forward", "reverse", "bidirectional"}; }

ValueId ImportRecurrent(NodeImporter& n, Cell cell, bool quantizes = false) {
  const bool is_lstm = cell == Cell::kLstm;
  const Direction direction = n.Enum("direction", Direction::kForward);
  const int64_t directions = direction == Direction::kBidirectional ? 2 : 1;
  const bool batch_first = n.Flag("layout");
  // A transpose also tells the rank of an input that comes from branches of several.
  const auto time_first = [&](ValueId x) {
    return n.Transpose(x, batch_first ? Dims{1, 0, 2} : Dims{0, 1, 2});
  };
  const ValueId x = time_first(n.Input(0));
  const Dims hidden = n.Find<int64_t>("hidden_size")
                          ? Dims{n.RequiredInt("hidden_size")}
                          : n.KnownList(n.Sizes(n.Input(2), -1), "hidden sizes");
  std::vector<std::string> usual = {"tanh"};
  if (cell != Cell::kPlain) usual.insert(usual.begin(), "sigmoid");
  if (is_lstm) usual.emplace_back("tanh");
  const std::vector<std::string> activations = ReadActivations(n, usual, directions);
  if (hidden.size() != 1 || hidden[0] < 1 || hidden[0] > INT32_MAX)
    n.Fail(Invalid("the hidden size must be positive"));
  if (!n.status().ok()) return x;

  const int64_t gates = is_lstm ? 4 : cell == Cell::kGru ? 3 : 1;
  const ValueId factor = quantizes ? RoundedToCodes(n, x) : x;
  const ValueId state_shape = n.Join({n.Sizes(x, 1, 2), n.List(hidden)});
  std::vector<Values> results(is_lstm ? 3 : 2);  // The states, and then the outputs; by direction.
  for (int64_t d = 0; d < directions; ++d) {
    Layer layer{cell,
                quantizes,
                hidden[0],
                n.Flag(is_lstm ? "input_forget" : "linear_before_reset"),
                n.Find<double>("clip"),
                std::span(activations).subspan(d * usual.size())};
    ValueId projected =
        TimesTransposed(n, factor, n.Reshape(n.Pick(n.Input(1), d), {gates * hidden[0], -1}));
    if (n.HasInput(3)) {
      const ValueId biases = n.Reshape(n.Pick(n.Input(3), d), {2, gates * hidden[0]});
      projected = n.Elementwise(
          "add($0, $1)", {projected, cell != Cell::kGru ? n.Reduce(ops::Reduction::kSum, biases,
                                                                   n.List({0}), false)
                                                        : n.Pick(biases, 0)});
      if (cell == Cell::kGru) layer.operands[Layer::kBias] = n.Pick(biases, 1);
    }
    layer.operands[Layer::kProjected] = projected;
    layer.operands[Layer::kRecurrence] =
        n.Reshape(n.Pick(n.Input(2), d), {gates * hidden[0], hidden[0]});
    layer.operands[Layer::kSteps] = n.Reshape(n.Sizes(x, 0, 1), {});
    if (n.HasInput(4)) layer.operands[Layer::kLengths] = n.Reshape(n.Input(4), {-1, 1});
    if (n.HasInput(7)) layer.operands[Layer::kPeepholes] = n.Pick(n.Input(7), d);
    Values state;
    for (size_t input = 5; state.size() + 1 < results.size(); ++input)
      state.push_back(n.Add(ops::kExpand, {n.HasInput(input) ? n.Pick(time_first(n.Input(input)), d)
                                                             : n.Number(n.TypeOf(x).dtype, 0),
                                           state_shape}));

    const bool backwards = d == 1 || direction == Direction::kReverse;
    const auto step = [&](NodeImporter& body, ValueId number, const Values& now,
                          const Values& operands) {
      Layer inside = layer;
      inside.operands = operands;
      return Step(body, inside, backwards, number, now);
    };
    const Values swept = Repeat(n, n.Sizes(x, 0, 1), state, layer.operands, step);
    for (size_t i = 0; i < state.size(); ++i) results[i].push_back(n.Unsqueeze(swept[i], {0}));
    const ValueId outputs = n.ReshapeTo(swept.back(), {n.Sizes(x, 0, 1), n.List({1}), state_shape});
    results.back().push_back(backwards ? n.Reverse(outputs, 0) : outputs);
  }
  for (size_t i = 0; i + 1 < results.size(); ++i)
    n.SetOutput(i + 1, time_first(n.Join(results[i])));
  const ValueId y = n.Add(ops::kConcat, results.back(), ops::AxisAttributes{1});
  return batch_first ? n.Transpose(y, {2, 0, 1, 3}) : y;
}

// A quantised LSTM's weights are codes, and are stored transposed.
ValueId ImportQuantizedLstm(NodeImporter& n) {
  Values inputs = n.inputs();
  inputs.resize(8, ValueId::kAbsent);
  for (const size_t i : {1, 2}) {
    const auto by_column = [&](size_t input) {
      return n.ReshapeTo(n.Input(input), {n.Sizes(n.Input(i), 0, 1), n.List({1, -1})});
    };
    inputs[i] = n.Transpose(
        n.Add(ops::kDequantize, {n.Input(i), by_column(6 + 2 * i), by_column(7 + 2 * i)}),
        {0, 2, 1});
  }
  NodeImporter plain(n.graph(), n.node(), n.opset(), inputs);
  const ValueId y = ImportRecurrent(plain, Cell::kLstm, true);
  for (const auto& [index, output] : plain.outputs()) n.SetOutput(index, output);
  return plain.status().ok() ? y : n.Fail(plain.status());
}

}  // namespace

OperatorTable RecurrentOperators() {
  constexpr absl::string_view kSteps =
      "Up to 32 steps are unrolled if their number is static; otherwise the host runs a loop.";
  const auto of = [&](Cell cell) {
    return Operator([cell](NodeImporter& n) { return ImportRecurrent(n, cell); },
                    Runs::kCubeAndVector, kSteps);
  };
  return {{"GRU", of(Cell::kGru)},
          {"LSTM", of(Cell::kLstm)},
          {"RNN", of(Cell::kPlain)},
          {"com.microsoft::DynamicQuantizeLSTM",
           {ImportQuantizedLstm, Runs::kCubeAndVector,
            "As LSTM. The codes are multiplied as floats."}}};
}

}  // namespace kiln::ir
