// Tiling for packed_matmul.
#ifndef KILN_KERNELS_PACKED_MATMUL_TILING_H_
#define KILN_KERNELS_PACKED_MATMUL_TILING_H_

#include <cstdint>

#include "ir/ops/packed_matmul.h"
#include "kernels/contract.h"

namespace kiln::kernels::packed_matmul {

template <typename T>
struct PackedTiling {
  T m, n, k;
  T tile_m, tile_n;
  T share;  // The columns whose sums one vector core scales.
  T strip;  // The rows of weights that a vector core unpacks at once.
  T run;    // How many of them in a row share their scales.
  T slice;  // The depth of one product on the cube.
  T slots;  // How many strips the workspace holds.

  void Fields(auto&& visit) {
    visit("m", m);
    visit("n", n);
    visit("k", k);
    visit("tile_m", tile_m);
    visit("tile_n", tile_n);
    visit("share", share);
    visit("strip", strip);
    visit("run", run);
    visit("slice", slice);
    visit("slots", slots);
  }
};

// The workspace's strips for each vector core. With two, the vector cores would wait for the cube.
inline constexpr int64_t kSlots = 3;

// The key of the variant that scales sums rather than weights.
inline constexpr int64_t kScalesSums = 1;

template <typename T>
T SumsOfStrip(const PackedTiling<T>& t) {
  return t.strip / t.run * t.tile_m * t.tile_n;
}

// In elements, for one strip.
struct PackedCapacity {
  int64_t words = 0;
  int64_t table = 0;
  int64_t sums = 0;
};
PackedCapacity CapacityOf(const Context& context, const ir::ops::PackedMatMulAttributes& settings,
                          int64_t key);

std::span<const Function> Tilings();

}  // namespace kiln::kernels::packed_matmul

#endif  // KILN_KERNELS_PACKED_MATMUL_TILING_H_
