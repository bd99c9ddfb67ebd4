// The product of two matrices of bytes, by the host's dot products of pairs.
#ifndef KILN_SIMULATOR_VALUES_INTEGER_GEMM_H_
#define KILN_SIMULATOR_VALUES_INTEGER_GEMM_H_

#include <cstdint>

#include "simulator/values/operands.h"

namespace kiln::simulator {

// The arrays are the sums, A and B, as for an mmad. `n` is a multiple of 16. The sums wrap.
void IntegerGemm(int64_t m, int64_t n, int64_t k, bool accumulate, const Arrays& arrays);

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_VALUES_INTEGER_GEMM_H_
