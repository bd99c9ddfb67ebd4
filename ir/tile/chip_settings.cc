#include "ir/tile/chip_settings.h"

#include <array>
#include <cmath>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/suggest.h"

namespace kiln::tile {
namespace {

// One number of a description, and the range within which the compiler and simulator work.
struct Setting {
  absl::string_view key;
  std::variant<bool Chip::*, int64_t Chip::*, double Chip::*> member;
  double least;
  double most;
  // For a description that lacks the key. A new key needs one, which never changes
  // afterwards.
  std::optional<double> fallback = std::nullopt;
};

constexpr double kMostOnChip = 1 << 26;
constexpr double kMostCost = 1 << 20;

const auto kSettings = std::to_array<Setting>({
    {"npu_arch", &Chip::npu_arch, 0, 1e6},
    {"split_cores", &Chip::split_cores, 0, 1},
    {"fixpipe", &Chip::fixpipe, 0, 1},
    {"cube_f32", &Chip::cube_f32, 0, 1},
    {"cube_bf16", &Chip::cube_bf16, 0, 1},
    {"clock_mhz", &Chip::clock_mhz, 1, 1e5},
    {"cube_cores", &Chip::cube_cores, 1, 1024},
    {"vector_cores", &Chip::vector_cores, 1, 1024},
    {"event_ids", &Chip::event_ids, 1, kMaxEventIds, 8},
    {"dram_bytes", &Chip::dram_bytes, 1024, 0x1p42},
    {"dram_gbps", &Chip::dram_gbps, 0.01, 1e6},
    {"dram_efficiency", &Chip::dram_efficiency, 0.01, 1, 0.87},
    {"dram_turnaround", &Chip::dram_turnaround, 0, 16, 0.4},
    {"same_address_share", &Chip::same_address_share, 0.01, 1, 0.42},
    {"l2_bytes", &Chip::l2_bytes, 4096, 0x1p33},
    {"l2_line_bytes", &Chip::l2_line_bytes, 32, 4096, 512},
    {"l2_read_rate", &Chip::l2_read_rate, 0.01, 1e6},
    {"l2_write_rate", &Chip::l2_write_rate, 0.01, 1e6},
    {"l2_latency", &Chip::l2_latency, 0, kMostCost, 50},
    {"dram_latency", &Chip::dram_latency, 0, kMostCost, 600},
    {"buffer_alignment", &Chip::buffer_alignment, 8, 4096, 64},
    {"buffer_granule", &Chip::buffer_granule, 1, 4096, 32},
    {"buffer_guard_bytes", &Chip::buffer_guard_bytes, 0, 4096, 32},
    {"ub_bytes", &Chip::ub_bytes, 4096, kMostOnChip},
    {"l1_bytes", &Chip::l1_bytes, 16384, kMostOnChip},
    {"l0a_bytes", &Chip::l0a_bytes, 2048, kMostOnChip},
    {"l0b_bytes", &Chip::l0b_bytes, 2048, kMostOnChip},
    {"l0c_bytes", &Chip::l0c_bytes, 2048, kMostOnChip},
    {"ub_bank_bytes", &Chip::ub_bank_bytes, 0, kMostOnChip, 4096},
    {"global_read_rate", &Chip::global_read_rate, 0.01, 1e6},
    {"cube_read_gain", &Chip::cube_read_gain, 0.01, 100, 1},
    {"miss_rate_share", &Chip::miss_rate_share, 0.01, 1, 0.42},
    {"global_write_rate", &Chip::global_write_rate, 0.01, 1e6},
    {"l1_to_l0a_rate", &Chip::l1_to_l0a_rate, 0.01, 1e6, 256},
    {"l1_to_l0b_rate", &Chip::l1_to_l0b_rate, 0.01, 1e6, 128},
    {"l0c_read_rate", &Chip::l0c_read_rate, 0.01, 1e6, 128},
    {"transfer_startup", &Chip::transfer_startup, 0, kMostCost, 24},
    {"burst_cycles", &Chip::burst_cycles, 0, kMostCost, 1},
    {"cube_startup", &Chip::cube_startup, 0, kMostCost, 6},
    {"cube_f32_slowdown", &Chip::cube_f32_slowdown, 1, 1024, 4},
    {"vector_bytes", &Chip::vector_bytes, 32, 4096, 256},
    {"vector_startup", &Chip::vector_startup, 0, kMostCost, 24},
    {"vector_move_cycles", &Chip::vector_move_cycles, 1, 1024, 1},
    {"vector_add_cycles", &Chip::vector_add_cycles, 1, 1024, 2},
    {"vector_mul_add_cycles", &Chip::vector_mul_add_cycles, 1, 1024, 6},
    {"vector_exp_cycles", &Chip::vector_exp_cycles, 1, 1024, 2},
    {"vector_div_cycles", &Chip::vector_div_cycles, 1, 1024, 4},
    {"vector_sum_cycles", &Chip::vector_sum_cycles, 1, 1024, 3},
    {"vector_reduce_cycles", &Chip::vector_reduce_cycles, 1, 1024, 7},
    {"vector_gather_cycles", &Chip::vector_gather_cycles, 1, 1024, 8},
    {"issue_cycles", &Chip::issue_cycles, 1, kMostCost, 4},
    {"scalar_cycles", &Chip::scalar_cycles, 0, kMostCost, 1},
    {"scalar_divide_cycles", &Chip::scalar_divide_cycles, 0, kMostCost, 8},
    {"scalar_access_cycles", &Chip::scalar_access_cycles, 1, kMostCost, 11},
    {"launch_us", &Chip::launch_us, 0, 1e6, 1.1},
    {"block_start_us", &Chip::block_start_us, 0, 1e3, 0.1},
    {"control_cpu_launch_us", &Chip::control_cpu_launch_us, 0, 1e6, 5},
    {"host_launch_us", &Chip::host_launch_us, 0, 1e6, 2},
    {"host_wait_us", &Chip::host_wait_us, 0, 1e6, 15},
    {"links", &Chip::links, 0, 63, 0},
    {"link_gbps", &Chip::link_gbps, 0.01, 1e6, 19.2},
    {"collective_us", &Chip::collective_us, 0, 1e6, 16},
});

}  // namespace

absl::Status AssignSetting(Chip& chip, absl::string_view key, double value) {
  const auto* setting = std::find_if(kSettings.begin(), kSettings.end(), [&](const Setting& s) {
    return absl::EqualsIgnoreCase(s.key, key);
  });
  if (setting == kSettings.end()) {
    return Invalid(
        "unknown key \"", key, "\"; the keys are ",
        absl::StrJoin(kSettings, ", ",
                      [](std::string* out, const Setting& s) { absl::StrAppend(out, s.key); }),
        DidYouMean(key, kSettings, &Setting::key));
  }
  if (std::isnan(value)) return Invalid(key, " needs a number");
  if (value < setting->least || value > setting->most) {
    return Invalid(key, " must be from ", setting->least, " to ",
                   static_cast<int64_t>(setting->most), ", but is ", value);
  }
  if (const auto* real = std::get_if<double Chip::*>(&setting->member)) {
    chip.*(*real) = value;
    return absl::OkStatus();
  }
  if (value != std::floor(value)) return Invalid(key, " must be a whole number, but is ", value);
  if (const auto* flag = std::get_if<bool Chip::*>(&setting->member)) {
    chip.*(*flag) = value != 0;
    return absl::OkStatus();
  }
  const auto member = std::get<int64_t Chip::*>(setting->member);
  const auto whole = static_cast<int64_t>(value);
  if ((member == &Chip::l2_line_bytes || member == &Chip::ub_bank_bytes ||
       member == &Chip::buffer_alignment) &&
      (whole & (whole - 1)) != 0) {
    return Invalid(key, " must be a power of two, but is ", whole);
  }
  chip.*member = whole;
  return absl::OkStatus();
}

absl::StatusOr<Chip> Settled(Chip chip) {
  if (chip.split_cores && !chip.fixpipe)
    return Invalid("split cores need a fixpipe: a cube core has no other way to store its sums");
  if (!chip.split_cores) chip.vector_cores = chip.cube_cores;
  return chip;
}

std::vector<ChipSetting> SettingsOf(const Chip& chip) {
  std::vector<ChipSetting> settings;
  for (const Setting& setting : kSettings)
    std::visit(
        [&](auto member) {
          settings.push_back({setting.key, chip.*member, setting.fallback});
        },
        setting.member);
  return settings;
}

}  // namespace kiln::tile
