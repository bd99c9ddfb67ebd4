#include "ir/onnx/operators.h"

namespace kiln::ir {

OperatorTable AllOperators() {
  OperatorTable table = {{"If", {nullptr, Runs::kHost}},
                         {"Loop", {nullptr, Runs::kHost, "Carries tensors, not sequences."}}};
  for (const auto family :
       {AttentionOperators, ConvolutionOperators, EinsumOperators, ElementwiseOperators,
        IndexingOperators, LayerOperators, QuantizationOperators, RecurrentOperators,
        ReductionOperators, ResizeOperators, TensorOperators})
    table.merge(family());
  return table;
}

}  // namespace kiln::ir
