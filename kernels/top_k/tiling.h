// Tiling for top_k along the last axis. Each line is padded to a power of two, and sorted.
#ifndef KILN_KERNELS_TOP_K_TILING_H_
#define KILN_KERNELS_TOP_K_TILING_H_

#include <cstdint>

#include "kernels/contract.h"

namespace kiln::kernels::top_k {

template <typename T>
struct SortTiling {
  T lines, length, count;
  T padded, levels;       // padded is 2 to the power of levels.
  T chunk, chunk_levels;  // Likewise, for the elements that a core sorts at a time.

  void Fields(auto&& visit) {
    visit("lines", lines);
    visit("length", length);
    visit("count", count);
    visit("padded", padded);
    visit("levels", levels);
    visit("chunk", chunk);
    visit("chunk_levels", chunk_levels);
  }
};

// The record is followed by the powers of two from 1 on, for the kernel to look up.

// The keys. With the first, a chunk holds whole lines. With the others a line has several chunks,
// and with the last it is too long for its positions to be floats.
inline constexpr int64_t kWholeLines = 0;
inline constexpr int64_t kLongLines = 1;
inline constexpr int64_t kHugeLines = 2;
inline constexpr int64_t kMostFloatPositions = int64_t{1} << 23;
inline constexpr int64_t kMostPositions = int64_t{1} << 30;

// The type in which elements are compared.
constexpr ir::DType KeyType(ir::DType dtype) {
  return dtype == ir::DType::kI32 || dtype == ir::DType::kI64 ? dtype : ir::DType::kF32;
}

int64_t Capacity(ir::DType dtype, const tile::Chip& chip);

std::span<const Function> Tilings();

}  // namespace kiln::kernels::top_k

#endif  // KILN_KERNELS_TOP_K_TILING_H_
