// Parts of a matrix that lies in blocks of columns.
#ifndef KILN_SIMULATOR_UNITS_BLOCKS_H_
#define KILN_SIMULATOR_UNITS_BLOCKS_H_

#include <cstdint>
#include <cstring>

#include "simulator/units/gemm.h"
#include "simulator/units/planes.h"

namespace kiln::simulator {

// The columns from `column` to the end of their block, and the rows from `row` on, as a plane.
inline Array BlockOf(const Array& matrix, int64_t row, int64_t column) {
  return {matrix.At(row * matrix.strides[0] + column / kGemmBlock * matrix.strides[1] +
                    column % kGemmBlock),
          matrix.dtype,
          {0, 0, matrix.strides[0], 1}};
}

// Clears `count` rows of a block, which are `step` rows apart from `first` on.
inline void ZeroRows(const Array& block, int64_t first, int64_t count, int64_t step = 1) {
  alignas(64) static constexpr std::array<std::byte, kGemmBlock * sizeof(float)> kZeros{};
  const int64_t stride = block.strides[kRowAxis];
  if (count <= 0) return;
  if (stride * step == kGemmBlock) {
    std::memset(block.At(first * stride), 0, count * kGemmBlock * ir::SizeOf(block.dtype));
    return;
  }
  CopyPlane(count, kGemmBlock, {block.At(first * stride), block.dtype, {0, 0, stride * step, 1}},
            {const_cast<std::byte*>(kZeros.data()), block.dtype, {0, 0, 0, 1}});
}

// Clears the last block, if the matrix ends inside it, before the matrix is written.
inline void ClearLastBlock(const Array& matrix, int64_t rows, int64_t columns) {
  const int64_t tail = columns % kGemmBlock;
  if (tail != 0) ZeroRows(BlockOf(matrix, 0, columns - tail), 0, rows);
}

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_UNITS_BLOCKS_H_
