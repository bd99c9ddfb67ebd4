// The instruction sets that the inner loops are compiled for: AVX-512, AVX2, NEON and plain C++.
// Include this before any Highway header.
#ifndef KILN_SIMULATOR_VALUES_SIMD_TARGETS_H_
#define KILN_SIMULATOR_VALUES_SIMD_TARGETS_H_

// Other x86 sets would add compile time for few users, and SVE's vectors cannot be in arrays.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))

#endif  // KILN_SIMULATOR_VALUES_SIMD_TARGETS_H_
