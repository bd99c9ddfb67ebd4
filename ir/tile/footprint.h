// The set of bytes that a strided access touches.
#ifndef KILN_IR_TILE_FOOTPRINT_H_
#define KILN_IR_TILE_FOOTPRINT_H_

#include <array>
#include <cstdint>
#include <optional>

#include "ir/tile/instruction.h"

namespace kiln::tile {

// Half-open.
struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool Overlaps(const ByteRange& other) const { return begin < other.end && other.begin < end; }

  friend bool operator==(const ByteRange&, const ByteRange&) = default;
};

// Runs of `run` bytes, repeated along some axes. Axes that continue a run are merged into it, so
// each run is one burst of a transfer:
//
//   ####....####....####          run 4, axes {count 3, stride 8}
struct Footprint {
  struct Axis {
    int64_t count = 1;
    int64_t stride = 0;

    friend bool operator==(const Axis&, const Axis&) = default;
  };

  ByteRange bounds;
  int64_t run = 0;
  std::array<Axis, kMaxExtents> axes;  // By rising stride, which is positive; then unused ones.

  // From an offset and strides in elements. An extent under 1 gives an empty footprint, and an
  // address beyond 2^60 gives nullopt.
  static std::optional<Footprint> Of(int64_t offset,
                                     const std::array<int64_t, kMaxExtents>& extents,
                                     const std::array<int64_t, kMaxExtents>& strides,
                                     int64_t element_bytes);

  int64_t runs() const { return axes[0].count * axes[1].count * axes[2].count * axes[3].count; }
  int64_t bytes() const { return run * runs(); }

  Footprint ShiftedBy(int64_t bytes) const {
    return {{bounds.begin + bytes, bounds.end + bytes}, run, axes};
  }

  // Calls visit(ByteRange) for each run.
  void ForEachRun(auto&& visit) const {
    for (int64_t l = 0; l < axes[3].count; ++l) {
      for (int64_t k = 0; k < axes[2].count; ++k) {
        for (int64_t j = 0; j < axes[1].count; ++j) {
          int64_t at = bounds.begin + l * axes[3].stride + k * axes[2].stride + j * axes[1].stride;
          for (int64_t i = 0; i < axes[0].count; ++i, at += axes[0].stride) {
            visit(ByteRange{at, at + run});
          }
        }
      }
    }
  }

  friend bool operator==(const Footprint&, const Footprint&) = default;
};

// The lowest range of bytes that both touch, if there is one.
std::optional<ByteRange> FirstOverlap(const Footprint& a, const Footprint& b);

}  // namespace kiln::tile

#endif  // KILN_IR_TILE_FOOTPRINT_H_
