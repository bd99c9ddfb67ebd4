#include "simulator/values/vector_unit.h"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.h"
#include "ir/elements.h"
#include "simulator/values/direct.h"
#include "simulator/values/integer_ops.h"
#include "simulator/values/planes.h"
#include "simulator/values/simd.h"

namespace kiln::simulator {
namespace {

using ir::DType;
using ir::ScalarOp;

// A plane is computed in patches of at most this many elements. Each operand's patch is packed as
// floats or as 64-bit integers, so every op needs one loop for each of the two and no more.
constexpr int64_t kPatch = 1024;

struct Patch {
  int64_t row, column, rows, columns;

  int64_t size() const { return rows * columns; }
  Array In(const Array& plane) const {
    return {plane.At(row * plane.strides[kRowAxis] + column * plane.strides[kColumnAxis]),
            plane.dtype, plane.strides};
  }
};

void ForEachPatch(int64_t rows, int64_t columns, auto&& visit) {
  const int64_t width = std::min(columns, kPatch);
  const int64_t height = kPatch / width;
  for (int64_t row = 0; row < rows; row += height) {
    for (int64_t column = 0; column < columns; column += width) {
      visit(Patch{row, column, std::min(height, rows - row), std::min(width, columns - column)});
    }
  }
}

template <typename Number>
class Packed {
 public:
  // The patch's numbers, with room up to a multiple of kSimdFloats.
  const Number* Load(const Patch& patch, const Array& plane) {
    const Array array = patch.In(plane);
    if (Number* direct = InPlace(patch, array)) return direct;
    const int64_t row_stride = array.strides[kRowAxis];
    if (array.strides[kColumnAxis] == 0) {
      if (IsUniform(patch, array) && uniform_ == array.data) return numbers_.data();
      Broadcast(patch, array);
    } else if (kIsFloat && ir::IsFloat(array.dtype) && array.strides[kColumnAxis] == 1) {
      Widen(array.dtype, array.data, {patch.rows, patch.columns, row_stride}, floats());
    } else {
      CopyPlane(patch.rows, patch.columns, Stored(patch, array.dtype), array);
      ir::LoadElements<Number>(array.dtype, stored_.data(), {numbers_.data(), Size(patch)});
    }
    std::fill(numbers_.begin() + patch.size(),
              numbers_.begin() + RoundUp(patch.size(), kSimdFloats), 0);
    return numbers_.data();
  }

  // Where to compute the patch's results, which must then go to Store.
  Number* Output(const Patch& patch, const Array& plane) {
    Number* direct = InPlace(patch, patch.In(plane));
    return direct ? direct : numbers_.data();
  }

  void Store(const Number* numbers, const Patch& patch, const Array& plane) {
    const Array array = patch.In(plane);
    if (numbers == InPlace(patch, array)) return;
    if constexpr (kIsFloat) {
      if (plane.overflowed != nullptr)
        *plane.overflowed |= Overflows(numbers, patch.size(), plane.dtype);
    }
    if (kIsFloat && ir::IsFloat(array.dtype) && array.strides[kColumnAxis] == 1) {
      Narrow(reinterpret_cast<const float*>(numbers), array.dtype, array.data,
             {patch.rows, patch.columns, array.strides[kRowAxis]});
    } else {
      ir::StoreElements<Number>({numbers, Size(patch)}, array.dtype, stored_.data());
      CopyPlane(patch.rows, patch.columns, array, Stored(patch, array.dtype));
    }
  }

 private:
  static constexpr bool kIsFloat = std::is_same_v<Number, float>;

  static size_t Size(const Patch& patch) { return static_cast<size_t>(patch.size()); }
  float* floats() { return reinterpret_cast<float*>(numbers_.data()); }

  static Number* InPlace(const Patch& patch, const Array& array) {
    const bool packed = array.dtype == (kIsFloat ? DType::kF32 : DType::kI64) &&
                        array.strides[kColumnAxis] == 1 && patch.size() % kSimdFloats == 0 &&
                        (patch.rows == 1 || array.strides[kRowAxis] == patch.columns);
    return packed ? reinterpret_cast<Number*>(array.data) : nullptr;
  }

  Array Stored(const Patch& patch, DType dtype) {
    return {stored_.data(), dtype, {0, 0, patch.columns, 1}};
  }

  // For an array that is broadcast along its rows.
  static bool IsUniform(const Patch& patch, const Array& array) {
    return patch.rows == 1 || array.strides[kRowAxis] == 0;
  }

