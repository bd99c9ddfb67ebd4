// Tiling for matmul.
#ifndef KILN_IR_TILING_MATMUL_TILING_H_
#define KILN_IR_TILING_MATMUL_TILING_H_

#include <array>
#include <cstdint>

#include "ir/tiling/tiling.h"

namespace kiln::tiling {

inline constexpr int kBatchAxes = ir::kMaxRank - 2;

// A factor as it is stored, before any transposition.
template <typename T>
struct MatrixStrides {
  T row, block;
  std::array<T, kBatchAxes> batch;

  void Fields(auto&& visit) {
    visit("row", row);
    visit("block", block);
    visit("batch", batch);
  }
};

template <typename T>
struct MatMulTiling {
  T m, n, k;
  T tile_m, tile_n, chunk, slice;
  // Tiles are taken down a band of this many rows of tiles, and then across. Those that run at one
  // time then share both factors, which L2 fetches once.
  T band;
  std::array<T, kBatchAxes> batch;  // The last ones are in use.
  MatrixStrides<T> a, b;

  void Fields(auto&& visit) {
    visit("m", m);
    visit("n", n);
    visit("k", k);
    visit("tile_m", tile_m);
    visit("tile_n", tile_n);
    visit("chunk", chunk);
    visit("slice", slice);
    visit("band", band);
    visit("batch", batch);
    visit("a", a);
    visit("b", b);
  }
};

struct MatMulVariant {
  int batch_axes = 0;
  int64_t accumulator = 0;  // kHalfAccumulator or kWholeAccumulator.

  int64_t key() const { return int64_t{2} * batch_axes + accumulator; }
  static MatMulVariant FromKey(int64_t key) { return {static_cast<int>(key / 2), key % 2}; }
};

absl::StatusOr<Tiling> TileMatMul(const Context& context);

}  // namespace kiln::tiling

#endif  // KILN_IR_TILING_MATMUL_TILING_H_
