// A small execute graph with every kind of declaration and step, for tests.
#ifndef KILN_IR_EXEC_EXAMPLE_H_
#define KILN_IR_EXEC_EXAMPLE_H_

#include "absl/strings/string_view.h"

namespace kiln::exec {

inline constexpr absl::string_view kExample = R"(executable
chip Ascend910B4
streams 2
events 1
input 0 "x:0" : f32[2,3]
output 0 y : f32[2,1]
output 1 z : f32[3,2]
arena 0 bytes 128 bound 64
constant 0 : i64[1] = "0100000000000000"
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
