#include "simulator/values/cube_unit.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "base/arithmetic.h"
#include "simulator/values/blocks.h"
#include "simulator/values/integer_cube.h"
#include "simulator/values/simd.h"
#include "simulator/values/vector_unit.h"

namespace kiln::simulator {
namespace {

using tile::Parameter;

constexpr int64_t kBlock = kGemmBlock;

// A part of a factor, with rows of one block.
struct Piece {
  const std::byte* data;
  ir::DType dtype;
  int64_t block_stride;
};

// A piece stays where it lies if it can, and is otherwise widened into `room`.
Piece PieceOf(const Array& matrix, int64_t row, int64_t column, int64_t rows, int64_t columns,
              bool any_type, float* room) {
  const std::byte* source = BlockOf(matrix, row, column).data;
  const auto* const widened = reinterpret_cast<const std::byte*>(room);
  const int64_t blocks = CeilDiv(columns, kBlock);
  if (matrix.strides[0] == kBlock) {
    if (any_type || matrix.dtype == ir::DType::kF32)
      return {source, matrix.dtype, matrix.strides[1]};
    Widen(matrix.dtype, source, {blocks, rows * kBlock, matrix.strides[1]}, room);
    return {widened, ir::DType::kF32, rows * kBlock};
  }
  const int64_t block_stride = (rows | 1) * kBlock;
  for (int64_t i = 0; i < blocks; ++i) {
    Widen(matrix.dtype, source + i * matrix.strides[1] * ir::SizeOf(matrix.dtype),
          {rows, kBlock, matrix.strides[0]}, room + i * block_stride);
  }
  return {widened, ir::DType::kF32, block_stride};
}

}  // namespace

void LoadMatrix(const tile::Issue& issue, const Arrays& arrays) {
  const int64_t rows = issue.extents[0];
  const int64_t columns = issue.extents[1];
  const Array& target = arrays[0];
  const Array& source = arrays[1];
  ClearLastBlock(target, rows, columns);
  // A row-major source is read a few rows at a time, to stay within a few pages and cache lines.
  const bool transpose = issue.parameters[Parameter::kTranspose] != 0;
  const int64_t block = ir::BlockElements(source.dtype);
  const int64_t step = transpose || source.strides[0] != block ? block : rows;
  for (int64_t row = 0; row < rows; row += step) {
    for (int64_t column = 0; column < columns; column += block) {
      const int64_t height = std::min(step, rows - row);
      const int64_t width = std::min(block, columns - column);
      if (transpose) {
        Array from = BlockOf(source, column, row);
        std::swap(from.strides[kRowAxis], from.strides[kColumnAxis]);
        CopyPlane(height, width, BlockOf(target, row, column), from);
      } else {
        CopyPlane(height, width, BlockOf(target, row, column), BlockOf(source, row, column));
      }
    }
  }
}

void Mmad(tile::Issue issue, const Arrays& arrays) {
  if (arrays.size() > 3 && std::exchange(issue.parameters[Parameter::kAccumulate], 1) == 0) {
    for (int64_t column = 0; column < issue.extents[1]; column += kBlock) {
      Array bias = BlockOf(arrays[3], 0, column);
      bias.strides[kRowAxis] = 0;
      CopyPlane(issue.extents[0], std::min(kBlock, issue.extents[1] - column),
                BlockOf(arrays[0], 0, column), bias);
    }
  }
  if (arrays[0].dtype == ir::DType::kI32) return MmadIntegers(issue, arrays);
  // The factors are widened a piece at a time: B's to fit the first-level cache, A's the second.
  constexpr int64_t kDepth = 128;
  constexpr int64_t kWidth = 64;
  constexpr int64_t kHeight = 256;
  // Blocks are a cache line further apart than they need be, so that they fall in different sets.
  alignas(64) std::array<float, (kHeight + 1) * kDepth> a_piece;
  alignas(64) std::array<float, (kDepth + 1) * kWidth> b_piece;
  const auto [m, ragged_n, k, unused] = issue.extents;
  const int64_t n = RoundUp(ragged_n, kBlock);
  GemmProblem problem{.c_row_stride = arrays[0].strides[0], .c_block_stride = arrays[0].strides[1]};
  const auto take_a = [&](int64_t row, int64_t depth) {
    const Piece piece = PieceOf(arrays[1], row, depth, problem.m, problem.k, false, a_piece.data());
    problem.a = reinterpret_cast<const float*>(piece.data);
    problem.a_block_stride = piece.block_stride;
  };
  const auto take_b = [&](int64_t depth, int64_t column) {
    const Piece piece =
        PieceOf(arrays[2], depth, column, problem.k, problem.n, m <= kFewRows, b_piece.data());
    problem.b = piece.data;
    problem.b_dtype = piece.dtype;
    problem.b_block_stride = piece.block_stride;
  };
  if (n <= kWidth) {
    // One piece of B serves all of A, whose strips then fit the first-level cache too.
    constexpr int64_t kStrip = 24;
    problem.n = n;
    for (int64_t depth = 0; depth < std::max<int64_t>(k, 1); depth += kDepth) {
      problem.k = std::min(kDepth, k - depth);
      problem.accumulate = depth > 0 || issue.parameters[Parameter::kAccumulate] != 0;
      take_b(depth, 0);
      for (int64_t row = 0; row < m; row += problem.m) {
        problem.m = m - row < kStrip + kStrip / 2 ? m - row : kStrip;
        take_a(row, depth);
        problem.c = reinterpret_cast<float*>(arrays[0].At(row * problem.c_row_stride));
        Gemm(problem);
      }
    }
    return;
  }
  for (int64_t row = 0; row < m; row += kHeight) {
    for (int64_t depth = 0; depth < std::max<int64_t>(k, 1); depth += kDepth) {
      problem.m = std::min(kHeight, m - row);
      problem.k = std::min(kDepth, k - depth);
      problem.accumulate = depth > 0 || issue.parameters[Parameter::kAccumulate] != 0;
      take_a(row, depth);
      for (int64_t column = 0; column < n; column += kWidth) {
        problem.n = std::min(kWidth, n - column);
        take_b(depth, column);
        problem.c = reinterpret_cast<float*>(BlockOf(arrays[0], row, column).data);
        Gemm(problem);
      }
    }
  }
}

void StoreMatrix(const tile::Issue& issue, const Arrays& arrays,
                 std::optional<float> negative_slope) {
  if (arrays[1].dtype == ir::DType::kI32) return StoreIntegers(issue, arrays);
  constexpr int64_t kHeight = 64;
  alignas(64) std::array<float, kHeight * kBlock> finished;
  alignas(64) std::array<std::byte, sizeof finished> converted;
  const ir::DType dtype = arrays[0].dtype;
  const bool atomic = issue.parameters[Parameter::kAtomic] != 0;
  for (int64_t row = 0; row < issue.extents[0]; row += kHeight) {
    for (int64_t column = 0; column < issue.extents[1]; column += kBlock) {
      const int64_t rows = std::min(kHeight, issue.extents[0] - row);
      const int64_t columns = std::min(kBlock, issue.extents[1] - column);
      std::array<float, kBlock> bias;
      bias.fill(-0.0F);  // It changes no sum.
      if (arrays.size() > 2) {
        std::memcpy(bias.data(), BlockOf(arrays[2], 0, column).data, columns * sizeof(float));
      }
      const auto* sums = reinterpret_cast<const float*>(BlockOf(arrays[1], row, column).data);
      const Rows from = {rows, kBlock, arrays[1].strides[0]};
      const Array target = BlockOf(arrays[0], row, column);
      if (columns == kBlock && !atomic) {
        if (StoreSums(sums, from, bias.data(), negative_slope, dtype, target.data,
                      target.strides[kRowAxis]) &&
            arrays[0].overflowed != nullptr)
          *arrays[0].overflowed = true;
        continue;
      }
      FinishSums(sums, from, bias.data(), negative_slope, finished.data());
      if (bool* overflowed = arrays[0].overflowed) {
        // The columns past the end hold whatever was there before.
        for (int64_t i = 0; columns < kBlock && i < rows; ++i)
          std::fill_n(&finished[i * kBlock + columns], kBlock - columns, 0);
        *overflowed |= Overflows(finished.data(), rows * kBlock, dtype);
      }
      const Array staged = {converted.data(), dtype, {0, 0, kBlock, 1}};
      Narrow(finished.data(), dtype, staged.data, {rows, kBlock, kBlock});
      if (atomic) {
        Compute(ir::ScalarOp::kAdd, {1, 1, rows, columns}, {target, target, staged});
      } else {
        CopyPlane(rows, columns, target, staged);
      }
    }
  }
}

}  // namespace kiln::simulator
