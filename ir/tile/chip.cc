#include "ir/tile/chip.h"

#include <cmath>
#include <set>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/status.h"
#include "nlohmann/json.hpp"

namespace kiln::tile {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array kBuiltinChips = {
#include "ir/tile/chips.inc"
};

// One number of a description, and the range within which the compiler and simulator work.
struct Setting {
  absl::string_view key;
  std::variant<int64_t Chip::*, double Chip::*> member;
  double least;
  double most;
};

constexpr double kMostOnChip = 1 << 26;
constexpr double kMostCost = 1 << 20;

const auto kSettings = std::to_array<Setting>({
    {"clock_mhz", &Chip::clock_mhz, 1, 1e5},
    {"cube_cores", &Chip::cube_cores, 1, 1024},
    {"vector_cores", &Chip::vector_cores, 1, 1024},
    {"event_ids", &Chip::event_ids, 1, kMaxEventIds},
    {"dram_bytes", &Chip::dram_bytes, 1024, 0x1p42},
    {"dram_gbps", &Chip::dram_gbps, 0.01, 1e6},
    {"l2_bytes", &Chip::l2_bytes, 4096, 0x1p33},
    {"l2_line_bytes", &Chip::l2_line_bytes, 32, 4096},
    {"l2_read_rate", &Chip::l2_read_rate, 0.01, 1e6},
    {"l2_write_rate", &Chip::l2_write_rate, 0.01, 1e6},
    {"l2_latency", &Chip::l2_latency, 0, kMostCost},
    {"dram_latency", &Chip::dram_latency, 0, kMostCost},
    {"buffer_alignment", &Chip::buffer_alignment, 8, 4096},
    {"buffer_granule", &Chip::buffer_granule, 1, 4096},
    {"buffer_guard_bytes", &Chip::buffer_guard_bytes, 0, 4096},
    {"ub_bytes", &Chip::ub_bytes, 4096, kMostOnChip},
    {"l1_bytes", &Chip::l1_bytes, 16384, kMostOnChip},
    {"l0a_bytes", &Chip::l0a_bytes, 2048, kMostOnChip},
    {"l0b_bytes", &Chip::l0b_bytes, 2048, kMostOnChip},
    {"l0c_bytes", &Chip::l0c_bytes, 2048, kMostOnChip},
    {"global_read_rate", &Chip::global_read_rate, 0.01, 1e6},
    {"global_write_rate", &Chip::global_write_rate, 0.01, 1e6},
    {"l1_to_l0a_rate", &Chip::l1_to_l0a_rate, 0.01, 1e6},
    {"l1_to_l0b_rate", &Chip::l1_to_l0b_rate, 0.01, 1e6},
    {"fixpipe_rate", &Chip::fixpipe_rate, 0.01, 1e6},
    {"transfer_startup", &Chip::transfer_startup, 0, kMostCost},
    {"burst_cycles", &Chip::burst_cycles, 0, kMostCost},
    {"cube_startup", &Chip::cube_startup, 0, kMostCost},
    {"cube_f32_slowdown", &Chip::cube_f32_slowdown, 1, 1024},
    {"vector_bytes", &Chip::vector_bytes, 32, 4096},
    {"vector_startup", &Chip::vector_startup, 0, kMostCost},
    {"vector_move_cycles", &Chip::vector_move_cycles, 1, 1024},
    {"vector_add_cycles", &Chip::vector_add_cycles, 1, 1024},
    {"vector_exp_cycles", &Chip::vector_exp_cycles, 1, 1024},
    {"vector_div_cycles", &Chip::vector_div_cycles, 1, 1024},
    {"vector_reduce_cycles", &Chip::vector_reduce_cycles, 1, 1024},
    {"vector_gather_cycles", &Chip::vector_gather_cycles, 1, 1024},
    {"issue_cycles", &Chip::issue_cycles, 1, kMostCost},
    {"launch_us", &Chip::launch_us, 0, 1e6},
    {"control_cpu_launch_us", &Chip::control_cpu_launch_us, 0, 1e6},
});

absl::Status Assign(Chip& chip, absl::string_view key, double value) {
  const auto* setting = std::find_if(kSettings.begin(), kSettings.end(), [&](const Setting& s) {
    return absl::EqualsIgnoreCase(s.key, key);
  });
  if (setting == kSettings.end()) {
    return Invalid("unknown key \"", key, "\"; the keys are ",
                   absl::StrJoin(kSettings, ", ", [](std::string* out, const Setting& s) {
                     absl::StrAppend(out, s.key);
                   }));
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
  const auto member = std::get<int64_t Chip::*>(setting->member);
  const auto whole = static_cast<int64_t>(value);
  if ((member == &Chip::l2_line_bytes || member == &Chip::buffer_alignment) &&
      (whole & (whole - 1)) != 0) {
    return Invalid(key, " must be a power of two, but is ", whole);
  }
  chip.*member = whole;
  return absl::OkStatus();
}

std::vector<Chip> BuiltinChips() {
  std::vector<Chip> chips;
  chips.reserve(kBuiltinChips.size());
  for (const char* json : kBuiltinChips) chips.push_back(*ChipFromJson(json));
  return chips;
}

}  // namespace

int64_t Chip::Capacity(Memory memory) const {
  const EnumArray<Memory, int64_t> bytes = {{ub_bytes, l1_bytes, l0a_bytes, l0b_bytes, l0c_bytes}};
  return bytes[memory];
}

int64_t Chip::Cycles(double microseconds) const {
  return static_cast<int64_t>(std::ceil(microseconds * clock_mhz));
}

double Chip::Microseconds(int64_t cycles) const { return static_cast<double>(cycles) / clock_mhz; }

double Chip::PeakMacsPerCycle(int64_t element_bytes) const {
  const double half = static_cast<double>(cube_cores * kFractalRows * kFractalRows * kFractalRows);
  if (element_bytes == 1) return 2 * half;
  return element_bytes == 2 ? half : half / static_cast<double>(cube_f32_slowdown);
}

std::vector<std::string> BuiltinChipNames() {
  std::vector<std::string> names;
  for (Chip& chip : BuiltinChips()) names.push_back(std::move(chip.name));
  return names;
}

absl::StatusOr<Chip> LoadChip(absl::string_view name_or_path) {
  for (Chip& chip : BuiltinChips()) {
    if (absl::EqualsIgnoreCase(chip.name, name_or_path)) return std::move(chip);
  }
  const absl::StatusOr<std::string> text = ReadTextFile(std::string(name_or_path));
  if (absl::IsNotFound(text.status())) {
    return Invalid("\"", name_or_path, "\" is neither a file nor a known chip (",
                   absl::StrJoin(BuiltinChipNames(), ", "), ")");
  }
  KILN_RETURN_IF_ERROR(text.status());
  return Annotate(ChipFromJson(*text), name_or_path);
}

absl::StatusOr<Chip> ChipFromJson(absl::string_view json) {
  nlohmann::json root;
  try {
    root = nlohmann::json::parse(json.begin(), json.end());
  } catch (const nlohmann::json::exception& error) {
    return Invalid("not a JSON chip description: ", error.what());
  }
  if (!root.is_object() || !root.contains("name") || !root["name"].is_string()) {
    return Invalid("a chip description is a JSON object with a \"name\"");
  }
  Chip chip;
  chip.name = root["name"].get<std::string>();
  std::set<std::string> given;
  for (const auto& [key, entry] : root.items()) {
    if (key == "name" || key == "sources") continue;
    const nlohmann::json& number = entry.contains("value") ? entry["value"] : entry;
    KILN_RETURN_IF_ERROR(
        Assign(chip, key, number.is_number() ? number.get<double>() : std::nan("")));
    given.insert(absl::AsciiStrToLower(key));
  }
  std::vector<absl::string_view> missing;
  for (const Setting& setting : kSettings) {
    if (!given.contains(std::string(setting.key))) missing.push_back(setting.key);
  }
  if (!missing.empty()) return Invalid("the description lacks ", absl::StrJoin(missing, ", "));
  return chip;
}

std::string ChipToJson(const Chip& chip) {
  Json root = {{"name", chip.name}};
  for (const Setting& setting : kSettings) {
    std::visit([&](auto member) { root[std::string(setting.key)] = chip.*member; }, setting.member);
  }
  return root.dump(2);
}

absl::StatusOr<Chip> WithOverrides(Chip chip, absl::string_view overrides) {
  for (absl::string_view item : absl::StrSplit(overrides, ',', absl::SkipWhitespace())) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(item, absl::MaxSplits('=', 1));
    double value = 0;
    if (!absl::SimpleAtod(parts.second, &value)) {
      return Invalid("\"", item, "\" is not of the form key=number");
    }
    KILN_RETURN_IF_ERROR(Assign(chip, absl::StripAsciiWhitespace(parts.first), value));
  }
  return chip;
}

}  // namespace kiln::tile
