#include "lowering/graph/simplify.h"

#include "base/status_matchers.h"
#include "lowering/graph/pass_testing.h"

namespace kiln::lowering {
namespace {

TEST(Simplify, DropsIdentities) {
  ExpectRewrite(Simplify, R"(
    input %x : f32[2,3]
    const %none : f32[0,3] = []
    %a = reshape(%x, [6])
    %b = reshape(%a, [2, 3])
    %c = transpose(%b) {perm = [1, 0]}
    %d = transpose(%c) {perm = [1, 0]}
    %e = slice(%d, [0], [99])
    %f = pad(%e, [0, 0, 0, 0])
    %g = concat(%none, %f)
    %h = expand(%g, [1, 3])
    %i = reduce(%h, [])
    %j = elementwise(%i) {formula = <f32($0)>}
    output %j)",
                "input %x : f32[2,3] output %x");
}

TEST(Simplify, KeepsAReversal) {
  ExpectUnchanged(Simplify, "input %x : f32[3] %y = slice(%x, [-1], [-9], _, [-1]) output %y");
}

TEST(Simplify, MergesChains) {
  ExpectRewrite(Simplify, R"(
    input %x : f32[2,3,20]
    %a = slice(%x, [1], [19], [2], [2])
    %b = slice(%a, [2], [9], [2], [3])
    %c = transpose(%b) {perm = [1, 0, 2]}
    %d = transpose(%c) {perm = [0, 2, 1]}
    output %d)",
                R"(
    input %x : f32[2,3,20]
    %b = slice(%x, [0, 0, 5], [2, 3, 23], _, [1, 1, 6])
    %d = transpose(%b) {perm = [1, 2, 0]}
    output %d)");
}

TEST(Simplify, MovingOnlyAxesOfSizeOneIsAReshape) {
  ExpectRewrite(Simplify, "input %x : f32[2,1,3] %y = transpose(%x) {perm = [0, 2, 1]} output %y",
                "input %x : f32[2,1,3] %y = reshape(%x, [2, 3, 1]) output %y");
}

TEST(Simplify, FoldsOnlyATransposeOfTheMatricesIntoAMatMul) {
  ExpectRewrite(Simplify, R"(
    input %x : f32[3,3,3]
    %a = transpose(%x) {perm = [1, 0, 2]}
    %b = transpose(%x) {perm = [0, 2, 1]}
    %y = matmul(%a, %b)
    output %y)",
                R"(
    input %x : f32[3,3,3]
    %a = transpose(%x) {perm = [1, 0, 2]}
    %y = matmul(%a, %x) {transpose_b = 1}
    output %y)");
}

TEST(Simplify, FoldsZeroPaddingIntoAConvolution) {
  ExpectRewrite(Simplify, R"(
    input %x : f32[1,2,4,4]
    const %w : f32[2,2,3,3] = nan
    %p = pad(%x, [0, 0, 1, 2, 0, 0, 3, 4])
    %y = conv(%p, %w) {pads = [1, 0, 0, 0]}
    output %y)",
                R"(
    input %x : f32[1,2,4,4]
    const %w : f32[2,2,3,3] = nan
    %y = conv(%x, %w) {pads = [2, 2, 3, 4]}
    output %y)");
}

TEST(Simplify, LeavesExpandingToBroadcasting) {
  ExpectRewrite(Simplify, R"(
    input %x : f32[4,3]
    input %row : f32[3]
    %e = expand(%row, [4, 1])
    %a = elementwise(%e) {formula = <exp($0)>}
    %y = elementwise(%a, %x) {formula = <add($0, $1)>}
    output %y)",
                R"(
    input %x : f32[4,3]
    input %row : f32[3]
    %a = elementwise(%row) {formula = <exp($0)>}
    %y = elementwise(%a, %x) {formula = <add($0, $1)>}
    output %y)");
}

}  // namespace
}  // namespace kiln::lowering
