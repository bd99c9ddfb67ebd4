// Products of quantised tensors move to the cube's integers, and the rest becomes elementwise:
//
//   quantize(conv(dequantize(x), dequantize(w), bias))   =>   conv(x, w, bias', scales)
//            conv(dequantize(x), dequantize(w), bias)    =>   elementwise(conv(x, w, bias'))
//
// That needs constant scales and a constant bias: one scale for x, and for w one or one for each
// output channel. The bias is rounded to a multiple of the two scales' product.
#ifndef KILN_LOWERING_GRAPH_QUANTIZATION_H_
#define KILN_LOWERING_GRAPH_QUANTIZATION_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

absl::StatusOr<bool> LowerQuantization(ir::Graph& graph, const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_QUANTIZATION_H_
