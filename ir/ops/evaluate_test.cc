#include "ir/ops/evaluate.h"

#include <numeric>
#include <random>
#include <vector>

#include "base/status_matchers.h"
#include "ir/storage.h"

namespace kiln::ir::ops {
namespace {

TEST(Storage, HasTheDocumentedShapes) {
  const auto shape = [](Format format, DType dtype, Dims origin) {
    return ShapeToString(StorageOf({dtype, std::move(origin), format}).shape);
  };
  EXPECT_EQ(shape(Format::kNC1HWC0, DType::kF16, {2, 17, 3, 5}), "[2,2,3,5,16]");
  EXPECT_EQ(shape(Format::kNZ, DType::kI8, {2, 17, 33}), "[2,2,32,32]");
  EXPECT_EQ(shape(Format::kFractalZ, DType::kF32, {17, 3, 7, 5}), "[2,1,7,5,4,16]");
  EXPECT_EQ(shape(Format::kFractalZ, DType::kF32, {17, 33, 1, 1}), "[2,3,1,1,16,16]");
  EXPECT_EQ(shape(Format::kDepthwise, DType::kF32, {17, 1, 3, 5}), "[2,3,5,16]");
}

TEST(Relayout, PutsEachElementWhereStorageSaysAndZerosElsewhere) {
  std::mt19937 random(1);
  const auto size = [&](int limit) { return static_cast<int64_t>(random() % limit); };
  for (int trial = 0; trial < 200; ++trial) {
    const Format format = AllOf<Format>()[trial % kEnumCount<Format>];
    const DType dtype = std::array{DType::kU8, DType::kF16, DType::kF32, DType::kI64}[size(4)];
    Dims shape = {size(40), format == Format::kDepthwise ? 1 : size(40), size(4), size(4)};
    if (format == Format::kNZ) std::ranges::reverse(shape);
    std::vector<int64_t> values(Product(shape));
    for (int64_t& value : values) value = 1 + size(255);

    KILN_ASSERT_OK_AND_ASSIGN(const Tensor blocked,
                              Relayout(Tensor::FromInts(dtype, shape, values), format));
    const Storage storage = StorageOf(blocked.type());
    const Dims strides = DenseStrides(shape);
    std::vector<int64_t> expected(Product(storage.shape));
    for (int64_t flat = 0; flat < std::ssize(values); ++flat) {
      int64_t offset = 0;
      for (int axis = 0; axis < 4; ++axis) {
        const int64_t i = flat / strides[axis] % shape[axis];
        const auto [block, outer_stride, inner_stride] = storage.axes[axis];
        offset += i / block * outer_stride + i % block * inner_stride;
      }
      expected[offset] = values[flat];
    }
    ASSERT_EQ(blocked.ToInts(), expected) << ToString(blocked.type());
    ASSERT_EQ(Relayout(blocked, Format::kND).value().ToInts(), values) << ToString(blocked.type());
  }
}

}  // namespace
}  // namespace kiln::ir::ops
