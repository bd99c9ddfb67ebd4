// Which calls use a type that no core has. They run on the control CPU or the host.
#ifndef KILN_IR_OPS_CORE_TYPES_H_
#define KILN_IR_OPS_CORE_TYPES_H_

#include "ir/op_schema.h"

namespace kiln::ir::ops {

// Whether an input or a term of a formula has such a type.
bool UsesNonCoreType(const OpCall& call);

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_CORE_TYPES_H_
