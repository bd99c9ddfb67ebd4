// The steps of a product on the cube. kernels/cube/cost.h draws their flow.
#ifndef KILN_KERNELS_CUBE_STEPS_H_
#define KILN_KERNELS_CUBE_STEPS_H_

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "ir/tile/builder.h"
#include "kernels/cube/cost.h"
#include "kernels/parts/kernel_parts.h"

namespace kiln::kernels {

// A matrix in a tile or a tensor.
struct Matrix {
  tile::View storage;
  int64_t block;
  tile::Expr row_stride;
  tile::Expr block_stride;
  tile::Expr offset = 0;

  // The part that starts there. `column` is a multiple of the block.
  Matrix From(const tile::Expr& row, const tile::Expr& column) const {
    return {storage, block, row_stride, block_stride,
            offset + row * row_stride + column / block * block_stride};
  }
  tile::View At(const tile::Expr& row = 0, const tile::Expr& column = 0) const {
    return storage.Strided(From(row, column).offset, {row_stride, block_stride});
  }
};

class CubeSteps {
 public:
  // `dtype` is that of the factors.
  CubeSteps(tile::Builder& k, ir::DType dtype, const CubeCapacity& capacity,
            int64_t accumulator_key);

  int64_t block() const { return block_; }
  const CubeCapacity& capacity() const { return capacity_; }
  int64_t most_columns() const { return capacity_.columns; }
  ir::DType sum_type() const { return ir::IsFloat(dtype_) ? ir::DType::kF32 : ir::DType::kI32; }

  Matrix NewSums(const tile::Expr& m) const;
  tile::View NewChunk(std::string name) const;

  // Brings a part of `source` into L1 as it is stored. If that is transposed, so are the spans.
  Matrix LoadChunk(std::string name, const Matrix& source, Span rows, Span columns,
                   bool transposed = false, tile::Operation load = {tile::Opcode::kLoad}) const;

  // Loads a chunk into a new tile in L1 that has room for `room` elements.
  Matrix LoadChunk(std::string name, int64_t room, const Matrix& source, Span rows, Span columns,
                   bool transposed) const;

  // Loads a chunk into a new tile that takes all the room that B has in L1.
  Matrix LoadResident(const Matrix& source, const Span& rows, const Span& columns,
                      bool transposed = false) const;

  // `n` values from `first` on, and zeros to the end of their last block.
  tile::View LoadRow(const tile::View& source, ir::DType dtype, const tile::Expr& first,
                     const tile::Expr& n) const;

  struct Chunk {
    tile::Expr depth;
    tile::Expr is_later;  // Not the tile's first.
    Matrix b;
    bool transpose_b = false;
  };

  // Adds one chunk to the sums. `load_a` fills a slice of A, given the columns of the chunk.
  void Multiply(const Matrix& sums, const tile::Expr& m, const tile::Expr& n, const Chunk& chunk,
                const tile::Expr& slice,
                absl::FunctionRef<void(const tile::View&, const Span&)> load_a) const;

  // The same for an A that lies in L1.
  void Multiply(const Matrix& sums, const tile::Expr& m, const tile::Expr& n, const Chunk& chunk,
                const tile::Expr& slice, const Matrix& a, bool transpose_a) const;

 private:
  Matrix LoadInto(const tile::View& tile, const Matrix& source, Span rows, Span columns,
                  bool transposed, tile::Operation load) const;
  Matrix NewMatrix(std::string name, tile::Memory memory, ir::DType dtype, int64_t capacity,
                   const tile::Expr& rows) const;

  tile::Builder& k_;
  ir::DType dtype_;
  int64_t block_;
  CubeCapacity capacity_;
  int64_t accumulator_;
};

}  // namespace kiln::kernels

#endif  // KILN_KERNELS_CUBE_STEPS_H_
