#include "kernels/cube/steps.h"

#include <utility>

#include "ir/storage.h"

namespace kiln::kernels {

using tile::Expr;
using tile::Memory;
using tile::View;

CubeSteps::CubeSteps(tile::Builder& k, ir::DType dtype, const CubeCapacity& capacity,
                     int64_t accumulator_key)
    : k_(k),
      dtype_(dtype),
      block_(ir::BlockElements(dtype)),
      capacity_(capacity),
      accumulator_(capacity.Accumulator(accumulator_key)) {}

Matrix CubeSteps::NewMatrix(std::string name, Memory memory, ir::DType dtype, int64_t capacity,
                            const Expr& rows) const {
  const int64_t block = ir::BlockElements(dtype);
  return {k_.NewTile(std::move(name), memory, dtype, {capacity}), block, block,
          Padded(rows, tile::kFractalRows) * block};
}

Matrix CubeSteps::NewSums(const Expr& m) const {
  return NewMatrix("sums", Memory::kL0C, sum_type(), accumulator_, m);
}

View CubeSteps::NewChunk(std::string name) const {
  return k_.NewTile(std::move(name), Memory::kL1, dtype_, {capacity_.chunk});
}

Matrix CubeSteps::LoadChunk(std::string name, const Matrix& source, Span rows, Span columns,
                            bool transposed, tile::Operation load) const {
  return LoadInto(NewChunk(std::move(name)), source, std::move(rows), std::move(columns),
                  transposed, std::move(load));
}

Matrix CubeSteps::LoadChunk(std::string name, int64_t room, const Matrix& source, Span rows,
                            Span columns, bool transposed) const {
  return LoadInto(k_.NewTile(std::move(name), Memory::kL1, dtype_, {room}), source, std::move(rows),
                  std::move(columns), transposed, {tile::Opcode::kLoad});
}

Matrix CubeSteps::LoadResident(const Matrix& source, const Span& rows, const Span& columns,
                               bool transposed) const {
  return LoadChunk("resident", capacity_.Resident(), source, rows, columns, transposed);
}

Matrix CubeSteps::LoadInto(const View& tile, const Matrix& source, Span rows, Span columns,
                           bool transposed, tile::Operation load) const {
  if (transposed) std::swap(rows, columns);
  // The loads from L1 take whole fractals, and for 8 bits whole squares.
  Matrix chunk{tile, block_, block_, Padded(rows.size, block_) * block_};
  k_.Emit(std::move(load), {chunk.At(), source.At(rows.begin, columns.begin)},
          {rows.size, columns.size});
  return chunk;
}

View CubeSteps::LoadRow(const View& source, ir::DType dtype, const Expr& first,
                        const Expr& n) const {
  const tile::Extents strides = {0, ir::BlockElements(dtype)};
  View row = k_.NewTile("row_values", Memory::kL1, dtype, {capacity_.columns}).Strided(0, strides);
  k_.Load(row, source.Strided(first, strides), {1, n});
  return row;
}

void CubeSteps::Multiply(const Matrix& sums, const Expr& m, const Expr& n, const Chunk& chunk,
                         const Expr& slice,
                         absl::FunctionRef<void(const View&, const Span&)> load_a) const {
  // A sum of depth 0 still takes one step, which clears it.
  k_.For("at", 0, Max(chunk.depth, 1), slice, [&](const Expr& at) {
    const Expr depth = k_.Let("depth", Min(slice, chunk.depth - at));
    const View a = NewMatrix("a_slice", Memory::kL0A, dtype_, capacity_.slice_a, m).At();
    const View b = NewMatrix("b_slice", Memory::kL0B, dtype_, capacity_.slice_b, depth).At();
    load_a(a, {at, depth});
    k_.Load(b, chunk.transpose_b ? chunk.b.At(0, at) : chunk.b.At(at), {depth, n},
            chunk.transpose_b);
    k_.Mmad(sums.At(), a, b, {m, n, depth}, chunk.is_later + at);
  });
}

void CubeSteps::Multiply(const Matrix& sums, const Expr& m, const Expr& n, const Chunk& chunk,
                         const Expr& slice, const Matrix& a, bool transpose_a) const {
  Multiply(sums, m, n, chunk, slice, [&](const View& target, const Span& part) {
    k_.Load(target, transpose_a ? a.At(part.begin) : a.At(0, part.begin), {m, part.size},
            transpose_a);
  });
}

}  // namespace kiln::kernels
