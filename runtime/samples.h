// Sample launches, with which a board is asked about each node before any run.
#ifndef KILN_RUNTIME_SAMPLES_H_
#define KILN_RUNTIME_SAMPLES_H_

#include <optional>

#include "hal/launch.h"
#include "ir/exec/executable.h"

namespace kiln::runtime {

hal::SampleLaunch SampleOf(const exec::Executable& executable, const exec::Section& section,
                           const exec::Launch& launch);

// Tries a few sizes for the open dimensions, and a few lists for the host inputs, until the op
// takes them and has work to do. Nullopt if none do.
std::optional<hal::SampleLaunch> SampleOf(const exec::Operation& operation);

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_SAMPLES_H_
