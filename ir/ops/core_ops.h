// The core ops, which every model is expressed in, and their attributes.
//
// Axes in attributes count from 0 and are never negative. A "list" is an i64 tensor of rank 1 that
// only steers the op (OpSchema::host_inputs). A "?" marks an optional input. Tensors are in format
// nd unless a comment allows another; an output's format follows from the inputs' formats.
#ifndef KILN_IR_OPS_CORE_OPS_H_
#define KILN_IR_OPS_CORE_OPS_H_

#include <array>
#include <cstdint>

#include "ir/attributes.h"
#include "ir/op_schema.h"

namespace kiln::ir::ops {

// elementwise(x...): a formula over inputs that broadcast as in NumPy.
// If any input is nc1hwc0, so is the output, and each input is either nc1hwc0 with the output's
// channel count, or nd with a channel axis that is absent or 1. All of them then have the output's
// BlockElements.
extern const OpSchema kElementwise;
struct ElementwiseAttributes {
  Formula formula;
  void Fields(auto&& visit) { visit("formula", formula); }
};

// reduce(x, axes?): folds the listed axes (negative ones count from the end; absent means all,
// empty means none), in float32 for floats. x may be nc1hwc0 if the axes lie among H and W and
// keep_dims is set.
extern const OpSchema kReduce;
enum class Reduction : uint8_t { kSum, kMean, kMax, kMin, kProd };
constexpr auto EnumNames(Reduction) { return std::array{"sum", "mean", "max", "min", "prod"}; }
struct ReduceAttributes {
  Reduction kind = Reduction::kSum;
  bool keep_dims = true;
  void Fields(auto&& visit) {
    visit("kind", kind);
    visit("keep_dims", keep_dims);
  }
};

// softmax(x): along one axis, computed in float32.
extern const OpSchema kSoftmax;
struct SoftmaxAttributes {
  int64_t axis = 0;
  bool log = false;
  void Fields(auto&& visit) {
    visit("axis", axis);
    visit("log", log);
  }
};

// What the cube's output stage can apply for free. kLeakyRelu multiplies negatives by `slope`.
enum class Activation : uint8_t { kNone, kRelu, kLeakyRelu };
constexpr auto EnumNames(Activation) { return std::array{"none", "relu", "leaky_relu"}; }

// On a board, the bias of a matmul or a conv has the factors' type in place of f32.
//
// matmul and conv also take i8 factors, and then no activation. Their bias and their result are
// i32. With a fourth input, an f32 scale for each channel, the result is i8 instead: round(f32(sum
// + bias) * scale) + zero_point, with halves going to even, and saturated.
//
// In place of an activation or scales, either may have an epilogue: a formula that makes each
// element of the result. It reads the sum with the bias, in i32 or rounded to the factors' type, as
// input kSumsInput. It may also read the op's inputs from kFirstEpilogueInput on. One of those has
// rank 0, or rank 1 and an element for each channel, or else the result's shape and format.
inline constexpr size_t kFirstEpilogueInput = 4;
inline constexpr int kSumsInput = 16;

// matmul(a, b, bias?): [...,M,K] x [...,K,N] + f32[N] -> [...,M,N] of a's type, summed in float32.
// Both have rank 2 or more, and the leading axes broadcast. b may be nz.
// With a part_depth, which needs floats, a known K and no bias, the sum is left in parts of that
// depth: the result is f32, with one more axis in front for them.
extern const OpSchema kMatMul;
inline constexpr int64_t kPartDepthGrain = 16;  // part_depth is a multiple of it.
struct MatMulAttributes {
  bool transpose_a = false;
  bool transpose_b = false;
  Activation activation = Activation::kNone;
  double slope = 0;
  int64_t zero_point = 0;
  int64_t part_depth = 0;
  Formula epilogue = {};

