// Models and runs, in brief, for people to read. Each function gives whole lines.
#ifndef KILN_TOOLS_REPORT_SUMMARY_H_
#define KILN_TOOLS_REPORT_SUMMARY_H_

#include <cstdint>
#include <span>
#include <string>

#include "api/advice.h"
#include "hal/profile.h"
#include "ir/exec/executable.h"
#include "ir/tensor.h"
#include "kiln/compiler.h"
#include "runtime/run_record.h"

namespace kiln::tools {

// What the model runs on, in a few words.
std::string TargetText(const exec::Executable& executable);

// A titled list of names and types, with each one's first values and range if there are `tensors`.
// Of more than `most` ports, the last are only counted.
std::string PortsSummary(absl::string_view title, std::span<const exec::Port> ports,
                         std::span<const ir::Tensor> tensors = {}, size_t most = SIZE_MAX);

// Of all gears together, and if there are several, each one's own arena.
std::string MemorySummary(const exec::Executable& executable);

// Which outputs are copied, and why.
std::string CopiesSummary(const exec::HostProgram& program);

// The time beside the roofline, the memory, and the costliest ops and module of a run that
// finished.
std::string RunSummary(const exec::Executable& executable, const runtime::RunRecord& run);

std::string CostliestLaunches(const runtime::RunRecord& run);

std::string AdviceSummary(std::span<const api::Advice> advice);

// Every launch that one gear may make.
std::string LaunchesSummary(const exec::Executable& executable, size_t gear);

std::string ComparisonSummary(const Comparison& comparison);

std::string HazardsSummary(const hal::Profile& profile);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_REPORT_SUMMARY_H_
