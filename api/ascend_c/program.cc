// The library that a program of `kiln cc` links: its device, its launches and its KILN_FLAGS.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <map>
#include <mutex>
#include <variant>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "api/chips.h"
#include "api/report/kernel_report.h"
#include "api/report/page/page.h"
#include "api/report/perfetto.h"
#include "base/file.h"
#include "base/status.h"
#include "nlohmann/json.hpp"
#include "simulator/ascend_c/board.h"
#include "simulator/simulator.h"

namespace kiln::api {
namespace {

namespace native = simulator::ascend_c;

struct Settings {
  std::string target = std::string(tile::kDefaultChip);
  std::string target_overrides, json, trace, html;
  bool sanitize = false, auto_sync = true, timing_only = false, warm_l2 = false;
  int64_t max_cycles = 0, cycle_budget = INT64_MAX, threads = 0, tiling_key = 0;
};

absl::StatusOr<Settings> ReadSettings(absl::string_view flags) {
  Settings s;
  const std::map<absl::string_view, std::variant<std::string*, bool*, int64_t*>> fields = {
      {"target", &s.target},
      {"target_overrides", &s.target_overrides},
      {"json", &s.json},
      {"trace", &s.trace},
      {"html", &s.html},
      {"sanitize", &s.sanitize},
      {"auto_sync", &s.auto_sync},
      {"timing_only", &s.timing_only},
      {"warm_l2", &s.warm_l2},
      {"max_cycles", &s.max_cycles},
      {"cycle_budget", &s.cycle_budget},
      {"threads", &s.threads},
      {"tiling_key", &s.tiling_key}};
  for (const absl::string_view flag :
       absl::StrSplit(flags, absl::ByAnyChar(" \t\n"), absl::SkipEmpty())) {
    const std::vector<absl::string_view> parts =
        absl::StrSplit(absl::StripPrefix(flag, "--"), absl::MaxSplits('=', 1));
    const auto found = fields.find(parts[0]);
    if (found == fields.end()) return Invalid("a program has no flag ", flag);
    const auto* text = std::get_if<std::string*>(&found->second);
    const auto* truth = std::get_if<bool*>(&found->second);
    const absl::string_view value = parts.size() > 1 ? parts[1] : truth != nullptr ? "true" : "";
    if (text != nullptr) **text = std::string(value);
    if (value.empty() ||
        (text == nullptr &&
         !(truth != nullptr ? absl::SimpleAtob(value, *truth)
                            : absl::SimpleAtoi(value, std::get<int64_t*>(found->second)))))
      return Invalid(flag, " lacks a valid value");
  }
  return s;
}

// Once a hazard has been seen, the program ends with status 1 whatever its own main returns.
bool failed = false;

[[noreturn]] void Quit(const absl::Status& status) {
  std::cerr << "kiln: " << status.message() << "\n";
  std::exit(1);
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) Quit(result.status());
  return *std::move(result);
}

std::string PlaceOf(const abi::Site& site) { return absl::StrCat(site.file, ":", site.line); }

class Program {
 public:
  // It is never destroyed, as the user's static objects may free device memory at the end.
  static Program& Get() {
    static Program* const program = new Program;
    return *program;
  }

  absl::Status Launch(const abi::Launch& launch) {
    const std::lock_guard lock(mutex_);
    const native::Code code = {launch.context, [&] { launch.run(launch.closure); }};
    abi::Probe probe = native::ProbeKernel(code, settings_.tiling_key);
    if (probe.name == nullptr)
      return Invalid(
          "it launches a function that is not __global__, or that `kiln cc` did not compile");
    if (probe.cores.cube + probe.cores.vector == 0) probe.cores = cores_;
    const native::Kernel kernel = {probe.name,
                                   native::CoresOf(probe),
                                   code,
                                   code,
                                   static_cast<uint64_t>(settings_.tiling_key),
                                   settings_.auto_sync};
    if ((probe.uses & abi::Probe::kCompiledByCore) != 0 && kernel.cores.cube > 0)
      return Unsupported(probe.name,
                         " runs on cube cores and tests __DAV_C220_CUBE__, which only `kiln sim` "
                         "compiles for both kinds of core");
    auto [status, profile] = board_.Run(kernel, launch.blocks, nullptr);
    for (const hal::Hazard& hazard : profile.hazards)
      std::cerr << "kiln: " << hazard.kind << ": " << hazard.message << "\n";
    if (status.ok()) {
      std::cerr << absl::StrFormat(
          "kiln: %s: %d cycles, %.2f us on a simulated %s, in %d block%s\n", probe.name,
          profile.cycles, chip_.Microseconds(profile.cycles), chip_.name, launch.blocks,
          launch.blocks == 1 ? "" : "s");
    }
    if (profile.cycles > settings_.cycle_budget)
      std::cerr << "kiln: over budget: " << profile.cycles << " cycles, of "
                << settings_.cycle_budget << " allowed\n";
    failed |= !profile.hazards.empty() || profile.cycles > settings_.cycle_budget;
    if (!profile.launches.empty())
      KILN_RETURN_IF_ERROR(WriteReports(profile, status.ok(), launch.blocks));
    if (!status.ok() && !profile.hazards.empty()) std::exit(1);
    return status;
  }

