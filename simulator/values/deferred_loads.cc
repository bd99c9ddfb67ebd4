#include "simulator/values/deferred_loads.h"

#include <functional>
#include <optional>

#include "ir/storage.h"
#include "simulator/values/cube_unit.h"

namespace kiln::simulator {
namespace {

// Each instruction looks through all the deferred copies.
constexpr size_t kMostDeferred = 12;

bool Overlap(HostBytes a, HostBytes b) {
  const std::less<> before;
  return before(a.data(), b.data() + b.size()) && before(b.data(), a.data() + a.size());
}

bool HasSameSteps(const Array& a, const Array& b, int64_t columns) {
  return a.dtype == b.dtype && a.strides[0] == b.strides[0] &&
         (columns <= ir::BlockElements(a.dtype) || a.strides[1] == b.strides[1]);
}

// The part of the copy's source that stands for a matrix, if that is a part of its target.
std::optional<Array> SourceOf(const MatrixCopy& copy, const Array& matrix, int64_t rows,
                              int64_t columns) {
  if (!Overlap(copy.written, {matrix.data, 1}) || !HasSameSteps(copy.target, matrix, columns))
    return std::nullopt;
  const int64_t block = ir::BlockElements(matrix.dtype);
  const int64_t size = ir::SizeOf(matrix.dtype);
  const int64_t offset = matrix.data - copy.target.data;
  const int64_t blocks = copy.columns == block ? 0 : offset / (copy.target.strides[1] * size);
  const int64_t within = offset - blocks * copy.target.strides[1] * size;
  const int64_t row = within / (block * size);
  if (within != row * block * size || row + rows > copy.rows ||
      blocks * block + columns > copy.columns)
    return std::nullopt;
  const Array& source = copy.source;
  return Array{source.At(row * source.strides[0] + blocks * source.strides[1]), source.dtype,
               source.strides};
}

}  // namespace

bool MatrixCopy::CanWait() const {
  const int64_t block = ir::BlockElements(target.dtype);
  return target.dtype == source.dtype && columns % block == 0 && target.strides[0] == block &&
         (columns == block || target.strides[1] >= rows * block);
}

void DeferredLoads::CopyIf(auto&& is_needed) {
  std::erase_if(copies_, [&](const MatrixCopy& copy) {
    if (!is_needed(copy)) return false;
    LoadMatrix({.extents = {copy.rows, copy.columns, 1, 1}}, {copy.target, copy.source});
    return true;
  });
}

void DeferredLoads::Follow(Array& matrix, int64_t rows, int64_t columns, HostBytes& bytes) {
  for (const MatrixCopy& copy : copies_) {
    if (const std::optional<Array> source = SourceOf(copy, matrix, rows, columns)) {
      matrix = *source;
      bytes = copy.read;
      return;
    }
  }
  BeforeRead(bytes);
}

void DeferredLoads::Add(MatrixCopy copy) {
  Follow(copy.source, copy.rows, copy.columns, copy.read);
  // An earlier copy that this one covers is never made.
  std::erase_if(copies_, [&](const MatrixCopy& old) {
    return old.target.data == copy.target.data &&
           HasSameSteps(old.target, copy.target, old.columns) && old.rows <= copy.rows &&
           old.columns <= copy.columns;
  });
  BeforeWrite(copy.written);
  if (copies_.size() == kMostDeferred) CopyAll();
  copies_.push_back(copy);
}

Array DeferredLoads::Factor(const Array& factor, int64_t rows, int64_t columns, HostBytes bytes) {
  Array found = factor;
  Follow(found, rows, columns, bytes);
  return found;
}

void DeferredLoads::BeforeRead(HostBytes bytes) {
  CopyIf([&](const MatrixCopy& copy) { return Overlap(copy.written, bytes); });
}

void DeferredLoads::BeforeWrite(HostBytes bytes) {
  CopyIf([&](const MatrixCopy& copy) {
    return Overlap(copy.written, bytes) || Overlap(copy.read, bytes);
  });
}

void DeferredLoads::CopyAll() {
  CopyIf([](const MatrixCopy& /*copy*/) { return true; });
}

}  // namespace kiln::simulator