  void Fields(auto&& visit) {
    visit("epilogue", epilogue);
    visit("zero_point", zero_point);
    visit("part_depth", part_depth);
    visit("transpose_a", transpose_a);
    visit("transpose_b", transpose_b);
    visit("activation", activation);
    visit("slope", slope);
  }
};

// How a 2-D window slides over an image. With kSameUpper and kSameLower the padding follows from
// the image's size, as in ONNX, and `pads` is unused.
enum class AutoPad : uint8_t { kNone, kSameUpper, kSameLower };
constexpr auto EnumNames(AutoPad) { return std::array{"none", "same_upper", "same_lower"}; }
struct WindowAttributes {
  Dims strides = {1, 1};
  Dims dilations = {1, 1};
  Dims pads = {0, 0, 0, 0};  // Top, left, bottom, right.
  AutoPad auto_pad = AutoPad::kNone;
  bool ceil_mode = false;
  void Fields(auto&& visit) {
    visit("strides", strides);
    visit("dilations", dilations);
    visit("pads", pads);
    visit("auto_pad", auto_pad);
    visit("ceil_mode", ceil_mode);
  }
};

// conv(x, w, bias?): [N,C,H,W] * [M,C/groups,KH,KW] + f32[M] -> [N,M,OH,OW] of x's type, summed in
// float32. Kernels need x in nc1hwc0 and one of:
//   - w in depthwise, with groups == C == M, for floats;
//   - w in fractal_z, with groups == 1, or C/groups and M/groups multiples of BlockElements.
extern const OpSchema kConv;
struct ConvAttributes {
  WindowAttributes window;
  int64_t groups = 1;
  Activation activation = Activation::kNone;
  double slope = 0;
  int64_t zero_point = 0;
  int64_t pad_value = 0;     // For i8.
  bool zero_padded = false;  // The padding of x's last block of channels is known to hold zeros.
  // The conv's groups were merged, which needs an x with no infinity. The simulator checks that.
  bool assumes_finite = false;
  Formula epilogue = {};

  void Fields(auto&& visit) {
    visit("epilogue", epilogue);
    window.Fields(visit);
    visit("zero_point", zero_point);
    visit("pad_value", pad_value);
    visit("zero_padded", zero_padded);
    visit("assumes_finite", assumes_finite);
    visit("groups", groups);
    visit("activation", activation);
    visit("slope", slope);
  }
};

// pool(x): [N,C,H,W] -> [N,C,OH,OW]. Kernels need x in nc1hwc0. kMean divides by the positions
// inside the image, and kMeanWithPads by those inside the image and its pads.
extern const OpSchema kPool;
enum class Pooling : uint8_t { kMax, kMean, kMeanWithPads };
constexpr auto EnumNames(Pooling) { return std::array{"max", "mean", "mean_with_pads"}; }
struct PoolAttributes {
  Pooling kind = Pooling::kMax;
  Dims kernel;
  WindowAttributes window;
  void Fields(auto&& visit) {
    visit("kind", kind);
    visit("kernel", kernel);
    window.Fields(visit);
  }
};

// reshape(x, shape): the same elements in the same order. One size may be -1, and a 0 copies x's
// size at that axis unless allow_zero is set.
extern const OpSchema kReshape;
struct ReshapeAttributes {
  bool allow_zero = false;
  void Fields(auto&& visit) { visit("allow_zero", allow_zero); }
};

// bitcast(x): the same bytes as another type. If that is smaller, a new last axis holds the parts
// of each element, the least significant first. If it is larger, x has such an axis, and loses it.
extern const OpSchema kBitcast;
struct BitcastAttributes {
  DType type = DType::kU8;
  void Fields(auto&& visit) { visit("type", type); }
};

// Whether the op's result is its first input's bytes, so that it needs no launch.
inline bool IsView(const OpSchema& op) { return &op == &kReshape || &op == &kBitcast; }

// transpose(x): output axis i is x's axis perm[i].
extern const OpSchema kTranspose;
struct TransposeAttributes {
  Dims perm;
  void Fields(auto&& visit) { visit("perm", perm); }
};

// slice(x, starts, ends, axes?, steps?): lists as in ONNX. x may be nc1hwc0 if the channels are
// taken with step 1 from a multiple of BlockElements.
extern const OpSchema kSlice;

// expand(x, shape): broadcasts x and the listed shape against each other.
extern const OpSchema kExpand;

// concat(x...). The inputs may all be nc1hwc0; along the channels, all but the last must then have
// a multiple of BlockElements.
extern const OpSchema kConcat;

// gather(x, indices): as in ONNX, with i32 or i64 indices; negative ones count from the end. x may
// be nc1hwc0 if the axis is not the channels and the indices have rank 1.
extern const OpSchema kGather;

// For concat and gather.
struct AxisAttributes {
  int64_t axis = 0;
  void Fields(auto&& visit) { visit("axis", axis); }
};

// pad(x, pads, value?): `pads` lists what goes before each axis and then what goes after each;
// negative amounts crop. `value` is one element of x's type, 0 if absent. x may be nc1hwc0 if the
// channels are left alone.
extern const OpSchema kPad;
enum class PadMode : uint8_t { kConstant, kEdge, kReflect, kWrap };
constexpr auto EnumNames(PadMode) { return std::array{"constant", "edge", "reflect", "wrap"}; }
struct PadAttributes {
  PadMode mode = PadMode::kConstant;
  void Fields(auto&& visit) { visit("mode", mode); }
};

// relayout(x): the same tensor in another format. One of the two formats is nd.
extern const OpSchema kRelayout;
struct RelayoutAttributes {
  Format format = Format::kND;
  void Fields(auto&& visit) { visit("format", format); }
};

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_CORE_OPS_H_
