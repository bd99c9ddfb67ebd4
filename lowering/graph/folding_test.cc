#include "lowering/graph/folding.h"

#include "base/status_matchers.h"
#include "lowering/graph/pass_testing.h"

namespace kiln::lowering {
namespace {

TEST(FoldConstants, FoldsTheKnownPartOfAShapeAndRefinesItsUsers) {
  ExpectRewrite(FoldConstants, R"(
    input %x : f32[s0,3,4]
    %tail = shape(%x) {start = 1}
    %size = reduce(%tail) {kind = prod}
    %list = concat([-1], %size)
    %y = reshape(%x, %list) : f32[?,?]
    output %y)",
                R"(
    input %x : f32[s0,3,4]
    %y = reshape(%x, [-1, 12]) : f32[s0,12]
    output %y)");
}

TEST(FoldConstants, DoesNotBlowUpASmallConstant) {
  ExpectUnchanged(FoldConstants, R"(
    const %one : f32[] = 1
    %y = expand(%one, [4096, 4096])
    output %y)");
}

TEST(FoldConstants, KnowsEveryEmptyTensor) {
  ExpectRewrite(FoldConstants, R"(
    input %x : f32[2,0]
    %e = elementwise(%x) {formula = <exp($0)>}
    %y = reduce(%x, [1]) {kind = prod}
    output %e
    output %y)",
                R"(
    input %x : f32[2,0]
    const %e : f32[2,0] = []
    const %y : f32[2,1] = 1
    output %e
    output %y)");
}

TEST(RemoveDeadCode, KeepsUnusedInputs) {
  ExpectRewrite(RemoveDeadCode, R"(
    input %x : f32[2]
    input %unused : f32[2]
    %a = softmax(%unused)
    %b = concat(%a, %x)
    output %x)",
                R"(
    input %x : f32[2]
    input %unused : f32[2]
    output %x)");
}

}  // namespace
}  // namespace kiln::lowering
