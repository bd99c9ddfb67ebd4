// Formulas in the types that no core has, rewritten in those that carry them:
//
//   i16, u16   i32, with the same value        f8 and f4, but f8e8m0   u8, with the code
//   u32        i64, with the same value        i4, i2, u4, u2          i8 or u8, with the same
//   value
#ifndef KILN_LOWERING_GRAPH_CARRIERS_H_
#define KILN_LOWERING_GRAPH_CARRIERS_H_

#include <optional>

#include "ir/formula.h"

namespace kiln::lowering {

// A core type carries itself. Nothing carries f64, u64 and f8e8m0.
std::optional<ir::DType> CarrierOf(ir::DType type);

// The formula that gives the carrier of the result from those of the inputs. Nullopt if a type has
// no carrier, or the formula would be too long.
std::optional<ir::Formula> InCarriers(const ir::Formula& formula);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_CARRIERS_H_
