#include "ir/inference.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "base/status_matchers.h"
#include "ir/text.h"

namespace kiln::ir {
namespace {

// The type of %y.
absl::StatusOr<std::string> TypeOfY(absl::string_view nodes) {
  KILN_ASSIGN_OR_RETURN(
      const Graph graph,
      ParseGraph(absl::StrCat("input %x : f32[?,6] input %p : bool[] input %n : i64[] ", nodes,
                              " output %y"),
                 {}));
  return ToString(graph[graph.body.outputs[0]].type);
}

TEST(Inference, KeepsTheKnownEntriesOfAList) {
  EXPECT_EQ(
      TypeOfY("%s = shape(%x) %t = gather(%s, [1, 0]) %u = concat(%t, [1]) %y = reshape(%x, %u)")
          .value(),
      "f32[6,?,1]");
  EXPECT_EQ(TypeOfY("%s = shape(%x) %u = concat([3], %s) %y = expand(%x, %u)").value(),
            "f32[3,?,6]");
}

TEST(Inference, JoinsBranches) {
  EXPECT_EQ(TypeOfY("%y = if(%p) then { yield %x } else { %t = reduce(%x) yield %t }").value(),
            "f32[?,?]");
  EXPECT_EQ(
      TypeOfY("%y = if(%p) then { yield %x } else { %t = reshape(%x, [-1]) yield %t }").value(),
      "f32[*]");
}

TEST(Inference, WidensACarriedValueUntilItHolds) {
  EXPECT_EQ(TypeOfY("%y = loop(%n, _, %x) body(%i, %v) { yield %p, %v }").value(), "f32[?,6]");
  EXPECT_EQ(
      TypeOfY("%y = loop(%n, _, %x) body(%i, %v) { %w = concat(%v, %v) {axis = 1} yield %p, %w }")
          .value(),
      "f32[?,?]");
  EXPECT_EQ(TypeOfY("%y = loop(%n) body(%i) { yield %p, %x }").value(), "f32[?,?,6]");
}

TEST(Inference, RefusesIllFormedControlFlow) {
  EXPECT_THAT(TypeOfY("%y = if(%n) then { yield %x } else { yield %x }"),
              FailsWith("the condition must be one bool"));
  EXPECT_THAT(TypeOfY("%y = if(%p) then { yield %x }"), FailsWith("cannot have 1 subgraphs"));
  EXPECT_THAT(TypeOfY("%y = if(%p) then { yield %x } else { yield %n }"),
              FailsWith("f32 in one branch, but i64 in another"));
  EXPECT_THAT(TypeOfY("%y = if(%p) then { yield %x } else { yield %x, %x }"),
              FailsWith("one branch has 1 results"));
  EXPECT_THAT(TypeOfY("%y = if(%p) then { %t = softmax(%x) yield %t } else { yield %t }"),
              FailsWith("%t is not defined"));
  EXPECT_THAT(TypeOfY("%y = loop(%n, _, %x) body(%i, %v) { yield %p, %n }"),
              FailsWith("carried value 0 is f32"));
  EXPECT_THAT(TypeOfY("%y = loop(%n, _, %x) body(%i, %v) { yield %v, %v }"),
              FailsWith("the body's condition"));
}

}  // namespace
}  // namespace kiln::ir
