// The checks that every instruction gets, whether or not its values are computed.
#ifndef KILN_SIMULATOR_CHECKS_H_
#define KILN_SIMULATOR_CHECKS_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "simulator/hazard.h"
#include "simulator/job.h"
#include "simulator/step.h"

namespace kiln::simulator {

// Fills in the footprints of an instruction that is not empty. If it finds nothing, or only a
// misalignment, the instruction touches no host memory outside its tiles and arguments.
std::optional<Hazard> CheckInstruction(const Job& job, int64_t block, Step& step);

// For a step that passed those checks and now has these offsets and bases: moves its footprints. If
// it gives false, the step needs the checks again.
bool MoveInstruction(const Job& job, const std::array<int64_t, tile::kMaxOperands>& offsets,
                     const std::array<int64_t, tile::kMaxOperands>& bases, Step& step);

// launch "add", vector core 0, mte2: line 7 `copy ...`: WHAT
Hazard HazardAt(HazardKind kind, const Job& job, int64_t block, const Step& step,
                const std::string& what);

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_CHECKS_H_
