// Kiln's public interface for hand-written kernels. docs/cli.md explains each option, under the
// flag of `kiln sim` that has the same name.
#ifndef KILN_KERNEL_H_
#define KILN_KERNEL_H_

#include <cstdint>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "kiln/runtime.h"

namespace kiln {

struct KernelOptions {
  std::string target = "Ascend910B4";
  std::string target_overrides;
  bool in_order = false;
  std::map<std::string, int64_t> parameters =
      {};  // Values for those that the kernel declares as `const`.
};

struct KernelRunOptions {
  std::map<std::string, int64_t> fields;
  std::optional<int64_t> blocks;
  int threads = 0;
  bool sanitize = true;
  bool timing_only = false;  // It has no effect with `sanitize`, which follows the values.
  int64_t max_cycles = 0;
  bool trace = false;          // Fills in the result's `trace` and `page`.
  bool allow_hazards = false;  // A hazard is then only listed in the report, and is no error.
  std::map<std::string, double> float_fields = {};
  std::string via = {};
  bool warm_l2 = false;
};

struct KernelRun {
  std::vector<Tensor> outputs;  // Empty with `timing_only`, and after a hazard that ended the run.
  Report report;
  std::string trace;  // What `kiln sim --trace` writes.
  std::string page;   // What `kiln sim --html` writes.
};

// A tile program, scheduled for a chip.
class Kernel : public detail::Handle<detail::KernelState> {
 public:
  explicit Kernel(const std::string& text, const KernelOptions& options = {});

  // These have no shapes, which a kernel's fields decide.
  std::vector<TensorInfo> inputs() const;
  std::vector<TensorInfo> outputs() const;
  // The scheduled text.
  std::string text() const;
  // What the text most likely does not mean as it is written.
  std::vector<std::string> warnings() const;
  // What `kiln emit` writes.
  std::string Emit() const;

  // Simulates it on a device of its own. The inputs are in their declared order, with any `inout`
  // ones.
  KernelRun Run(const std::vector<Tensor>& inputs, const KernelRunOptions& options = {},
                const std::stop_token& stop = {}) const;
  // Counts the cycles on inputs of zeros, whose shapes the fields give.
  KernelRun Time(const KernelRunOptions& options = {}, const std::stop_token& stop = {}) const;
};

}  // namespace kiln

#endif  // KILN_KERNEL_H_
