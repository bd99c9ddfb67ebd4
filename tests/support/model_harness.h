// Compiling graph text and running it on the simulator, for tests.
#ifndef KILN_TESTS_SUPPORT_MODEL_HARNESS_H_
#define KILN_TESTS_SUPPORT_MODEL_HARNESS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/ops/registry.h"
#include "lowering/pipeline.h"
#include "runtime/session.h"
#include "simulator/options.h"

namespace kiln::tests {

using Tensors = std::vector<ir::Tensor>;

// With the device's own kernels, and otherwise as given.
lowering::CompileOptions OptionsFor(ir::DeviceKind device, lowering::CompileOptions options = {});

// For the default chip, unless the options name one.
absl::StatusOr<exec::Executable> CompileText(absl::string_view text,
                                             lowering::CompileOptions options = {},
                                             const ir::OpRegistry& registry = {});

// The same executable, after a trip through a .kiln file.
exec::Executable Stored(const exec::Executable& executable, const ir::OpRegistry& registry = {});

// For the first gear.
Tensors RandomInputs(const exec::Executable& executable, uint32_t seed = 0);

ir::Tensor RandomFloats(const ir::Dims& shape, uint32_t seed = 0);
ir::Tensor Number(ir::DType dtype, int64_t value);

// Compiles for the device, and starts a session there.
absl::StatusOr<std::unique_ptr<runtime::Session>> SessionOn(hal::Device& device,
                                                            absl::string_view text,
                                                            lowering::CompileOptions options = {},
                                                            const ir::OpRegistry& registry = {});

// Every choice of branch for RandomFlow's graphs, with counts from 0 up.
std::vector<Tensors> EveryChoice(bool open_rows);

// A model on a simulator of its own.
struct Loaded {
  explicit Loaded(const exec::Executable& executable,
                  const simulator::Options& options = {.threads = 1, .sanitize = true});

  std::unique_ptr<runtime::Session> NewSession(runtime::SessionOptions options = {}) const {
    return runtime::Session::Create(model, std::move(options)).value();
  }

  std::unique_ptr<hal::Device> device;
  std::shared_ptr<const runtime::Model> model;
};

// Fails on a hazard too.
absl::Status CompareWithReference(absl::string_view text, runtime::Session& session,
                                  const Tensors& inputs, const ir::OpRegistry& registry = {});

// The ops that one run launches. If its results are not the reference's, it gives the error.
std::vector<std::string> Launched(const std::string& text);

}  // namespace kiln::tests

#endif  // KILN_TESTS_SUPPORT_MODEL_HARNESS_H_
