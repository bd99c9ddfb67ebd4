#include "ir/tiling/image.h"

#include <algorithm>

#include "ir/storage.h"

namespace kiln::tiling {
namespace {

ShapeDescriptor ShapeOf(const ir::Dims& shape, ir::Format format) {
  ShapeDescriptor result{static_cast<int64_t>(format), std::ssize(shape)};
  std::ranges::copy(shape, result.sizes.begin());
  return result;
}

}  // namespace

Descriptor DescriptorOf(int64_t index, const ir::TensorType& type, Placement placement,
                        uint64_t data) {
  return {index,
          static_cast<int64_t>(type.dtype),
          ShapeOf(type.shape, ir::Format::kND),
          ShapeOf(ir::StorageOf(type).shape, type.format),
          placement,
          data};
}

}  // namespace kiln::tiling
