// A small execute graph with every kind of declaration and step, and some statements, for tests.
#ifndef KILN_IR_EXEC_EXAMPLE_H_
#define KILN_IR_EXEC_EXAMPLE_H_

#include "absl/strings/string_view.h"

namespace kiln::exec {

inline constexpr absl::string_view kExample = R"(executable
chip Ascend910B4
constant 0 : i64[1] = "0100000000000000"
input 0 x : f32[?,3]
output 0 sums : f32[?,1]
output 1 turned : f32[3,?]
zero_copy auto
copied 1 "for the test"
gear 0 (f32[2,3]) -> (f32[2,1], f32[3,2])
arena 0 local
operation 0 flip = transpose {perm = [1, 0]} inputs 1 outputs 1
main(%0) {
  %1 = allocator()
  %2 = destination 0()
  %3 = destination 1()
  %4 = gear()
  %5, %6 = case(%4, %2) @gears block(%7) {
    %8 = describe() : f32[2,1]
    %9 = allocate(%1, %8, %7) @sum
    %10 = infer 0(%0)
    %11 = allocate(%1, %10, _)
    launch 0(_, _, %0, %11)
    call 0(%0, %9, %11)
    yield(%9, %11)
  }
  deliver(%2, %5)
  free(%5)
  deliver(%3, %6)
}

section 0
streams 2
events 1
input 0 "x:0" : f32[2,3]
output 0 y : f32[2,1]
output 1 z : f32[3,2]
arena 0 bytes 128 bound 64
%0 "x:0" : f32[2,3] = input 0 + 0
%1 turned : f32[3,2] = arena 0 + 64
%2 axes : i64[1] = constant 0 + 0
%3 y : f32[2,1] = output 0 + 0
%4 z : f32[3,2] = output 1 + 0
%5 empty : f32[0] = nowhere
stream 0 launch turn = transpose(%0) {perm = [1, 0]} -> (%1)
stream 0 record 0
stream 0 launch sum = reduce(%0, %2) -> (%3)
stream 1 wait 0
stream 1 copy %1 -> %4
)";

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_EXAMPLE_H_