  void Broadcast(const Patch& patch, const Array& array) {
    const bool uniform = IsUniform(patch, array);
    uniform_ = nullptr;
    for (int64_t r = 0; r < (uniform ? 1 : patch.rows); ++r) {
      Number value;
      ir::LoadElements<Number>(array.dtype, array.At(r * array.strides[kRowAxis]), {&value, 1});
      std::fill_n(numbers_.begin() + r * patch.columns, uniform ? patch.size() : patch.columns,
                  value);
    }
    if (uniform && patch.size() == kPatch) uniform_ = array.data;
  }

  alignas(64) std::array<Number, kPatch> numbers_;
  alignas(64) std::array<std::byte, kPatch * sizeof(int64_t)> stored_;
  const std::byte* uniform_ = nullptr;  // The element that fills all of `numbers_`, if one does.
};

void Apply(ScalarOp op, const std::array<const float*, 3>& in, float* out, int64_t count) {
  ApplyFloats(op, in[0], in[1], in[2], out, RoundUp(count, kSimdFloats));
}

void Apply(ScalarOp op, const std::array<const int64_t*, 3>& in, int64_t* out, int64_t count) {
  for (int64_t i = 0; i < count; ++i) out[i] = ApplyInteger(op, in[0][i], in[1][i], in[2][i]);
}

template <typename Number>
void ComputePlaneAs(ScalarOp op, int64_t rows, int64_t columns, const Arrays& plane) {
  std::array<Packed<Number>, tile::kMaxOperands> packed;
  ForEachPatch(rows, columns, [&](const Patch& patch) {
    std::array<const Number*, 3> in{};
    for (size_t i = 0; i < in.size(); ++i) {
      in[i] = i + 1 < plane.size() ? packed[i + 1].Load(patch, plane[i + 1]) : in[0];
    }
    if (op == ScalarOp::kCast) return packed[0].Store(in[0], patch, plane[0]);
    Number* out = packed[0].Output(patch, plane[0]);
    Apply(op, in, out, patch.size());
    packed[0].Store(out, patch, plane[0]);
  });
}

void ComputePlane(ScalarOp op, int64_t rows, int64_t columns, const Arrays& plane) {
  if (ir::IsFloat(plane.back().dtype)) return ComputePlaneAs<float>(op, rows, columns, plane);
  ComputePlaneAs<int64_t>(op, rows, columns, plane);
}

}  // namespace

void ComputeInPatches(ScalarOp op, const tile::PerAxis& extents, const Arrays& arrays) {
  ForEachPlane(extents, arrays, 0, [&](int64_t rows, int64_t columns, const Arrays& plane) {
    ComputePlane(op, rows, columns, plane);
  });
}

void Compute(ScalarOp op, const tile::PerAxis& extents, const Arrays& arrays) {
  ForEachPlane(extents, arrays, 0, [&](int64_t rows, int64_t columns, const Arrays& plane) {
    const int64_t done = ComputeDirectly(op, rows, columns, plane);
    if (done == columns) return;
    Arrays rest = plane;
    for (Array& array : rest) array.data = array.At(done * array.strides[kColumnAxis]);
    ComputePlane(op, rows, columns - done, rest);
  });
}

std::optional<int64_t> Gather(const tile::PerAxis& extents, const Arrays& arrays, int64_t limit) {
  const Array& target = arrays[0];
  const Array& source = arrays[1];
  const Array& indices = arrays[2];
  // The axes along which the index stays the same are copied at once.
  const int64_t rows = indices.strides[0] == 0 ? extents[0] : 1;
  const int64_t columns = indices.strides[2] == 0 ? extents[2] : 1;
  const auto plane = [](const Array& array, int64_t i, int64_t j, int64_t k) -> Array {
    const tile::PerAxis& s = array.strides;
    return {array.At(i * s[0] + j * s[1] + k * s[2]), array.dtype, {0, 0, s[0], s[2]}};
  };
  for (int64_t i = 0; i < extents[0]; i += rows) {
    for (int64_t j = 0; j < extents[1]; ++j) {
      for (int64_t k = 0; k < extents[2]; k += columns) {
        int64_t index = 0;
        ir::LoadElements<int64_t>(indices.dtype, plane(indices, i, j, k).data, {&index, 1});
        if (index >= limit || index + limit < 0) return index;
        CopyPlane(rows, columns, plane(target, i, j, k),
                  plane(source, i, index < 0 ? index + limit : index, k));
      }
    }
  }
  return std::nullopt;
}

}  // namespace kiln::simulator
