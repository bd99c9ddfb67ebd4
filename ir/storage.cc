#include "ir/storage.h"

#include "base/arithmetic.h"

namespace kiln::ir {
namespace {

// One axis of the storage shape: an origin axis's blocks, or the positions within one of them.
struct Part {
  int axis = 0;
  int64_t size = 0;
  bool within_block = false;
};

absl::InlinedVector<Part, kMaxRank + 1> PartsOf(const TensorType& type) {
  const int64_t b = BlockElements(type.dtype);
  const auto whole = [&](int axis) { return Part{axis, type.shape[axis]}; };
  const auto blocks = [&](int axis, int64_t block) {
    return Part{axis, CeilDiv(type.shape[axis], block)};
  };
  const auto within = [](int axis, int64_t block) { return Part{axis, block, true}; };

  if (type.format == Format::kNC1HWC0) {
    return {whole(0), blocks(1, b), whole(2), whole(3), within(1, b)};
  }
  if (type.format == Format::kFractalZ) {
    const int64_t c = ConvChannelBlock(type.dtype, type.shape[1]);
    return {blocks(0, b), blocks(1, c), whole(2), whole(3), within(1, c), within(0, b)};
  }
  if (type.format == Format::kDepthwise) return {blocks(0, b), whole(2), whole(3), within(0, b)};

  absl::InlinedVector<Part, kMaxRank + 1> parts;
  for (int axis = 0; axis < type.rank(); ++axis) parts.push_back(whole(axis));
  if (type.format == Format::kNZ) {
    const int rows = type.rank() - 2;
    parts[rows] = blocks(rows + 1, b);
    parts[rows + 1] = {rows, RoundUp(type.shape[rows], 16)};
    parts.push_back(within(rows + 1, b));
  }
  return parts;
}

}  // namespace

Storage StorageOf(const TensorType& type) {
  const auto parts = PartsOf(type);
  Storage storage{.axes = std::vector<StorageAxis>(type.rank())};
  for (const Part& part : parts) storage.shape.push_back(part.size);
  const Dims strides = DenseStrides(storage.shape);
  for (size_t i = 0; i < parts.size(); ++i) {
    StorageAxis& axis = storage.axes[parts[i].axis];
    if (parts[i].within_block) {
      axis.block = parts[i].size;
      axis.inner_stride = strides[i];
    } else {
      axis.outer_stride = strides[i];
    }
  }
  return storage;
}

int64_t StorageElements(const TensorType& type) {
  int64_t elements = 1;
  for (const Part& part : PartsOf(type)) elements *= part.size;
  return elements;
}

int64_t StorageBytes(const TensorType& type) { return StorageElements(type) * SizeOf(type.dtype); }

}  // namespace kiln::ir
