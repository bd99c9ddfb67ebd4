// What attributes and lists mean for given shapes. Inference, the reference and tiling all ask
// here, so that they cannot disagree.
#ifndef KILN_IR_OPS_GEOMETRY_H_
#define KILN_IR_OPS_GEOMETRY_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/op_schema.h"
#include "ir/ops/core_ops.h"

namespace kiln::ir::ops {

// Output position o reads the inputs o * stride - pad_before + k * dilation, for k below `kernel`.
struct WindowAxis {
  int64_t input = 0;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;  // In ceil mode the last window may reach past this.
  int64_t output = 0;
};

// `image` and `kernel` are known heights and widths; so is the result.
absl::StatusOr<std::array<WindowAxis, 2>> ResolveWindow(const WindowAttributes& window,
                                                        std::span<const int64_t> image,
                                                        std::span<const int64_t> kernel);

// How many taps of output position `output` count towards a mean.
int64_t CountedTaps(Pooling kind, const WindowAxis& axis, int64_t output);

// Output position i reads input start + i * step, for i below `count`.
struct SliceAxis {
  int64_t start = 0;
  int64_t step = 1;
  int64_t count = 0;
};

// One entry for each axis of a slice's input, which must be ranked, with known lists. An unknown
// size gives an unknown count.
absl::StatusOr<std::vector<SliceAxis>> ResolveSlice(const OpCall& call);

// The axes that a reduce folds, ascending. Its input must be ranked and its list known.
absl::StatusOr<Dims> ResolveReducedAxes(const OpCall& call);

// The position that index `i` of a padded axis reads, where i is 0 at the first of `size` elements
// and may lie outside them. Not for PadMode::kConstant. Cropping comes before padding.
int64_t PaddedSource(PadMode mode, int64_t i, int64_t size);

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_GEOMETRY_H_
