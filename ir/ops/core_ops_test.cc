#include <string>

#include "absl/strings/str_split.h"
#include "base/status_matchers.h"
#include "ir/interpreter.h"
#include "ir/text.h"

namespace kiln::ir {
namespace {

struct Case {
  absl::string_view operands;  // Those of %a, %b, ..., with ';' between them.
  absl::string_view call;
  absl::string_view expected;
};

// An operand with "=" is a constant, and any other an input.
absl::StatusOr<Graph> GraphOf(const Case& test) {
  std::string text;
  std::string name = "a";
  for (const absl::string_view operand : absl::StrSplit(test.operands, ';')) {
    absl::StrAppend(&text, absl::StrContains(operand, '=') ? "const %" : "input %", name, " : ",
                    operand, "\n");
    ++name[0];
  }
  return ParseGraph(absl::StrCat(text, "%y = ", test.call, " output %y"), OpRegistry());
}

void ExpectValues(std::initializer_list<Case> cases) {
  for (const Case& test : cases) {
    SCOPED_TRACE(test.call);
    KILN_ASSERT_OK_AND_ASSIGN(const Graph graph, GraphOf(test));
    KILN_ASSERT_OK_AND_ASSIGN(const auto outputs, Interpret(graph, {}));
    Graph result{.output_names = {"y"}};
    result.body.outputs = {result.AddConstant("y", outputs[0])};
    EXPECT_EQ(PrintGraph(result), absl::StrCat("const %y : ", test.expected, "\noutput %y\n"));
  }
}

TEST(Reference, Elementwise) {
  ExpectValues({
      {"f32[2,1] = [1, 2]; f32[3] = [10, 20, 30]", "elementwise(%a, %b) {formula = <sub($1, $0)>}",
       "f32[2,3] = [9, 19, 29, 8, 18, 28]"},
      {"f32[4] = [nan, -1.9, 300, -inf]", "elementwise(%a) {formula = <i8($0)>}",
       "i8[4] = [0, -1, 127, -128]"},
      {"f16[1] = 2048", "elementwise(%a) {formula = <sub(add($0, 1), $0)>}", "f16[1] = 0"},
      {"i8[2] = [127, -128]", "elementwise(%a) {formula = <i32(add($0, 1))>}",
       "i32[2] = [-128, -127]"},
      {"i64[3] = [-7, 7, -9223372036854775808]; i64[3] = [2, 0, -1]",
       "elementwise(%a, %b) {formula = <div($0, $1)>}", "i64[3] = [-3, 0, -9223372036854775808]"},
      {"i32[3] = [2, 2, -1]; i32[3] = [10, -1, -3]",
       "elementwise(%a, %b) {formula = <pow($0, $1)>}", "i32[3] = [1024, 0, -1]"},
      {"f32[3] = [nan, 0.5, 1.5]", "elementwise(%a) {formula = <max(round($0), -1)>}",
       "f32[3] = [nan, 0, 2]"},
      {"f32[0,3] = []", "elementwise(%a) {formula = <less($0, 0)>}", "bool[0,3] = []"},
  });
}

TEST(Reference, Reductions) {
  ExpectValues({
      {"f32[2,3] = [1, 2, 3, 4, 5, 6]", "reduce(%a, [-2]) {kind = mean, keep_dims = 0}",
       "f32[3] = [2.5, 3.5, 4.5]"},
      {"f16[4096] = 1", "reduce(%a)", "f16[1] = 4096"},
      {"i32[0] = []", "reduce(%a) {kind = min}", "i32[1] = 2147483647"},
      {"bool[2,2] = [0, 0, 0, 1]", "reduce(%a, [1]) {kind = max}", "bool[2,1] = [0, 1]"},
      {"f32[2,2] = [1000, 0, 1000, -inf]", "softmax(%a)", "f32[2,2] = [0.5, 1, 0.5, 0]"},
  });
}

TEST(Reference, Contractions) {
  ExpectValues({
      {"f32[2,1,2] = [1, 2, 3, 4]; f32[2,2] = [1, 0, -1, -1]; f32[2] = [10, 1]",
       "matmul(%a, %b, %c) {transpose_b = 1, activation = leaky_relu, slope = 0.5}",
       "f32[2,1,2] = [11, -1, 13, -3]"},
      {"f32[1,0] = []; f32[0,2] = []; f32[2] = [1, 2]", "matmul(%a, %b, %c)", "f32[1,2] = [1, 2]"},
      {"f32[1,2,1,3] = [1, 2, 3, 4, 5, 6]; f32[2,1,1,2] = [1, 10, 1, -1]",
       "conv(%a, %b) {groups = 2, dilations = [1, 2], pads = [0, 1, 0, 0]}",
       "f32[1,2,1,2] = [20, 31, -5, -2]"},
      {"f32[1,1,1,3] = [1, 2, 3]; f32[1,1,1,2] = [1, 10]", "conv(%a, %b) {auto_pad = same_lower}",
       "f32[1,1,1,3] = [10, 21, 32]"},
      {"f32[1,1,1,4] = [2, 4, 6, 8]",
       "pool(%a) {kind = mean_with_pads, kernel = [1, 2], strides = [1, 2], pads = [0, 1, 0, 0], "
       "ceil_mode = 1}",
       "f32[1,1,1,3] = [1, 5, 8]"},
      {"i8[1,1,1,2] = [-5, -7]", "pool(%a) {kernel = [1, 2], pads = [0, 1, 0, 1]}",
       "i8[1,1,1,3] = [-5, -5, -7]"},
  });
}

TEST(Reference, Movement) {
  constexpr absl::string_view kMatrix = "u8[2,3] = [1, 2, 3, 4, 5, 6]";
  ExpectValues({
      {kMatrix, "transpose(%a) {perm = [1, 0]}", "u8[3,2] = [1, 4, 2, 5, 3, 6]"},
      {kMatrix, "slice(%a, [9], [-9], [-1], [-2])", "u8[2,2] = [3, 1, 6, 4]"},
      {kMatrix, "slice(%a, [-1], [-9], [1], [-9223372036854775808])", "u8[2,1] = [3, 6]"},
      {kMatrix, "gather(%a, [-1, 0]) {axis = 1}", "u8[2,2] = [3, 1, 6, 4]"},
      {kMatrix, "concat(%a, %a) {axis = 1}", "u8[2,6] = [1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6]"},
      {kMatrix, "pad(%a, [-1, -1, 0, 3]) {mode = reflect}", "u8[1,5] = [5, 6, 5, 6, 5]"},
      {kMatrix, "pad(%a, [0, 4, -1, 0]) {mode = wrap}", "u8[1,7] = [3, 1, 2, 3, 1, 2, 3]"},
      {"f32[0] = []; f32[] = 7", "pad(%a, [1, 1], %b)", "f32[2] = 7"},
      {"f32[2,1] = [1, 2]", "expand(%a, [2])", "f32[2,2] = [1, 1, 2, 2]"},
      {"i32[] = 5; i32[] = 0; i32[] = -2", "range(%a, %b, %c)", "i32[3] = [5, 3, 1]"},
  });
}

TEST(Inference, KeepsWhatIsKnownOfOpenShapes) {
  const Case cases[] = {
      {"f32[s0,1,s1,s2]; f32[s0,s3,4,s4]", "elementwise(%a, %b) {formula = <add($0, $1)>}",
       "f32[s0,s3,4,?]"},
      {"f32[*]; f32[8,3,3,3]", "conv(%a, %b)", "f32[?,8,?,?]"},
      {"f32[s0,3,s1,s2]", "pool(%a) {kernel = [3, 3], pads = [1, 0, 1, 0]}", "f32[s0,3,s1,?]"},
      {"f32[s0,4,6]", "reshape(%a, [0, -1, 2])", "f32[s0,12,2]"},
      {"f32[4]; i64[3]", "reshape(%a, %b)", "f32[?,?,?]"},
      {"f32[4]; i64[?]", "expand(%a, %b)", "f32[*]"},
      {"f32[4,5]; i64[1]", "slice(%a, %b, %b, [1])", "f32[4,?]"},
      {"f32[4,5]; i64[1]", "reduce(%a, %b) {keep_dims = 0}", "f32[*]"},
      {"f32[*]; f32[s0,3]", "concat(%a, %b) {axis = 1}", "f32[s0,?]"},
      {"f32[s0,s1,3]; f32[*]", "matmul(%a, %b)", "f32[*]"},
      {"f32[s0,2]", "pad(%a, [0, 1, 0, 1])", "f32[s0,4]"},
  };
  for (const Case& test : cases) {
    KILN_ASSERT_OK_AND_ASSIGN(const Graph graph, GraphOf(test));
    EXPECT_EQ(ToString(graph[graph.body.outputs[0]].type), test.expected) << test.call;
  }
}

TEST(Inference, SaysWhatWasNeededAndWhatWasFound) {
  const Case cases[] = {
      {"f32[2]; f32[3]", "elementwise(%a, %b) {formula = <add($0, $1)>}",
       "the shapes [2] and [3] do not broadcast"},
      {"f32[2,3]", "matmul(%a, %a)", "\"a\" has 3 columns, but \"a\" has 2 rows"},
      {"f16[2,2]; bf16[2]", "matmul(%a, %a, %b)",
       "needs a bias of type f32[2], but \"b\" is bf16[2]"},
      {"f32[1,4,2,2]", "conv(%a)", "input 1 (w) is missing"},
      {"f32[1,4,2,2]", "pool(%a) {kernel = [3, 1]}", "the window spans 3 positions"},
      {"f32[1,4,2,2]", "pool(%a) {kernel = [1, 1], strides = [0, 1]}",
       "the strides must be 2 values from 1"},
      {"f32[6]", "reshape(%a, [4, -1])", "cannot reshape \"a\", which is f32[6], to [4,-1]"},
      {"f32[2,2]", "transpose(%a) {perm = [1, 1]}", "is not a permutation"},
      {"f32[2]", "slice(%a, [0], [1], [0], [0])", "the step of axis 0 is 0"},
      {"f32[2]", "gather(%a, [2])", "index 2 is out of range"},
      {"f32[2]", "pad(%a, [9223372036854775807, 1])", "too large"},
      {"f32[2]", "pad(%a, [-2, -1])", "crop more than the 2 elements"},
  };
  for (const Case& test : cases) EXPECT_THAT(GraphOf(test), FailsWith(std::string(test.expected)));
}

TEST(Inference, EnforcesTheFormatRules) {
  constexpr absl::string_view kOperands =
      "f32[1,20,2,2]{nc1hwc0} = 0; f32[20,1,1]; bool[2]; f32[20,10,1,1]{fractal_z} = 0";
  const std::pair<const char*, const char*> cases[] = {
      {"elementwise(%a, %b) {formula = <add($0, $1)>}", "with the channels and blocks of"},
      {"elementwise(%a, %c) {formula = <select($1, $0, 0)>}", "with the channels and blocks of"},
      {"conv(%a, %d) {groups = 2}", "no kernel convolves"},
      {"reduce(%a, [1])", "only H and W"},
      {"concat(%a, %a) {axis = 1}", "whole blocks"},
      {"slice(%a, [4], [20], [1])", "from the start of a block"},
      {"gather(%a, [0]) {axis = 1}", "leave the channels alone"},
      {"pad(%a, [0, 0, 0, 0, 0, 1, 0, 0])", "channels are left alone"},
      {"softmax(%a)", "needs x in format nd"},
      {"relayout(%a) {format = nz}", "needs x in format nd"},
  };
  for (const auto& [call, message] : cases)
    EXPECT_THAT(GraphOf({kOperands, call}), FailsWith(message));
}

}  // namespace
}  // namespace kiln::ir
