#include "lowering/graph/layout.h"

#include "base/status_matchers.h"
#include "lowering/graph/pass_testing.h"

namespace kiln::lowering {
namespace {

TEST(AssignLayouts, ConvertsOnceAtEachEnd) {
  ExpectRewrite(AssignLayouts, R"(
    input %x : f32[1,16,s0,4]
    const %w : f32[16,1,1,1] = nan
    const %per_channel : f32[16,1,1] = nan
    const %per_column : f32[4] = nan
    %a = conv(%x, %w) {groups = 16}
    %b = elementwise(%a, %x, %per_channel, %per_column) {formula = <add(mul_add($0, $2, $1), $3)>}
    %c = concat(%b, %a) {axis = 1}
    %d = slice(%c, [16], [20], [1])
    %e = pad(%d, [0, 0, 1, 1, 0, 0, 0, 0])
    %f = gather(%e, [0, 0, 3]) {axis = 3}
    %g = pool(%f) {kernel = [2, 2]}
    %h = reduce(%g, [2, 3])
    output %h)",
                R"(
    input %x : f32[1,16,s0,4]
    const %w : f32[16,1,1,1]{depthwise} = 0
    const %per_channel : f32[1,16,1,1]{nc1hwc0} = 0
    const %per_column : f32[4] = 0
    %in = relayout(%x) {format = nc1hwc0}
    %a = conv(%in, %w) {groups = 16}
    %b = elementwise(%a, %in, %per_channel, %per_column) {formula = <add(mul_add($0, $2, $1), $3)>}
    %c = concat(%b, %a) {axis = 1}
    %d = slice(%c, [16], [20], [1])
    %e = pad(%d, [0, 0, 1, 1, 0, 0, 0, 0])
    %f = gather(%e, [0, 0, 3]) {axis = 3}
    %g = pool(%f) {kernel = [2, 2]}
    %h = reduce(%g, [2, 3])
    %out = relayout(%h)
    output %out)");
}

TEST(AssignLayouts, StaysInNdWhereBlocksAreForbiddenOrNeedless) {
  ExpectRewrite(AssignLayouts, R"(
    input %x : f32[1,3,2,2]
    const %w : f32[5,3,1,1] = nan
    %a = conv(%x, %w)
    %ragged = concat(%a, %a) {axis = 1}
    %final = elementwise(%a) {formula = <tanh($0)>}
    output %a
    output %ragged
    output %final)",
                R"(
    input %x : f32[1,3,2,2]
    const %w : f32[5,3,1,1]{fractal_z} = 0
    %in = relayout(%x) {format = nc1hwc0}
    %blocked = conv(%in, %w) {zero_padded = 1}
    %a = relayout(%blocked)
    %ragged = concat(%a, %a) {axis = 1}
    %final = elementwise(%a) {formula = <tanh($0)>}
    output %a
    output %ragged
    output %final)");
}

TEST(AssignLayouts, PacksASharedConstantMatrixOnce) {
  ExpectRewrite(AssignLayouts, R"(
    input %x : f32[2,3]
    const %w : f32[3,3] = nan
    %a = matmul(%x, %w) {transpose_b = 1}
    %b = matmul(%a, %w) {transpose_b = 1}
    output %b)",
                R"(
    input %x : f32[2,3]
    const %w : f32[3,3]{nz} = 0
    %a = matmul(%x, %w)
    %b = matmul(%a, %w)
    output %b)");
}

TEST(AssignLayouts, LeavesItsOwnResultAlone) {
  ExpectUnchanged(AssignLayouts, R"(
    input %x : f32[1,3,2,2]
    %in = relayout(%x) {format = nc1hwc0}
    %y = pool(%in) {kernel = [2, 2]}
    %out = relayout(%y)
    output %out)");
}

}  // namespace
}  // namespace kiln::lowering
