// Where each element of a tensor lies in memory.
//
// A format cuts some axes into blocks of b = BlockElements(dtype), and orders the parts:
//
//   format     origin          storage
//   nd         [...]           [...]
//   nc1hwc0    [N,C,H,W]       [N, C/b, H, W, b]           images, as convolutions read them
//   nz         [...,R,C]       [..., C/b, R', b]           matrices; R' is R rounded up to 16
//   fractal_z  [M,C,H,W]       [M/b, C/c, H, W, c, b]      convolution weights
//   depthwise  [M,1,H,W]       [M/b, H, W, b]              depthwise weights
//
// Divisions round up, and c is ConvChannelBlock. The slots past an axis's end are padding. Whoever
// writes a tensor writes its padding too. In nc1hwc0 it may hold any value, NaN included, and no
// result may depend on it. In the other formats it is zero.
#ifndef KILN_IR_STORAGE_H_
#define KILN_IR_STORAGE_H_

#include <cstdint>
#include <vector>

#include "ir/tensor_type.h"

namespace kiln::ir {

constexpr int64_t BlockElements(DType type) { return SizeOf(type) == 1 ? 32 : 16; }

// How many of a convolution's input channels the cube takes at each kernel position. A first
// layer with three channels would waste most of a full block.
constexpr int64_t ConvChannelBlock(DType type, int64_t channels) {
  return channels <= 4 ? 4 : BlockElements(type);
}

// Index i of an origin axis adds (i / block) * outer_stride + (i % block) * inner_stride to an
// element's offset. An axis that is not cut has a block of 1.
struct StorageAxis {
  int64_t block = 1;
  int64_t outer_stride = 0;
  int64_t inner_stride = 0;
};

struct Storage {
  Dims shape;                     // The storage shape, which may have over kMaxRank axes.
  std::vector<StorageAxis> axes;  // One for each origin axis.
};

// These need a static type that passed CheckType.
Storage StorageOf(const TensorType& type);
int64_t StorageElements(const TensorType& type);
int64_t StorageBytes(const TensorType& type);

}  // namespace kiln::ir

#endif  // KILN_IR_STORAGE_H_
