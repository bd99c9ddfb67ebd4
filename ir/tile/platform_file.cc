// Reading the platform files of a CANN installation.
#include <INIReader.h>
#include <ini.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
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

// Without a comment or quotes. Empty if the key is absent or blank.
absl::StatusOr<std::string> TextOf(const INIReader& file, const char* section, const char* name) {
  const std::string given = file.Get(section, name, "");
  // inih joins the values of a repeated key with line ends.
  if (absl::StrContains(given, '\n')) return Invalid("[", section, "] ", name, " is given twice");
  // inih itself drops only a comment that starts with a space and a semicolon.
  const size_t comment = std::min(given.find_first_of("#;"), given.find("//"));
  absl::string_view text = absl::StripAsciiWhitespace(absl::string_view(given).substr(0, comment));
  if (text.size() >= 2 && text.front() == text.back() && absl::StrContains("\"'", text.front()))
    text = text.substr(1, text.size() - 2);
  return std::string(text);
}

// Nothing if the key is absent or blank.
absl::StatusOr<std::optional<double>> NumberOf(const INIReader& file, const char* section,
                                               const char* name) {
  KILN_ASSIGN_OR_RETURN(const std::string text, TextOf(file, section, name));
  if (text.empty()) return std::nullopt;
  if (double value = 0; absl::SimpleAtod(text, &value) && std::isfinite(value)) return value;
  return Invalid("[", section, "] ", name, " is \"", text, "\", not a number");
}

// Leaves the chip as it is if the key is absent or blank.
absl::Status Apply(const INIReader& file, const Key& key, Chip& chip) {
  KILN_ASSIGN_OR_RETURN(const std::optional<double> value, NumberOf(file, key.section, key.name));
  if (!value) return absl::OkStatus();
  const double cores = key.per_core ? static_cast<double>(chip.cube_cores) : 1;
  return Annotate(AssignSetting(chip, key.setting, *value * cores * key.factor),
                  absl::StrCat("[", key.section, "] ", key.name));
}

// A chip that can work both ways lists "fuse,split", and is taken as fused.
absl::Status ApplyKindOfCores(const INIReader& file, Chip& chip) {
  KILN_ASSIGN_OR_RETURN(const std::string text, TextOf(file, "SoCInfo", "cube_vector_combine"));
  if (text.empty()) return absl::OkStatus();
  chip.split_cores = true;
  for (const absl::string_view item : absl::StrSplit(text, ',')) {
    const std::string kind = absl::AsciiStrToLower(absl::StripAsciiWhitespace(item));
    if (kind != "fuse" && kind != "split")
      return Invalid("[SoCInfo] cube_vector_combine is \"", text, "\", not fuse, split or both");
    if (kind == "fuse") chip.split_cores = false;
  }
  return absl::OkStatus();
}

// Releases before NpuArch name the architecture only by the version of the core.
absl::StatusOr<double> ArchitectureOf(const INIReader& file) {
  KILN_ASSIGN_OR_RETURN(const std::optional<double> given, NumberOf(file, "version", "NpuArch"));
  if (given && *given != 0) return *given;
  constexpr std::pair<absl::string_view, double> kCores[] = {
      {"AIC-C-100", 1001}, {"AIC-M-200", 2002}, {"AIC-C-220", 2201}, {"AIC-M-300", 3002}};
  KILN_ASSIGN_OR_RETURN(const std::string core, TextOf(file, "version", "AIC_version"));
  for (const auto& [name, number] : kCores) {
    if (absl::EqualsIgnoreCase(name, core)) return number;
  }
  return Unsupported("[version] has no NpuArch, and no built-in chip has the AIC_version \"", core,
                     "\"");
}

// The memory's size tells its bandwidth best, which a file does not give.
absl::StatusOr<Chip> BaseOf(const INIReader& file, const std::string& name) {
  KILN_ASSIGN_OR_RETURN(const double architecture, ArchitectureOf(file));
  KILN_ASSIGN_OR_RETURN(const auto memory, NumberOf(file, "SoCInfo", "memory_size"));
  KILN_ASSIGN_OR_RETURN(const auto clock, NumberOf(file, "AICoreSpec", "cube_freq"));
  const auto likeness = [&](const Chip& chip) {
    return std::tuple(static_cast<double>(chip.npu_arch) == architecture,
                      absl::EqualsIgnoreCase(chip.name, name),
                      static_cast<double>(chip.dram_bytes) == memory,
                      -std::abs(chip.clock_mhz - clock.value_or(0)));
  };
  const Chip& best = *std::ranges::max_element(BuiltinChips(), {}, likeness);
  if (static_cast<double>(best.npu_arch) == architecture) return best;
  return Unsupported(name, " has NpuArch ", architecture,
                     ", which no built-in chip has; `kiln targets` lists them");
}

}  // namespace

absl::StatusOr<Chip> ChipFromPlatformFile(absl::string_view text) {
  // The vendor's lines run to 1,000 characters. Debian's inih takes its settings when it runs, and
  // any other must be built with them.
#if INI_MAX_LINE < 1 << 14 || INI_ALLOW_MULTILINE
  static std::once_flag configured;
  std::call_once(configured, [] {
    ini_max_line = 1 << 14;
    ini_allow_multiline = false;
  });
#endif
  const std::string terminated = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  const INIReader file(terminated.c_str(), terminated.size());
  if (file.ParseError() != 0)
    return Invalid("line ", file.ParseError(), " is neither [section], key=value nor a comment");
  KILN_ASSIGN_OR_RETURN(const std::string name, TextOf(file, "version", "SoC_version"));
  if (name.empty())
    return Invalid("this is not a CANN platform file: [version] has no SoC_version");
  KILN_ASSIGN_OR_RETURN(Chip chip, BaseOf(file, name));
  chip.name = name;
  for (const char* side : {"cube_m_size", "cube_n_size", "cube_k_size"}) {
    KILN_ASSIGN_OR_RETURN(const std::optional<double> size, NumberOf(file, "AICoreSpec", side));
    if (size && *size != kFractalRows)
      return Unsupported(side, " is ", *size, ", but Kiln's kernels need a cube of 16 x 16 x 16");
  }
  for (const Key& key : kKeys) KILN_RETURN_IF_ERROR(Apply(file, key, chip));
  KILN_RETURN_IF_ERROR(ApplyKindOfCores(file, chip));
  // Otherwise these count cores that Kiln does not use, and name a path that does not exist.
  if (chip.split_cores)
    KILN_RETURN_IF_ERROR(Apply(file, {"SoCInfo", "vector_core_cnt", "vector_cores"}, chip));
  if (!chip.split_cores)
    KILN_RETURN_IF_ERROR(
        Apply(file, {"AICoreMemoryRates", "l0_c_to_ub_rate", "l0c_read_rate"}, chip));
  return Settled(std::move(chip));
}

}  // namespace kiln::tile
