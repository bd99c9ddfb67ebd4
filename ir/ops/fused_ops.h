// Ops that could be spelled out in others, but have a kernel of their own to spare memory traffic.
#ifndef KILN_IR_OPS_FUSED_OPS_H_
#define KILN_IR_OPS_FUSED_OPS_H_

#include <array>
#include <cstdint>

#include "ir/attributes.h"
#include "ir/op_schema.h"

namespace kiln::ir::ops {

// norm(x, scale?, shift?): over the last `axes` axes, (x - mean) / sqrt(variance + epsilon), or if
// not `centred` with 0 for the mean. Then times `scale` and plus `shift`, which are f32 and have
// the shape of those axes. It is computed in float32. On a board the two have x's type.
extern const OpSchema kNorm;
struct NormAttributes {
  int64_t axes = 1;
  double epsilon = 0;
  bool centred = true;
  void Fields(auto&& visit) {
    visit("axes", axes);
    visit("epsilon", epsilon);
    visit("centred", centred);
  }
};

// rotary(x, cos, sin): t * cos + [-t2, t1] * sin in float32, where t is x transposed by `perm`,
// which keeps the last axis last, and t1 and t2 are the halves of that axis. The tables broadcast
// against t. Their last axis is as long as t's, or half as long, and then serves both halves.
extern const OpSchema kRotary;
struct RotaryAttributes {
  Dims perm;
  void Fields(auto&& visit) { visit("perm", perm); }
};

// attention(q, k, v, mask?, lengths?, offsets?, shown?):
//
//   softmax((shown ? cap(q x k' * scale) : fill) + mask) x v
//
//   [B,H,S,D], [B,Hk,T,D], [B,Hv,T,W] -> [B,H,S,W]
//
// A head of k or v serves H / Hk neighbours. cap(s) is softcap * tanh(s / softcap), if that is set.
// The mask is a float, or a bool that is true where a query may look, and `shown` is a bool. Both
// broadcast against the scores, [B,H,S,T], and so do the batches and a single head, query or key.
// `lengths` and `offsets` are i64[B] or i64[1]. Keys from the length on are never read. With
// offsets, query i sees only the keys up to i + offset. Scores and sums are at least float32.
extern const OpSchema kAttention;
// Softmax gives NaN for a row of scores that are all -inf, or that has a NaN or +inf. This says
// which of those rows get weights of zero instead.
enum class ZeroedRows : uint8_t { kHidden, kNone, kAll };
constexpr auto EnumNames(ZeroedRows) { return std::array{"hidden", "none", "all"}; }
struct AttentionAttributes {
  double scale = 1;
  double softcap = 0;
  // For q, k, v and the result: which of its axes are the four above. The last stays last, except
  // that k may have its keys there.
  std::array<Dims, 4> axes = {Dims{0, 1, 2, 3}, Dims{0, 1, 2, 3}, Dims{0, 1, 2, 3},
                              Dims{0, 1, 2, 3}};
  double fill = 0;
  ZeroedRows zeroed_rows = ZeroedRows::kHidden;
  void Fields(auto&& visit) {
    visit("scale", scale);
    visit("softcap", softcap);
    visit("fill", fill);
    visit("zeroed_rows", zeroed_rows);
    visit("q_axes", axes[0]);
    visit("k_axes", axes[1]);
    visit("v_axes", axes[2]);
    visit("y_axes", axes[3]);
  }
};
// Places among the inputs.
inline constexpr size_t kAttentionMask = 3;
inline constexpr size_t kAttentionLengths = 4;
inline constexpr size_t kAttentionOffsets = 5;
inline constexpr size_t kAttentionShown = 6;
inline constexpr size_t kAttentionResult = 3;  // Its place in `axes`.
// The kernel takes heads of at least this size on every built-in chip.
inline constexpr int64_t kMaxHeadSize = 512;

// Whether one of those four tensors may be stored with these axes.
bool SuitsAttention(size_t tensor, const Dims& axes);

// One of them, or the mask, in the order of [batch, heads, positions, depth]. A stride is 0 where
// the size is 1.
struct HeadView {
  Dims shape;
  Dims strides;
};
HeadView HeadViewOf(const TensorType& type, const Dims& axes = {0, 1, 2, 3});

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_FUSED_OPS_H_
