// minimalloc's CSV form of a problem and a plan; docs/planner.md describes it.
#ifndef KILN_LOWERING_MEMORY_CSV_H_
#define KILN_LOWERING_MEMORY_CSV_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lowering/memory/problem.h"

namespace kiln::memory {

struct CsvProblem {
  Problem problem;
  std::vector<std::string> ignored_columns;
};

// An error names the line.
absl::StatusOr<CsvProblem> ParseCsv(absl::string_view text);

// The form has no aliases, groups, kinds or storage classes, so those are left out.
std::string PrintCsv(const Problem& problem, const Plan& plan);

}  // namespace kiln::memory

#endif  // KILN_LOWERING_MEMORY_CSV_H_
