#include "lowering/graph/cube_fusion.h"

#include <string>

#include "base/status_matchers.h"
#include "lowering/graph/pass_testing.h"

namespace kiln::lowering {
namespace {

std::string AfterConv(absl::string_view rest, absl::string_view attributes = "") {
  return absl::StrCat(R"(
    input %x : f32[1,2,3,3]
    const %w : f32[3,2,1,1] = nan
    const %b : f32[3] = nan
    const %scale : f32[3,1,1] = nan
    %c = conv(%x, %w, %b))",
                      attributes, rest);
}

TEST(FoldScaleAndShift, FoldsABatchNormIntoAConvolution) {
  ExpectRewrite(FoldScaleAndShift, AfterConv(R"(
    const %shift : f32[1,3,1,1] = nan
    %n = elementwise(%c, %scale, %shift) {formula = <mul_add($0, $1, $2)>}
    %y = elementwise(%n) {formula = <div(sub(1, $0), 4)>}
    output %y)"),
                AfterConv(" output %c"));
}

TEST(FoldScaleAndShift, ScalesTheRowsOfTransposedWeights) {
  ExpectRewrite(FoldScaleAndShift, R"(
    input %x : f16[2,3]
    const %w : f16[3,3] = nan
    const %s : f32[3] = nan
    %m = matmul(%x, %w) {transpose_b = 1}
    %y = elementwise(%m, %s) {formula = <f16(mul_add(f32($0), $1, 1))>}
    output %y)",
                R"(
    input %x : f16[2,3]
    const %w : f16[3,3] = nan
    const %bias : f32[3] = 1
    %y = matmul(%x, %w, %bias) {transpose_b = 1}
    output %y)");
}

TEST(FoldScaleAndShift, LeavesAloneWhatIsNoChannelMapOfASoleUse) {
  const std::string scaled = " %y = elementwise(%c, %scale) {formula = <mul($0, $1)>} output %y";
  ExpectUnchanged(FoldScaleAndShift, AfterConv(scaled + " output %c"));
  ExpectUnchanged(FoldScaleAndShift, AfterConv(scaled, " {activation = relu}"));
  ExpectUnchanged(FoldScaleAndShift,
                  AfterConv(" %y = elementwise(%c, %b) {formula = <add($0, $1)>} output %y"));
  ExpectUnchanged(FoldScaleAndShift,
                  AfterConv(" %y = elementwise(%c) {formula = <mul($0, $0)>} output %y"));
  ExpectUnchanged(FoldScaleAndShift,
                  AfterConv(" %y = elementwise(%c) {formula = <div($0, 0)>} output %y"));
}

TEST(FuseActivations, FusesALeakyRelu) {
  ExpectRewrite(
      FuseActivations,
      AfterConv(
          " %y = elementwise(%c) {formula = <select(less($0, 0), mul($0, 0.25), $0)>} output %y"),
      AfterConv(" output %c", " {activation = leaky_relu, slope = 0.25}"));
}

TEST(FuseActivations, FusesAReluAcrossAReshape) {
  const std::string reshaped = " %r = reshape(%c, [3, 9])";
  ExpectRewrite(FuseActivations,
                AfterConv(reshaped + " %y = elementwise(%r) {formula = <max($0, 0)>} output %y"),
                AfterConv(reshaped + " output %r", " {activation = relu}"));
}

TEST(FuseActivations, LeavesOtherFloorsAlone) {
  ExpectUnchanged(FuseActivations,
                  AfterConv(" %y = elementwise(%c) {formula = <max($0, 1)>} output %y"));
}

}  // namespace
}  // namespace kiln::lowering
