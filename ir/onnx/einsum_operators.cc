// Einsum, as diagonals, sums and one matmul for each further input.
#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "ir/onnx/operators.h"

namespace kiln::ir {
namespace {

// A tensor with a letter for each axis. The axes of an ellipsis are digits, with '0' for the last.
struct Labelled {
  ValueId value;
  std::string labels;
};

std::string Filter(const std::string& labels, absl::FunctionRef<bool(char)> keep) {
  std::string kept;
  std::ranges::copy_if(labels, std::back_inserter(kept), keep);
  return kept;
}

std::string WithEllipsis(const std::string& term, int64_t axes) {
  std::string digits;
  for (int64_t i = 0; i < std::min<int64_t>(axes, kMaxRank); ++i)
    digits.insert(digits.begin(), static_cast<char>('0' + i));
  return absl::StrReplaceAll(term, {{"...", digits}});
}

// `labels` are some order of the tensor's own.
ValueId Arranged(NodeImporter& n, const Labelled& x, const std::string& labels) {
  Dims perm;
  for (const char label : labels) perm.push_back(static_cast<int64_t>(x.labels.find(label)));
  return n.Transpose(x.value, perm);
}

void TakeDiagonals(NodeImporter& n, Labelled& x) {
  for (size_t first = 0; first < x.labels.size();) {
    const char label = x.labels[first];
    const size_t second = x.labels.find(label, first + 1);
    if (second == std::string::npos) {
      ++first;
      continue;
    }
    x.labels[second] = '*';
    const std::string others =
        Filter(x.labels, [&](char other) { return other != '*'; }).erase(first, 1);
    Dims perm;
    for (size_t i = 0; i < x.labels.size(); ++i) {
      if (i != first && i != second) perm.push_back(static_cast<int64_t>(i));
    }
    perm.insert(perm.end(), {static_cast<int64_t>(first), static_cast<int64_t>(second)});
    const ValueId squares = n.Transpose(x.value, perm);
    const ValueId side = n.Sizes(squares, -1);
    const ValueId flat =
        n.ReshapeTo(squares, {n.Sizes(squares, 0, -2), n.Elementwise("mul($0, $0)", {side})});
    x = {n.Add(ops::kSlice, {flat, n.List({0}), n.List({INT64_MAX}), n.List({-1}),
                             n.Elementwise("add($0, 1)", {side})}),
         others + label};
  }
}

void SumAllBut(NodeImporter& n, Labelled& x, const std::string& needed) {
  Dims axes;
  for (int64_t i = 0; i < std::ssize(x.labels); ++i) {
    if (!absl::StrContains(needed, x.labels[i])) axes.push_back(i);
  }
  x = {n.Reduce(ops::Reduction::kSum, x.value, n.List(axes), false),
       Filter(x.labels, [&](char label) { return absl::StrContains(needed, label); })};
}

Labelled Contract(NodeImporter& n, Labelled a, Labelled b, const std::string& needed) {
  // A summed axis of size 1 broadcasts, which leaves the other factor to be summed by itself.
  for (Labelled* x : {&a, &b}) {
    const Dims shape = n.TypeOf(x->value).shape;
    const std::string longer = Filter(x->labels, [&](char label) {
      return shape.size() != x->labels.size() || shape[x->labels.find(label)] != 1;
    });
    if (longer != x->labels) SumAllBut(n, *x, needed + longer);
  }
  SumAllBut(n, a, needed + b.labels);
  SumAllBut(n, b, needed + a.labels);
  const auto is_shared = [&](char label) {
    return absl::StrContains(a.labels, label) && absl::StrContains(b.labels, label);
  };
  const std::string batch = Filter(
      a.labels, [&](char label) { return is_shared(label) && absl::StrContains(needed, label); });
  const std::string summed =
      Filter(a.labels, [&](char label) { return !absl::StrContains(needed, label); });
  const std::string rows = Filter(a.labels, std::not_fn(is_shared));
  const std::string columns = Filter(b.labels, std::not_fn(is_shared));
  const ValueId left = Arranged(n, a, batch + rows + summed);
  const ValueId right = Arranged(n, b, batch + summed + columns);
  const int64_t outer = std::ssize(batch);
  const auto matrices = [&](ValueId x, int64_t cut) {
    return n.ReshapeTo(x, {n.Sizes(x, 0, outer), n.Volume(x, outer, cut), n.Volume(x, cut)});
  };
  const ValueId product = n.MatMul(matrices(left, outer + std::ssize(rows)),
                                   matrices(right, outer + std::ssize(summed)));
  return {n.ReshapeTo(product,
                      {n.Sizes(product, 0, outer), n.Sizes(left, outer, outer + std::ssize(rows)),
                       n.Sizes(right, outer + std::ssize(summed))}),
          batch + rows + columns};
}

ValueId ImportEinsum(NodeImporter& n) {
  const std::string equation =
      absl::StrReplaceAll(n.Find<std::string>("equation").value_or(""), {{" ", ""}});
  const auto wrong = [&] {
    return n.Fail(Invalid("the equation \"", equation, "\" does not suit the inputs"));
  };
  const std::vector<std::string> sides = absl::StrSplit(equation, "->");
  const std::vector<std::string> terms = absl::StrSplit(sides[0], ',');
  if (sides.size() > 2 || terms.size() != n.inputs().size() ||
      std::ranges::any_of(equation, absl::ascii_isdigit))
    return wrong();
  std::vector<Labelled> inputs;
  std::string all;
  int64_t ellipsis = 0;
  for (const std::string& term : terms) {
    const ValueId x = n.Input(inputs.size());
    const int64_t axes = n.Rank(x) - std::ssize(WithEllipsis(term, 0));
    const std::string& labels = inputs.emplace_back(Labelled{x, WithEllipsis(term, axes)}).labels;
    if (std::ssize(labels) != n.Rank(x) || !std::ranges::all_of(labels, absl::ascii_isalnum))
      return wrong();
    ellipsis = std::max(ellipsis, axes);
    all += labels;
  }
  std::string single = Filter(all, [&](char label) {
    return absl::ascii_isalpha(label) && std::ranges::count(all, label) == 1;
  });
  std::ranges::sort(single);
  const std::string output = WithEllipsis(sides.size() > 1 ? sides[1] : "..." + single, ellipsis);
  if (std::ranges::any_of(output, [&](char label) {
        return !absl::StrContains(all, label) || std::ranges::count(output, label) > 1;
      }))
    return wrong();

  for (Labelled& input : inputs) TakeDiagonals(n, input);
  Labelled result = inputs[0];
  for (size_t i = 1; i < inputs.size(); ++i) {
    std::string needed = output;
    for (const Labelled& later : std::span(inputs).subspan(i + 1)) needed += later.labels;
    result = Contract(n, result, inputs[i], needed);
  }
  SumAllBut(n, result, output);
  return Arranged(n, result, output);
}

}  // namespace

OperatorTable EinsumOperators() {
  return {{"Einsum",
           {ImportEinsum, Runs::kCubeAndVector,
            "Inputs are multiplied from left to right. A summed axis broadcasts only if its size "
            "is known to be 1."}}};
}

}  // namespace kiln::ir
