// The parts of the JSON report that describe models and runs.
#ifndef KILN_TOOLS_REPORT_H_
#define KILN_TOOLS_REPORT_H_

#include <span>

#include "hal/profile.h"
#include "ir/exec/gears.h"
#include "ir/tile/chip.h"
#include "runtime/session.h"
#include "tools/json_report.h"

namespace kiln::tools {

// What is known without running: target, roofline_us, inputs, outputs, memory, output_copy_bytes,
// and launches without their times. The memory is that of all gears, and the rest that of one.
Json ModelReport(const exec::Gears& gears, size_t gear);

Json HazardsReport(std::span<const hal::Hazard> hazards);

// What a device measured: target, cycles, time_us, launches and hazards.
Json ProfileReport(const hal::Profile& profile, const tile::Chip& chip);

// Both of those for the session's last run, with host_syncs.
Json RunReport(const exec::Gears& gears, const runtime::Session& session);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_REPORT_H_