  absl::Status Serve(const abi::Site& site, abi::Host& request) {
    using Action = abi::Host::Action;
    const std::lock_guard lock(mutex_);
    const auto bytes = static_cast<int64_t>(request.number);
    switch (request.action) {
      case Action::kAllocate:
      case Action::kAllocateShared: {
        const absl::StatusOr<std::byte*> data =
            board_.Allocate(bytes, "the allocation at " + PlaceOf(site));
        request.target = data.value_or(nullptr);
        if (data.ok() && request.action == Action::kAllocateShared)
          board_.MarkWritten(*data, bytes);
        return data.status();
      }
      case Action::kFree:
        return request.target == nullptr || board_.Free(request.target)
                   ? absl::OkStatus()
                   : Invalid("it frees what is not device memory, or is free already");
      case Action::kCopy:
      case Action::kFill:
        if (bytes == 0) return absl::OkStatus();
        KILN_RETURN_IF_ERROR(CheckRange(request.target, bytes));
        if (request.action == Action::kCopy)
          KILN_RETURN_IF_ERROR(CheckRange(request.source, bytes));
        request.action == Action::kCopy
            ? std::memmove(request.target, request.source, bytes)
            : std::memset(request.target, *static_cast<const uint8_t*>(request.source), bytes);
        if (board_.Find(request.target) != nullptr) board_.MarkWritten(request.target, bytes);
        return absl::OkStatus();
      case Action::kSetTilingKey:
        settings_.tiling_key = bytes;
        return absl::OkStatus();
      case Action::kSetCores:
        cores_ = request.cores;
        return absl::OkStatus();
      case Action::kDescribeChip:
        *static_cast<abi::ChipFacts*>(request.target) = {
            chip_.name.c_str(),
            chip_.cube_cores,
            chip_.vector_cores,
            {chip_.ub_bytes, chip_.l1_bytes, chip_.l0a_bytes, chip_.l0b_bytes, chip_.l0c_bytes},
            chip_.l2_bytes,
            chip_.dram_bytes};
    }
    return absl::OkStatus();
  }

 private:
  Program()
      : settings_(Must(Annotate(ReadSettings(absl::NullSafeStringView(std::getenv("KILN_FLAGS"))),
                                "KILN_FLAGS"))),
        chip_(Must(ChipOf(settings_.target, settings_.target_overrides))),
        device_(simulator::CreateDevice(
            chip_, {.threads = 1,
                    .sanitize = settings_.sanitize,
                    .trace = !settings_.trace.empty() || !settings_.html.empty(),
                    .max_cycles = settings_.max_cycles > 0 ? settings_.max_cycles : INT64_MAX,
                    .warm_l2 = settings_.warm_l2})),
        board_(*device_) {
    if (const absl::Status status = native::CheckChip(chip_); !status.ok()) Quit(status);
    std::atexit([] {
      std::cout.flush();
      std::fflush(nullptr);
      if (failed) std::_Exit(1);
    });
  }

  absl::Status CheckRange(const void* address, int64_t bytes) const {
    if (address == nullptr) return Invalid("it is given a null pointer");
    const native::Buffer* buffer = board_.Find(address);
    if (buffer == nullptr || (bytes > 0 && bytes <= buffer->data + buffer->bytes -
                                                        static_cast<const std::byte*>(address)))
      return absl::OkStatus();
    return Invalid("out_of_bounds: ", bytes, " bytes at offset ",
                   static_cast<const std::byte*>(address) - buffer->data, " lie outside ",
                   buffer->name, ", which has ", buffer->bytes);
  }

  // The JSON report lists all launches so far. The trace and the page show the last one.
  absl::Status WriteReports(const hal::Profile& profile, bool ended, int64_t blocks) {
    if (!settings_.trace.empty())
      KILN_RETURN_IF_ERROR(WriteFile(settings_.trace, PerfettoJson(profile, chip_)));
    if (!settings_.html.empty()) {
      KILN_RETURN_IF_ERROR(WriteFile(
          settings_.html,
          KernelPage(profile.launches[0].name, profile, blocks, chip_,
                     KernelReport(profile, ended, blocks, chip_), settings_.sanitize, "")));
    }
    if (settings_.json.empty()) return absl::OkStatus();
    all_.launches.push_back(profile.launches[0]);
    all_.launches.back().start_cycle = std::exchange(all_.cycles, all_.cycles + profile.cycles);
    all_.hazards.insert(all_.hazards.end(), profile.hazards.begin(), profile.hazards.end());
    return WriteFile(settings_.json, JsonText(KernelReport(all_, ended, blocks, chip_)) + "\n");
  }

  std::mutex mutex_;
  Settings settings_;
  tile::Chip chip_;
  std::unique_ptr<hal::Device> device_;
  native::Board board_;
  abi::Cores cores_;  // From SetKernelMode.
  hal::Profile all_;
};

}  // namespace

extern "C" void KilnLaunch(const abi::Site& site, const abi::Launch& launch) {
  if (const absl::Status status = Program::Get().Launch(launch); !status.ok())
    Quit(Annotate(status, PlaceOf(site)));
}

// Samples seldom look at what a call returns, so a failure is also printed, and fails the program.
extern "C" void KilnHost(const abi::Site& site, abi::Host& request) {
  const absl::Status status = Program::Get().Serve(site, request);
  request.failed = !status.ok();
  if (status.ok()) return;
  std::cerr << "kiln: " << PlaceOf(site) << ": " << status.message() << "\n";
  failed |= !absl::IsResourceExhausted(status);
}

}  // namespace kiln::api
