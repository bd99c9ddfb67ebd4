// Recognises the instructions that only copy a matrix in blocks.
#ifndef KILN_SIMULATOR_VALUES_MATRIX_COPY_H_
#define KILN_SIMULATOR_VALUES_MATRIX_COPY_H_

#include <optional>

#include "ir/tile/issue.h"
#include "simulator/values/deferred_loads.h"
#include "simulator/values/operands.h"

namespace kiln::simulator {

// A plain load, a copy of whole rows of an image's planes, and the im2col of a window of one pixel
// are such copies. The bounds are left empty.
std::optional<MatrixCopy> AsMatrixCopy(tile::Opcode opcode, const tile::Issue& issue,
                                       const Arrays& arrays);

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_VALUES_MATRIX_COPY_H_
