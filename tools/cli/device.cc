#include "tools/cli/device.h"

#include <utility>

#include "api/chips.h"
#include "api/report/perfetto.h"
#include "base/file.h"
#include "base/status.h"
#include "base/wrong_usage.h"
#include "tools/cli/flags.h"
#include "tools/cli/option_flags.h"

namespace kiln::tools {

absl::StatusOr<tile::Chip> ChipFromFlags() {
  return api::ChipOf(OptionsFromFlags().target, OptionsFromFlags().target_overrides);
}

bool FlagsChooseChip() { return IsGiven("target") || IsGiven("target_overrides"); }

api::DeviceName DeviceFromFlags() {
  return api::DeviceName::Parse(OptionsFromFlags().device).value();
}

api::Devices CommandDevices() {
  hal::ascend::CannOptions cann = hal::ascend::CannOptions::FromEnvironment();
  cann.finalize = true;
  return api::Devices(std::move(cann));
}

absl::StatusOr<api::OpenedDevice> OpenDevice(const tile::Chip& chip, bool trace) {
  const api::DeviceName name = DeviceFromFlags();
  if (!api::CapabilitiesOf(name.kind).simulated && (FLAGS_timing_only || !FLAGS_trace.empty()))
    return AsWrongUsage(
        Invalid(FLAGS_timing_only ? "--timing_only" : "--trace", " needs the simulator"));
  if (!api::CapabilitiesOf(name.kind).simulated && !FLAGS_via.empty())
    return AsWrongUsage(
        Invalid("--via needs the simulator; on a board, --kernels=kiln runs the emitted source"));
  return CommandDevices().Open(chip, {.name = name.ToString(),
                                      .threads = FLAGS_threads,
                                      .sanitize = FLAGS_sanitize,
                                      .max_cycles = FLAGS_max_cycles,
                                      .trace = trace || !FLAGS_trace.empty(),
                                      .via = FLAGS_via,
                                      .auto_sync = FLAGS_auto_sync,
                                      .warm_l2 = FLAGS_warm_l2});
}

absl::StatusOr<api::OpenedDevice> OpenDeviceToCompileFor(tile::Chip& chip) {
  KILN_ASSIGN_OR_RETURN(api::OpenedDevice opened, OpenDevice(chip));
  if (!FlagsChooseChip()) chip = opened.device->chip();
  return opened;
}

absl::StatusOr<bool> TimingOnlyFromFlags() {
  const bool no_weights = OptionsFromFlags().no_weights;
  if (no_weights && FLAGS_sanitize)
    return AsWrongUsage(Invalid("--no_weights computes no values for --sanitize to follow"));
  if ((FLAGS_timing_only || no_weights) && !FLAGS_outputs.empty()) {
    return AsWrongUsage(Invalid(no_weights ? "--no_weights" : "--timing_only",
                                " computes no values for --outputs to write"));
  }
  return (FLAGS_timing_only || no_weights) && !FLAGS_sanitize;
}

absl::Status WriteTrace(const hal::Profile& profile, const tile::Chip& chip) {
  return profile.trace && !FLAGS_trace.empty()
             ? WriteFile(FLAGS_trace, api::PerfettoJson(profile, chip))
             : absl::OkStatus();
}

}  // namespace kiln::tools
