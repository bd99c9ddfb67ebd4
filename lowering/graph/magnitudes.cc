#include "lowering/graph/magnitudes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>

#include "ir/elements.h"

namespace kiln::lowering {
namespace {

constexpr int64_t kChunk = 1024;
using Chunk = std::array<float, kChunk>;

int64_t CountOf(const ir::Tensor& tensor) {
  return std::ssize(tensor.bytes()) / ir::SizeOf(tensor.type().dtype);
}

// The magnitudes of the elements from `first` on, with zeros past the end.
Chunk ChunkOf(const ir::Tensor& tensor, int64_t first) {
  const ir::DType type = tensor.type().dtype;
  Chunk chunk{};
  ir::LoadElements<float>(type, tensor.bytes().data() + first * ir::SizeOf(type),
                          std::span(chunk).first(std::min(kChunk, CountOf(tensor) - first)));
  for (float& value : chunk) value = std::abs(value);
  return chunk;
}

}  // namespace

Magnitudes MagnitudesOf(const ir::Tensor& tensor) {
  if (tensor.is_placeholder()) return {.largest = 1};
  Magnitudes magnitudes;
  for (int64_t first = 0; first < CountOf(tensor); first += kChunk) {
    for (const float value : ChunkOf(tensor, first)) {
      if (value <= magnitudes.largest) continue;
      if (std::isfinite(value)) {
        magnitudes.largest = value;
      } else {
        magnitudes.all_finite = false;
      }
    }
  }
  return magnitudes;
}

std::vector<float> LargestAlong(const ir::Tensor& tensor, int axis) {
  const ir::Dims& shape = tensor.type().shape;
  const int64_t run = ir::Product(std::span(shape).subspan(axis + 1));
  std::vector<float> largest(shape[axis], tensor.is_placeholder() ? 1 : 0);
  if (tensor.is_placeholder()) return largest;
  size_t index = 0;
  int64_t in_run = 0;
  for (int64_t first = 0; first < CountOf(tensor); first += kChunk) {
    for (const float value : ChunkOf(tensor, first)) {
      largest[index] = std::max(largest[index], value);
      if (++in_run < run) continue;
      in_run = 0;
      if (++index == largest.size()) index = 0;
    }
  }
  return largest;
}

bool LeavesRange(const ir::Tensor& original, const ir::Tensor& scaled) {
  constexpr double kNegligible = 0x1p-60;
  if (scaled.is_placeholder()) return false;
  const Magnitudes magnitudes = MagnitudesOf(scaled);
  if (!magnitudes.all_finite) return true;
  const double normal = SmallestNormalOf(scaled.type().dtype);
  if (normal < kNegligible * magnitudes.largest) return false;
  for (int64_t first = 0; first < CountOf(scaled); first += kChunk) {
    const Chunk before = ChunkOf(original, first);
    const Chunk after = ChunkOf(scaled, first);
    for (int64_t i = 0; i < kChunk; ++i) {
      if (after[i] < normal && after[i] < before[i]) return true;
    }
  }
  return false;
}

}  // namespace kiln::lowering
