// Control flow. A subgraph is a graph of its own: the outer values that it uses, its captures, are
// the last inputs of both the node and each of its subgraphs, and are never constants.
//
//   node's inputs                          subgraph's inputs             subgraph's outputs
//   if(condition, captures)                (captures)                    results
//   case(index, captures)                  (captures)                    results
//   loop(count?, go?, carried, captures)   (number, carried, captures)   go, carried, scanned
//
// So input i of the node goes with input i - 1 of a subgraph. ir/inference.h has their types.
#ifndef KILN_IR_OPS_CONTROL_OPS_H_
#define KILN_IR_OPS_CONTROL_OPS_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "ir/attributes.h"
#include "ir/op_schema.h"

namespace kiln::ir::ops {

// Runs the first of two subgraphs if the condition, one bool, is true.
extern const OpSchema kIf;

// Runs the subgraph with this index, one integer. Any other index is an error.
extern const OpSchema kCase;

// Runs its subgraph for the numbers 0, 1 and so on, while they are below `count` and `go` is true.
// Its results are the last carried values, and then each scanned value of all iterations, stacked
// along a new first axis.
extern const OpSchema kLoop;
struct LoopAttributes {
  int64_t carried = 0;
  void Fields(auto&& visit) { visit("carried", carried); }
};
inline constexpr size_t kFirstCarried = 2;  // Among a loop's inputs.

// fail(): ends the run with an error. It stands in a branch that cannot run at the given shapes.
extern const OpSchema kFail;
struct FailAttributes {
  std::string message;
  std::string type;  // Of the result that it never gives.
  void Fields(auto&& visit) {
    visit("message", message);
    visit("type", type);
  }
};

inline bool IsControlFlow(const OpSchema& op) {
  return &op == &kIf || &op == &kCase || &op == &kLoop;
}

// The value of a condition, an index or a count.
absl::StatusOr<int64_t> SingleNumber(const Tensor& tensor);

// Which of `count` branches runs: a bool chooses as for kIf, and an integer as for kCase.
absl::StatusOr<size_t> ChooseBranch(const Tensor& selector, size_t count);

// The type of `count` values of this type when stacked.
absl::StatusOr<TensorType> Stacked(TensorType type, int64_t count);

// The result of scanning a value of this type in no iteration. Its open sizes count as 0.
absl::StatusOr<TensorType> EmptyScan(TensorType scanned);

// A loop's scanned value must have one type in all iterations.
absl::Status CheckScanned(const TensorType& first, const TensorType& later);

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_CONTROL_OPS_H_
