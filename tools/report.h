// The parts of the JSON report that describe models and runs.
#ifndef KILN_TOOLS_REPORT_H_
#define KILN_TOOLS_REPORT_H_

#include <span>

#include "hal/profile.h"
#include "ir/exec/executable.h"
#include "ir/tile/chip.h"
#include "runtime/run_record.h"
#include "tools/json_report.h"

namespace kiln::tools {

// What is known without running: target, inputs, outputs, memory, and the first gear's launches
// without their times. If those are the same in every run, also roofline_us and output_copy_bytes.
Json ModelReport(const exec::Executable& executable);

Json HazardsReport(std::span<const hal::Hazard> hazards);

// What a device measured: target, cycles, time_us, launches and hazards.
Json ProfileReport(const hal::Profile& profile, const tile::Chip& chip);

// All the keys, as they were in that run.
Json RunReport(const exec::Executable& executable, const runtime::RunRecord& run);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_REPORT_H_
