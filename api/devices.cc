#include "api/devices.h"

#include <optional>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "hal/ascend/board.h"
#include "hal/ascend/device.h"
#include "simulator/ascend_c/board.h"
#include "simulator/ascend_c/emitted_kernels.h"
#include "simulator/simulator.h"

namespace kiln::api {

using simulator::ascend_c::EmittedKernels;

absl::StatusOr<DeviceName> DeviceName::Parse(absl::string_view text) {
  const std::vector<absl::string_view> parts = absl::StrSplit(text, ':');
  const std::optional<ir::DeviceKind> kind = EnumNamed<ir::DeviceKind>(parts[0]);
  int index = 0;
  if (kind && (parts.size() == 1 || (parts.size() == 2 && kind == ir::DeviceKind::kAscend &&
                                     absl::SimpleAtoi(parts[1], &index) && index >= 0)))
    return DeviceName{*kind, index};
  return Invalid("\"", text, "\" is not a device; the names are sim, ascend and ascend:N");
}

std::string DeviceName::ToString() const {
  return absl::StrCat(NameOf(kind), kind == ir::DeviceKind::kSim ? "" : absl::StrCat(":", index));
}

hal::Capabilities CapabilitiesOf(ir::DeviceKind kind) {
  switch (kind) {
    case ir::DeviceKind::kSim:
      break;
    case ir::DeviceKind::kAscend:
      return hal::ascend::kCapabilities;
  }
  return simulator::kCapabilities;
}

absl::StatusOr<const char*> HostSimd() { return simulator::ChooseHostSimd(); }

absl::Status Devices::LoadCann() {
  if (cann_ != nullptr) return absl::OkStatus();
  KILN_ASSIGN_OR_RETURN(cann_, hal::ascend::Cann::Load(cann_options_));
  return absl::OkStatus();
}

absl::StatusOr<int> Devices::CountBoards() {
  KILN_RETURN_IF_ERROR(LoadCann());
  return hal::ascend::CountBoards(*cann_);
}

absl::StatusOr<std::unique_ptr<hal::Device>> Devices::OpenBoard(int index,
                                                                const DeviceOptions& options) {
  KILN_RETURN_IF_ERROR(LoadCann());
  return hal::ascend::OpenDevice(cann_, index,
                                 {.time_launches = true, .synchronous = options.sanitize});
}

absl::StatusOr<OpenedDevice> Devices::Open(const tile::Chip& chip, const DeviceOptions& options) {
  return Open(chip, options, nullptr, 0);
}

absl::StatusOr<Devices::Linked> Devices::OpenLinked(const tile::Chip& chip, int count,
                                                    const DeviceOptions& options) {
  Linked linked{std::make_shared<simulator::Links>(count)};
  for (int place = 0; place < count; ++place) {
    KILN_ASSIGN_OR_RETURN(linked.chips.emplace_back(), Open(chip, options, linked.links, place));
  }
  return linked;
}

absl::StatusOr<OpenedDevice> Devices::Open(const tile::Chip& chip, const DeviceOptions& options,
                                           const std::shared_ptr<simulator::Links>& links,
                                           int place) {
  if (options.threads < 0 || options.threads > kMostThreads)
    return Invalid("threads must be from 0 to ", kMostThreads);
  if (options.max_cycles < 0) return Invalid("max_cycles cannot be negative");
  KILN_ASSIGN_OR_RETURN(const DeviceName name, DeviceName::Parse(options.name));
  if (!CapabilitiesOf(name.kind).simulated && (options.max_cycles > 0 || options.trace))
    return Invalid(options.trace ? "trace" : "max_cycles", " needs the simulator");
  if (!CapabilitiesOf(name.kind).simulated && options.warm_l2)
    return Invalid("warm_l2 needs the simulator");
  if (!options.via.empty()) {
    if (options.via != "ascend_c")
      return Invalid("via is \"", options.via, "\", but can only be ascend_c");
    if (!CapabilitiesOf(name.kind).simulated) return Invalid("via needs the simulator");
    KILN_RETURN_IF_ERROR(simulator::ascend_c::CheckChip(chip));
  }
  OpenedDevice opened{.options = options};
  switch (name.kind) {
    case ir::DeviceKind::kSim:
      KILN_RETURN_IF_ERROR(HostSimd().status());
      opened.device = simulator::CreateDevice(
          chip, {.threads = options.threads,
                 .sanitize = options.sanitize,
                 .trace = options.trace,
                 .max_cycles = options.max_cycles > 0 ? options.max_cycles : INT64_MAX,
                 .translators = std::make_shared<EmittedKernels>(
                     chip, EmittedKernels::Options{!options.via.empty(), options.auto_sync}),
                 .links = links,
                 .place = place,
                 .warm_l2 = options.warm_l2});
      break;
    case ir::DeviceKind::kAscend: {
      KILN_ASSIGN_OR_RETURN(opened.device,
                            Annotate(OpenBoard(name.index, options), name.ToString()));
      break;
    }
  }
  return opened;
}

}  // namespace kiln::api
