// Sequences whose length is known when compiling, and optionals. They exist only in the importer.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "ir/onnx/operators.h"

namespace kiln::ir {
namespace {

// A position in [-length, length), or up to the length itself where an element is inserted.
int64_t PositionIn(NodeImporter& n, size_t input, int64_t length, bool inserts) {
  const int64_t most = inserts ? length : length - 1;
  const std::optional<int64_t> given = n.HasInput(input) ? n.KnownNumber(n.Input(input)) : most;
  if (!given) n.Fail(Unsupported("the position must be known when compiling"));
  const int64_t position = given.value_or(0);
  if (position < -length || position > most || most < 0)
    n.Fail(Invalid("position ", position, " is out of range for a sequence of length ", length));
  return position < 0 ? position + length : position;
}

ValueId Stack(NodeImporter& n, Values elements, int64_t listed, bool new_axis) {
  if (elements.empty()) return n.Fail(Invalid("the sequence is empty"));
  const int axis = n.Axis(listed, n.Rank(elements[0]) + (new_axis ? 1 : 0));
  for (ValueId& element : elements) element = new_axis ? n.Unsqueeze(element, {axis}) : element;
  return n.Concat(std::move(elements), axis);
}

ValueId ImportAt(NodeImporter& n) {
  const Values elements = n.InputSequence(0);
  const auto is_like_first = [&](ValueId element) {
    return n.TypeOf(element).is_static() && n.TypeOf(element) == n.TypeOf(elements[0]);
  };
  if (!n.ConstantOf(n.Input(1)) && std::ranges::all_of(elements, is_like_first))
    return n.Gather(Stack(n, elements, 0, true), n.Reshape(n.Input(1), {}));
  const int64_t position = PositionIn(n, 1, std::ssize(elements), false);
  return n.status().ok() ? elements[position] : n.Input(1);
}

ValueId ImportConstruct(NodeImporter& n) {
  Values elements;
  for (size_t i = 0; i < n.inputs().size(); ++i) elements.push_back(n.Input(i));
  return n.SetItem(0, {.sequence = elements});
}

auto Edits(bool inserts) {
  return [inserts](NodeImporter& n) {
    Values elements = n.InputSequence(0);
    const int64_t position = PositionIn(n, inserts ? 2 : 1, std::ssize(elements), inserts);
    if (n.status().ok() && inserts) elements.insert(elements.begin() + position, n.Input(1));
    if (n.status().ok() && !inserts) elements.erase(elements.begin() + position);
    return n.SetItem(0, {.sequence = elements});
  };
}

ValueId ImportSplit(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const int axis = n.Axis(n.Int("axis", 0), n.Rank(x));
  const ValueId split = n.HasInput(1) ? n.Cast(n.Input(1), DType::kI64) : n.Number(DType::kI64, 1);
  const bool is_listed = n.Rank(split) > 0;
  const std::optional<int64_t> step = is_listed ? 1 : n.KnownNumber(split);
  const std::optional<int64_t> size =
      n.KnownNumber(is_listed ? n.Sizes(split) : n.Sizes(x, axis, axis + 1));
  if (!step || !size)
    return n.Fail(Unsupported(
        "the number of parts must be known when compiling; fixed input shapes may decide it"));
  if (*step < 1) return n.Fail(Invalid("the length of a part must be positive, but is ", *step));
  const int64_t count = *size / *step + (*size % *step != 0 ? 1 : 0);
  if (count > kMaxSequenceLength)
    return n.Fail(Unsupported("a sequence has at most ", kMaxSequenceLength, " elements"));
  Values parts;
  if (is_listed && count > 0) parts = ImportAs(n, "Split", {x, split}, {{"axis", axis}}, count);
  for (int64_t i = 0; !is_listed && i < count; ++i)
    parts.push_back(n.HasInput(1) || n.Flag("keepdims", true)
                        ? n.Part(x, axis, i * *step, std::min((i + 1) * *step, *size))
                        : n.Pick(x, i, axis));
  return n.SetItem(0, {.sequence = parts});
}

bool HasElement(NodeImporter& n) { return n.HasInput(0) || n.InputItem(0).sequence; }

ValueId PassOn(NodeImporter& n) { return n.SetItem(0, n.InputItem(0)); }

}  // namespace

OperatorTable SequenceOperators() {
  constexpr absl::string_view kKnown = "The position must be known when compiling.";
  OperatorTable table = {
      {"ConcatFromSequence",
       [](NodeImporter& n) {
         return Stack(n, n.InputSequence(0), n.RequiredInt("axis"), n.Flag("new_axis"));
       }},
      {"Identity", {PassOn, Runs::kNowhere}},
      {"Optional", {PassOn, Runs::kNowhere}},
      {"OptionalGetElement",
       {[](NodeImporter& n) {
          return HasElement(n) ? PassOn(n) : n.Fail(Invalid("the optional is empty"));
        },
        Runs::kNowhere}},
      {"OptionalHasElement",
       {[](NodeImporter& n) { return n.Number(DType::kBool, HasElement(n) ? 1 : 0); },
        Runs::kNowhere}},
      {"SequenceAt",
       {ImportAt, Runs::kNowhere,
        "The position must be known when compiling, unless all elements have one static shape."}},
      {"SequenceConstruct", {ImportConstruct, Runs::kNowhere}},
      {"SequenceEmpty", {ImportConstruct, Runs::kNowhere}},
      {"SequenceErase", {Edits(false), Runs::kNowhere, kKnown}},
      {"SequenceInsert", {Edits(true), Runs::kNowhere, kKnown}},
      {"SequenceLength",
       {[](NodeImporter& n) { return n.Reshape(n.List({std::ssize(n.InputSequence(0))}), {}); },
        Runs::kNowhere}},
  };
  for (auto& [type, entry] : table) entry.takes_sequences = true;
  table.emplace("SplitToSequence", Operator(ImportSplit, Runs::kVector,
                                            "The number of parts must be known when compiling."));
  return table;
}

}  // namespace kiln::ir
