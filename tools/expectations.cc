#include "tools/expectations.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "gflags/gflags.h"
#include "tools/compare.h"
#include "tools/tensor_files.h"

DEFINE_string(expect, "",
              "Fail unless the outputs match these files, or output_0.npy or output_0.pb and so on "
              "in this folder.");
DEFINE_double(rtol, -1, "The relative tolerance of comparisons. The default suits the type.");
DEFINE_double(atol, -1, "The absolute tolerance of comparisons. The default suits the type.");
DEFINE_int64(cycle_budget, INT64_MAX, "Fail if the run takes more cycles than this.");
DEFINE_int64(
    byte_budget, INT64_MAX,
    "Fail above this many bytes: of a model's device memory, or of a kernel's DRAM traffic.");

namespace kiln::tools {

Tolerance ToleranceFromFlags(Tolerance fallback) {
  return {FLAGS_rtol >= 0 ? FLAGS_rtol : fallback.rtol,
          FLAGS_atol >= 0 ? FLAGS_atol : fallback.atol};
}

std::vector<Flag> WithExpectationFlags(std::vector<Flag> flags) {
  flags.insert(flags.end(), {{"expect", "NAME=FILE,...|DIR"},
                             {"rtol", "X"},
                             {"atol", "X"},
                             {"cycle_budget", "N"},
                             {"byte_budget", "N"}});
  return flags;
}

absl::StatusOr<std::string> MissedExpectations(const Measured& run) {
  std::string missed;
  if (!FLAGS_expect.empty()) {
    if (run.outputs.size() != run.ports.size())
      return AsWrongUsage(Invalid("--expect needs values, which --timing_only does not compute"));
    KILN_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> expected,
                          ReadExpected(FLAGS_expect, run.ports));
    for (size_t i = 0; i < expected.size(); ++i) {
      const absl::Status same =
          Compare(run.outputs[i], expected[i],
                  ToleranceFromFlags(DefaultTolerance(expected[i].type().dtype, run.working_type)));
      if (!same.ok())
        absl::StrAppend(&missed, "wrong values: output \"", run.ports[i].name,
                        "\": ", same.message(), "\n");
    }
  }
  if (run.cycles > FLAGS_cycle_budget)
    absl::StrAppend(&missed, "over budget: ", run.cycles, " cycles, of ", FLAGS_cycle_budget,
                    " allowed\n");
  if (run.bytes > FLAGS_byte_budget)
    absl::StrAppend(&missed, "over budget: ", run.bytes, " bytes of ", run.bytes_of, ", of ",
                    FLAGS_byte_budget, " allowed\n");
  return missed;
}

}  // namespace kiln::tools
