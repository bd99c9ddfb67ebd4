#include "simulator/units/planes.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace kiln::simulator {
namespace {

using tile::kMaxExtents;

// A copy whose size the compiler knows is a move or two, where a call would cost far more.
template <int64_t kBytes>
void CopyItems(int64_t count, std::byte* to, int64_t to_step, const std::byte* from,
               int64_t from_step) {
  for (int64_t i = 0; i < count; ++i) {
    std::array<std::byte, kBytes> item;
    std::memcpy(item.data(), from + i * from_step, kBytes);
    std::memcpy(to + i * to_step, item.data(), kBytes);
  }
}

void CopyItems(int64_t bytes, int64_t count, std::byte* to, int64_t to_step, const std::byte* from,
               int64_t from_step) {
  switch (bytes) {
    case 1:
      return CopyItems<1>(count, to, to_step, from, from_step);
    case 2:
      return CopyItems<2>(count, to, to_step, from, from_step);
    case 4:
      return CopyItems<4>(count, to, to_step, from, from_step);
    case 8:
      return CopyItems<8>(count, to, to_step, from, from_step);
    case 6:  // The three channels of an image.
      return CopyItems<6>(count, to, to_step, from, from_step);
    case 12:
      return CopyItems<12>(count, to, to_step, from, from_step);
    case 32:
      return CopyItems<32>(count, to, to_step, from, from_step);
    case 64:
      return CopyItems<64>(count, to, to_step, from, from_step);
    default:
      for (int64_t i = 0; i < count; ++i)
        std::memmove(to + i * to_step, from + i * from_step, bytes);
  }
}

}  // namespace

void ForEachPlane(const tile::PerAxis& extents, const Arrays& arrays, size_t leader,
                  absl::FunctionRef<void(int64_t, int64_t, const Arrays&)> visit) {
  // Innermost first. An axis along which the leader stands still goes outermost.
  const auto rank_of = [&](int axis) {
    return static_cast<uint64_t>(std::abs(arrays[leader].strides[axis])) - 1;
  };
  std::array<int, kMaxExtents> order{};
  int count = 0;
  for (int axis = kMaxExtents - 1; axis >= 0; --axis) {
    if (extents[axis] == 1) continue;
    int at = count++;
    for (; at > 0 && rank_of(order[at - 1]) > rank_of(axis); --at) order[at] = order[at - 1];
    order[at] = axis;
  }

  tile::PerAxis sizes = {1, 1, 1, 1};
  Arrays sorted = arrays;
  for (Array& array : sorted) array.strides = {0, 0, 0, 1};
  int slot = kMaxExtents;
  for (int i = 0; i < count; ++i) {
    const int axis = order[i];
    bool continues = i > 0;
    for (size_t j = 0; j < arrays.size() && continues; ++j) {
      continues = arrays[j].strides[axis] == sorted[j].strides[slot] * sizes[slot];
    }
    if (!continues) {
      --slot;
      for (size_t j = 0; j < arrays.size(); ++j) sorted[j].strides[slot] = arrays[j].strides[axis];
    }
    sizes[slot] *= extents[axis];
  }

  Arrays plane = sorted;
  for (int64_t i = 0; i < sizes[0]; ++i) {
    for (int64_t j = 0; j < sizes[1]; ++j) {
      for (size_t k = 0; k < sorted.size(); ++k) {
        plane[k].data = sorted[k].At(i * sorted[k].strides[0] + j * sorted[k].strides[1]);
      }
      visit(sizes[kRowAxis], sizes[kColumnAxis], plane);
    }
  }
}

void CopyPlane(int64_t rows, int64_t columns, const Array& target, const Array& source) {
  const int64_t size = ir::SizeOf(target.dtype);
  const auto step = [&](const Array& array, int axis) { return array.strides[axis] * size; };
  if (target.strides[kColumnAxis] == 1 && source.strides[kColumnAxis] == 1) {
    if (target.strides[kRowAxis] == columns && source.strides[kRowAxis] == columns) {
      columns *= std::exchange(rows, 1);
    }
    return CopyItems(columns * size, rows, target.data, step(target, kRowAxis), source.data,
                     step(source, kRowAxis));
  }
  const int inner = columns >= rows || columns >= 16 ? kColumnAxis : kRowAxis;
  const int outer = kRowAxis + kColumnAxis - inner;
  if (inner == kRowAxis) std::swap(rows, columns);
  for (int64_t r = 0; r < rows; ++r) {
    CopyItems(size, columns, target.data + r * step(target, outer), step(target, inner),
              source.data + r * step(source, outer), step(source, inner));
  }
}

void CopyStrided(const tile::PerAxis& extents, const Array& target, const Array& source) {
  tile::PerAxis needed = extents;
  for (int axis = 0; axis < kMaxExtents; ++axis) {
    if (target.strides[axis] == 0 && source.strides[axis] == 0) needed[axis] = 1;
  }
  ForEachPlane(needed, {target, source}, 0, [](int64_t rows, int64_t columns, const Arrays& plane) {
    CopyPlane(rows, columns, plane[0], plane[1]);
  });
}

}  // namespace kiln::simulator
