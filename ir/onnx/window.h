// The attributes of the operators that slide a window.
#ifndef KILN_IR_ONNX_WINDOW_H_
#define KILN_IR_ONNX_WINDOW_H_

#include <array>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "ir/onnx/node_importer.h"

namespace kiln::ir {

// Each list has an entry for each spatial axis, and `pads` two.
struct OnnxWindow {
  Dims kernel, strides, dilations, pads;
  ops::AutoPad auto_pad = ops::AutoPad::kNone;
  bool ceil_mode = false;

  // The window on two of the axes. An axis of -1 is one that does not slide.
  ops::PoolAttributes On(std::array<int, 2> chosen) const;
};

OnnxWindow ReadWindow(NodeImporter& n, size_t axes);

// An attribute that must have `count` values.
Dims PerAxis(NodeImporter& n, absl::string_view name, size_t count, int64_t fallback);

// A convolution over 1 to 3 axes, by way of one over 2, which `convolve` adds.
ValueId Convolve(
    NodeImporter& n, ValueId x, ValueId w, const OnnxWindow& window,
    absl::FunctionRef<ValueId(ValueId x, ValueId w, const ops::ConvAttributes&)> convolve);

// The node's window, which must suit these weights.
OnnxWindow WindowOfWeights(NodeImporter& n, ValueId w);

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_WINDOW_H_
