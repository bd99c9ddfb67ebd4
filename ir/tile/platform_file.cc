// Reading the platform files of a CANN installation.
#include <INIReader.h>
#include <ini.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "ir/tile/chip.h"
#include "ir/tile/chip_settings.h"

namespace kiln::tile {
namespace {

struct Key {
  const char* section;
  const char* name;
  absl::string_view setting;
  double factor = 1;
  bool per_core = false;  // The setting is for all cores together.
};

constexpr auto kKeys = std::to_array<Key>({
    {"SoCInfo", "ai_core_cnt", "cube_cores"},
    {"SoCInfo", "cube_core_cnt", "cube_cores"},
    {"SoCInfo", "memory_size", "dram_bytes"},
    {"SoCInfo", "l2_size", "l2_bytes"},
    {"SoCInfo", "support_bf16", "cube_bf16"},
    {"AICoreSpec", "cube_freq", "clock_mhz"},
    {"AICoreSpec", "vec_calc_size", "vector_bytes", 2},  // It counts f16 lanes.
    {"AICoreSpec", "l0_a_size", "l0a_bytes"},
    {"AICoreSpec", "l0_b_size", "l0b_bytes"},
    {"AICoreSpec", "l0_c_size", "l0c_bytes"},
    {"AICoreSpec", "l1_size", "l1_bytes"},
    {"AICoreSpec", "ub_size", "ub_bytes"},
    {"AICoreSpec", "support_fixpipe", "fixpipe"},
    {"AICoreMemoryRates", "l2_read_rate", "global_read_rate"},
    {"AICoreMemoryRates", "l2_write_rate", "global_write_rate"},
    {"AICoreMemoryRates", "l2_read_rate", "l2_read_rate", 1, true},
    {"AICoreMemoryRates", "l2_write_rate", "l2_write_rate", 1, true},
    // Profiles show half of what the files say.
    {"AICoreMemoryRates", "l1_to_l0_a_rate", "l1_to_l0a_rate", 0.5},
    {"AICoreMemoryRates", "l1_to_l0_b_rate", "l1_to_l0b_rate", 0.5},
});

// Leaves the chip as it is if the key is absent or blank.
absl::Status Apply(const INIReader& file, const Key& key, Chip& chip) {
  const std::string text = file.Get(key.section, key.name, "");
  if (text.empty()) return absl::OkStatus();
  const std::string place = absl::StrCat("[", key.section, "] ", key.name);
  if (absl::StrContains(text, '\n')) return Invalid(place, " is given twice");
  double value = 0;
  if (!absl::SimpleAtod(text, &value)) return Invalid(place, " is \"", text, "\", not a number");
  if (key.per_core) value *= static_cast<double>(chip.cube_cores);
  return Annotate(AssignSetting(chip, key.setting, value * key.factor), place);
}

// Releases before NpuArch name the architecture only by the version of the core.
absl::StatusOr<int64_t> ArchitectureOf(const INIReader& file) {
  if (const int64_t number = file.GetInteger("version", "NpuArch", 0)) return number;
  constexpr std::pair<absl::string_view, int64_t> kCores[] = {
      {"AIC-C-100", 1001}, {"AIC-M-200", 2002}, {"AIC-C-220", 2201}, {"AIC-M-300", 3002}};
  const std::string core = file.Get("version", "AIC_version", "");
  for (const auto& [name, number] : kCores) {
    if (absl::EqualsIgnoreCase(name, core)) return number;
  }
  return Unsupported("[version] has no NpuArch, and no built-in chip has the AIC_version \"", core,
                     "\"");
}

// The memory's size tells its bandwidth best, which a file does not give.
absl::StatusOr<Chip> BaseOf(const INIReader& file, const std::string& name) {
  KILN_ASSIGN_OR_RETURN(const int64_t architecture, ArchitectureOf(file));
  const auto likeness = [&](const Chip& chip) {
    return std::tuple(chip.npu_arch == architecture, absl::EqualsIgnoreCase(chip.name, name),
                      chip.dram_bytes == file.GetInteger("SoCInfo", "memory_size", 0),
                      -std::abs(chip.clock_mhz - file.GetReal("AICoreSpec", "cube_freq", 0)));
  };
  const Chip& best = *std::ranges::max_element(BuiltinChips(), {}, likeness);
  if (best.npu_arch == architecture) return best;
  return Unsupported(name, " has NpuArch ", architecture,
                     ", which no built-in chip has; `kiln targets` lists them");
}

}  // namespace

absl::StatusOr<Chip> ChipFromPlatformFile(absl::string_view text) {
  // These are inih's only way to take settings. The vendor's lines run to 1,000 characters.
  static std::once_flag configured;
  std::call_once(configured, [] {
    ini_max_line = 1 << 14;
    ini_allow_multiline = false;
  });
  const std::string terminated(text);
  const INIReader file(terminated.c_str(), terminated.size());
  if (file.ParseError() != 0)
    return Invalid("line ", file.ParseError(), " is neither [section], key=value nor a comment");
  const std::string name = file.Get("version", "SoC_version", "");
  if (name.empty())
    return Invalid("this is not a CANN platform file: [version] has no SoC_version");
  KILN_ASSIGN_OR_RETURN(Chip chip, BaseOf(file, name));
  chip.name = name;
  for (const char* side : {"cube_m_size", "cube_n_size", "cube_k_size"}) {
    if (const int64_t size = file.GetInteger("AICoreSpec", side, kFractalRows);
        size != kFractalRows)
      return Unsupported(side, " is ", size, ", but Kiln's kernels need a cube of 16 x 16 x 16");
  }
  for (const Key& key : kKeys) KILN_RETURN_IF_ERROR(Apply(file, key, chip));
  // A chip that can work both ways lists "fuse,split".
  if (const std::string cores = file.Get("SoCInfo", "cube_vector_combine", ""); !cores.empty())
    chip.split_cores = absl::EqualsIgnoreCase(cores, "split");
  // Otherwise these count cores that Kiln does not use, and name a path that does not exist.
  if (chip.split_cores)
    KILN_RETURN_IF_ERROR(Apply(file, {"SoCInfo", "vector_core_cnt", "vector_cores"}, chip));
  if (!chip.split_cores)
    KILN_RETURN_IF_ERROR(
        Apply(file, {"AICoreMemoryRates", "l0_c_to_ub_rate", "l0c_read_rate"}, chip));
  return Settled(std::move(chip));
}

}  // namespace kiln::tile
