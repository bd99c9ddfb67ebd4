// Ops in which each step may depend on the one before.
#ifndef KILN_IR_OPS_SEQUENTIAL_OPS_H_
#define KILN_IR_OPS_SEQUENTIAL_OPS_H_

#include <array>
#include <cstdint>

#include "ir/attributes.h"
#include "ir/op_schema.h"

namespace kiln::ir::ops {

// scatter(x, rows, updates): x is [N,W]. For each of the i64[K] rows in turn, that row of x is
// combined with the next of the updates, which are [K,W].
extern const OpSchema kScatter;
enum class Combination : uint8_t { kNone, kAdd, kMul, kMax, kMin };  // kNone replaces it.
constexpr auto EnumNames(Combination) { return std::array{"none", "add", "mul", "max", "min"}; }
struct ScatterAttributes {
  Combination combination = Combination::kNone;
  void Fields(auto&& visit) { visit("combination", combination); }
};

// These two update a session's state in place; see lowering/graph/state.h. scatter_into is scatter,
// and append(x, more) joins its inputs along their first axis.
extern const OpSchema kScatterInto;
extern const OpSchema kAppend;

// running_sum(x, axis): the sums up to each element along the listed axis, which may be negative.
extern const OpSchema kRunningSum;
struct RunningSumAttributes {
  bool exclusive = false;  // Without the element itself.
  bool reverse = false;    // From the end.
  bool product = false;    // It multiplies in place of adding.
  void Fields(auto&& visit) {
    visit("product", product);
    visit("exclusive", exclusive);
    visit("reverse", reverse);
  }
};

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_SEQUENTIAL_OPS_H_
