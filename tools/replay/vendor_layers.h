// The vendor's products, windows, attention and changes of layout.
#ifndef KILN_TOOLS_REPLAY_VENDOR_LAYERS_H_
#define KILN_TOOLS_REPLAY_VENDOR_LAYERS_H_

#include "ir/ops/core_ops.h"
#include "tools/replay/op_builder.h"

namespace kiln::tools {

ir::ValueId MatMul(Op& op);
ir::ValueId QuantisedMatMul(Op& op);
ir::ValueId Conv(Op& op);
ir::ValueId ConvInputGradient(Op& op);
ir::ValueId ConvFilterGradient(Op& op);
ir::ValueId Pool(Op& op, ir::ops::Pooling kind);
ir::ValueId TrainingAttention(Op& op);
ir::ValueId InferenceAttention(Op& op);
ir::ValueId TransData(Op& op);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_REPLAY_VENDOR_LAYERS_H_
