// Kernels in Ascend C.
#include "api/ascend_c/kernel.h"
#include "api/chips.h"
#include "api/handles.h"
#include "api/kernel_errors.h"
#include "api/report/kernel_report.h"
#include "api/report/page/page.h"
#include "api/report/perfetto.h"
#include "kiln/kernel.h"
#include "nlohmann/json.hpp"
#include "tools/python/binding.h"

namespace kiln::python {
namespace {

using api::KernelArgument;
using detail::Must;
using Role = KernelArgument::Role;

// An item of --args, or else an array's type, shape and bytes, and whether it is an output too.
using Array = std::tuple<std::string, std::vector<int64_t>, py::bytes, bool>;
using Given = std::variant<std::string, Array>;

KernelArgument ArgumentOf(const Given& given) {
  if (const auto* text = std::get_if<std::string>(&given)) {
    std::optional<KernelArgument> parsed = Must(KernelArgument::Parse(*text));
    if (!parsed || parsed->role == Role::kIn)
      throw Error("\"" + *text +
                  "\" is not an array, a number, out:TYPE[SIZES] or workspace:BYTES");
    return *std::move(parsed);
  }
  const auto& [type, shape, bytes, is_output] = std::get<Array>(given);
  const auto held = std::make_shared<const std::string>(bytes);
  const api::RawTensor tensor = {
      type, {shape.begin(), shape.end()}, {held, reinterpret_cast<const std::byte*>(held->data())}};
  if (Must(tensor.Bytes()) != std::ssize(*held))
    throw Error("an array's bytes do not match its shape");
  return {is_output ? Role::kInOut : Role::kIn, tensor};
}

struct Result {
  std::vector<api::RawTensor> outputs;
  std::string report, trace, page;
};

Result Simulate(const api::AscendCSource& source, const api::AscendCCall& call,
                const tile::Chip& chip, const KernelRunOptions& options,
                const std::stop_token& stop) {
  const api::AscendCKernel kernel = Must(api::AscendCKernel::Compile(source, call, chip));
  const api::OpenedDevice device = detail::OpenDevice(chip, {.threads = 1,
                                                             .sanitize = options.sanitize,
                                                             .max_cycles = options.max_cycles,
                                                             .trace = options.trace,
                                                             .warm_l2 = options.warm_l2});
  Progress progress;
  const std::stop_callback on_stop(stop, [&] { progress.Stop(); });
  const api::AscendCRun run = kernel.Run(device, call, &progress);
  detail::CheckKernelRun(run.outputs.status(), run.profile, options.allow_hazards);
  const api::Json report = api::KernelReport(run.profile, run.outputs.ok(), kernel.blocks(), chip);
  Result result = {.report = api::JsonText(report)};
  if (run.outputs.ok() && !options.timing_only) result.outputs = *run.outputs;
  if (run.profile.trace) {
    result.trace = api::PerfettoJson(run.profile, chip);
    result.page = api::KernelPage(kernel.name(), run.profile, kernel.blocks(), chip, report,
                                  options.sanitize, "");
  }
  return result;
}

}  // namespace

void BindAscendC(py::module_& module) {
  module.def(
      "run_ascend_c",
      [](const std::filesystem::path& path, const std::string& kernel,
         const std::vector<std::string>& defines, const std::vector<std::string>& include_dirs,
         const std::string& target, const std::string& overrides,
         const std::vector<Given>& arguments, const std::string& tiling, bool tiling_is_json,
         uint64_t tiling_key, bool auto_sync, const KernelRunOptions& options) {
        api::AscendCCall call = {.tiling = tiling_is_json ? Must(api::TilingData::FromJson(tiling))
                                                          : api::TilingData{.bytes = tiling},
                                 .tiling_key = tiling_key,
                                 .blocks = options.blocks,
                                 .auto_sync = auto_sync};
        for (const Given& given : arguments) call.arguments.push_back(ArgumentOf(given));
        const tile::Chip chip = Must(api::ChipOf(target, overrides));
        const Result result = Interruptibly([&](const std::stop_token& stop) {
          return Simulate({path, kernel, defines, include_dirs}, call, chip, options, stop);
        });
        py::list outputs;
        for (const api::RawTensor& output : result.outputs) {
          outputs.append(py::make_tuple(
              output.type, std::vector<int64_t>(output.shape.begin(), output.shape.end()),
              py::bytes(reinterpret_cast<const char*>(output.data.get()), *output.Bytes())));
        }
        return py::make_tuple(outputs, result.report, result.trace, result.page);
      });
}

}  // namespace kiln::python
