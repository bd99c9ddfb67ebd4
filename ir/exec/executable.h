// The execute graph: a compiled model. Its host program calls static sections, and works out the
// rest in each run.
#ifndef KILN_IR_EXEC_EXECUTABLE_H_
#define KILN_IR_EXEC_EXECUTABLE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "ir/device_kind.h"
#include "ir/exec/host_program.h"
#include "ir/exec/section.h"
#include "ir/model_metadata.h"
#include "ir/tensor.h"
#include "ir/tile/chip.h"
#include "ir/tile/program.h"

namespace kiln::exec {

struct Executable {
  tile::Chip chip;
  ir::DeviceKind device = ir::DeviceKind::kSim;
  // With the vendor's kernels it has tile programs only for users' kernel files. Without those, it
  // runs on any chip that pads buffers as this one does.
  ir::KernelSource kernels = ir::KernelSource::kKiln;
  bool stands_in = false;  // The launches are the vendor's, and Kiln's kernels time them.
  ir::DType precision = ir::DType::kF32;  // What floats were narrowed to, which sets tolerances.
  std::vector<ir::Tensor> constants;      // Each user gives one its own shape.
  std::vector<std::shared_ptr<const tile::Program>> programs;  // Scheduled.
  HostProgram host;
  std::vector<Section> sections;
  // The model's inputs that had initializers. They are constants now, and take no value.
  std::vector<std::string> defaulted_inputs = {};
  // Its tile programs come from an older format, and must be built again before it is run or
  // stored.
  bool outdated = false;
  bool no_weights = false;  // Stand-ins took their place, so it can only be timed.
  ir::ModelMetadata metadata = {};

  // The tensor that a launch's host input stands for.
  ir::Tensor HostValue(const Value& value) const {
    return constants[value.place.index].WithType(value.type);
  }
};

inline absl::Status CheckUpToDate(const Executable& executable) {
  if (!executable.outdated) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "its kernels are from an older Kiln, and this program links no compiler to build them again; "
      "convert it with `kiln upgrade OLD.kiln --output=NEW.kiln`");
}

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_EXECUTABLE_H_
