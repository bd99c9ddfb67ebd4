#include "ir/exec/text.h"

#include <string>

#include "absl/strings/str_replace.h"
#include "base/status_matchers.h"
#include "ir/exec/example.h"

namespace kiln::exec {
namespace {

// Parsing also verifies.
absl::Status ParseWith(absl::string_view old_text, absl::string_view new_text) {
  return Parse(absl::StrReplaceAll(kExample, {{old_text, new_text}}), ir::OpRegistry()).status();
}

TEST(ExecText, PrintsWhatItParsed) {
  KILN_ASSERT_OK_AND_ASSIGN(const Executable executable, Parse(kExample, ir::OpRegistry()));
  EXPECT_EQ(Print(executable), kExample);
}

TEST(ExecText, KeepsAChangedChip) {
  KILN_ASSERT_OK_AND_ASSIGN(Executable executable, Parse(kExample, ir::OpRegistry()));
  executable.chip.dram_gbps /= 3;
  KILN_ASSERT_OK_AND_ASSIGN(const Executable parsed, Parse(Print(executable), ir::OpRegistry()));
  EXPECT_EQ(parsed.chip, executable.chip);
}

TEST(ExecText, PointsAtSyntaxErrors) {
  EXPECT_THAT(ParseWith("%4 z", "%7 z"), FailsWith("line 42, column 2: expected the number 4"));
  EXPECT_THAT(ParseWith("= reduce", "= twist"), FailsWith("there is no op \"twist\""));
  EXPECT_THAT(ParseWith("\"01000000", "\"01"), FailsWith("the bytes of i64[1] in hexadecimal"));
  EXPECT_THAT(ParseWith("wait 0", "sleep 0"), FailsWith("launch, copy, record or wait"));
}

TEST(ExecVerifier, RefusesIndicesThatDoNotExist) {
  EXPECT_THAT(ParseWith("arena 0 + 64", "arena 1 + 64"), FailsWith("there is no arena 1"));
  EXPECT_THAT(ParseWith("stream 1 copy", "stream 2 copy"), FailsWith("there is no stream 2"));
  EXPECT_THAT(ParseWith("wait 0", "wait 1"), FailsWith("there is no event 1"));
  EXPECT_THAT(ParseWith("(%0, %2)", "(%0, %9)"), FailsWith("there is no value 9"));
  EXPECT_THAT(ParseWith("-> %4", "-> _"), FailsWith("there is no value -1"));
  EXPECT_THAT(ParseWith("(%3)", "(%3) kernel 0 blocks 1 tiling []"), FailsWith("no kernel 0"));
}

TEST(ExecVerifier, RefusesValuesOutsideTheirBuffers) {
  EXPECT_THAT(ParseWith("+ 64", "+ 108"), FailsWith("do not lie inside arena 0"));
  EXPECT_THAT(ParseWith("+ 64", "+ -4"), FailsWith("do not lie inside arena 0"));
  EXPECT_THAT(ParseWith("+ 64", "+ 9223372036854775804"), FailsWith("do not lie inside"));
  EXPECT_THAT(ParseWith("+ 64", "+ 65"), FailsWith("not aligned"));
  EXPECT_THAT(ParseWith("f32[0]", "f32[1]"), FailsWith("have no place"));
  KILN_EXPECT_OK(ParseWith("+ 64", "+ 104"));
}

TEST(ExecVerifier, RefusesStepsThatDoNotSuitTheirValues) {
  EXPECT_THAT(ParseWith("perm = [1, 0]", "perm = [0, 1]"), FailsWith("gives f32[2,3], not"));
  EXPECT_THAT(ParseWith("constant 0 + 0", "input 0 + 0"), FailsWith("not a whole constant"));
  EXPECT_THAT(ParseWith("-> %4", "-> %3"), FailsWith("copies 24 bytes to 8"));
  EXPECT_THAT(ParseWith("-> %4", "-> %0"), FailsWith("writes %0, which lies in input 0"));
  EXPECT_THAT(ParseWith("-> %4", "-> %1"), FailsWith("overlaps"));
}

TEST(ExecVerifier, RefusesMissingWrites) {
  EXPECT_THAT(ParseWith("-> (%1)", "-> (%4)"), FailsWith("reads %1 before it is written"));
  EXPECT_THAT(ParseWith("stream 1 copy %1 -> %4", ""), FailsWith("not all of output \"z\""));
}

TEST(ExecVerifier, RefusesUnorderedSteps) {
  EXPECT_THAT(ParseWith("stream 1 wait 0", ""), FailsWith("no event orders them"));
  EXPECT_THAT(ParseWith("stream 0 record 0", ""), FailsWith("before its record"));
  EXPECT_THAT(ParseWith("stream 1 wait", "stream 1 record"), FailsWith("records event 0 again"));
  EXPECT_THAT(ParseWith("%1 -> %4", "%1 -> %4 stream 0 copy %0 -> %1"),
              FailsWith("steps 4 and 5 use the same memory"));
}

TEST(ExecVerifier, RefusesStatementsWithTheWrongRegisters) {
  EXPECT_THAT(ParseWith("deliver(%3, %6)", "deliver(%3, %5)"), FailsWith("not set, or is freed"));
  EXPECT_THAT(ParseWith("deliver(%3, %6)", "deliver(%3, %11)"), FailsWith("not set, or is freed"));
  EXPECT_THAT(ParseWith("%9, %11)\n    yield", "%9, %10)\n    yield"),
              FailsWith("operand 2 holds the wrong thing"));
  EXPECT_THAT(ParseWith("call 0(%0, ", "call 0("), FailsWith("it needs 3 operands, not 2"));
  EXPECT_THAT(ParseWith("%10 = infer", "%8 = infer"), FailsWith("set twice"));
  EXPECT_THAT(ParseWith("yield(", "free(%0) yield("), FailsWith("belongs to another block"));
  EXPECT_THAT(ParseWith("yield(%9, %11)", "yield(%9)"), FailsWith("a block yields 1 values"));
  EXPECT_THAT(ParseWith("call 0", "call 1"), FailsWith("there is no section 1"));
  EXPECT_THAT(ParseWith("infer 0", "infer 1"), FailsWith("there is no operation 1"));
  EXPECT_THAT(ParseWith("deliver(%3, %6)", ""), FailsWith("\"turned\" is delivered 0 times"));
}

}  // namespace
}  // namespace kiln::exec
