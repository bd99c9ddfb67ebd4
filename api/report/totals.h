// A run's time, summed by op and by the module of the model that each launch comes from.
#ifndef KILN_API_REPORT_TOTALS_H_
#define KILN_API_REPORT_TOTALS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "runtime/run_record.h"

namespace kiln::api {

struct Total {
  std::string name;
  int64_t launches = 0;
  int64_t cycles = 0;
};

// Both give the costliest first.
std::vector<Total> TotalsByOp(const runtime::RunRecord& run);
std::vector<Total> TotalsByModule(const runtime::RunRecord& run);

// A node's name without its last part, and with * for the numbers of repeated layers. So
// "/encoder/layer.3/dense/MatMul" is in "/encoder/layer.*/dense". Empty if the name has one part.
std::string ModuleOf(absl::string_view node);

}  // namespace kiln::api

#endif  // KILN_API_REPORT_TOTALS_H_
