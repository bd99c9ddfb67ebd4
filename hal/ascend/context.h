// Streams and events on a board.
#ifndef KILN_HAL_ASCEND_CONTEXT_H_
#define KILN_HAL_ASCEND_CONTEXT_H_

#include <memory>

#include "hal/ascend/board.h"
#include "hal/ascend/options.h"
#include "hal/device.h"

namespace kiln::hal::ascend {

std::unique_ptr<Context> NewContext(const Board& board, const Options& options);

}  // namespace kiln::hal::ascend

#endif  // KILN_HAL_ASCEND_CONTEXT_H_
