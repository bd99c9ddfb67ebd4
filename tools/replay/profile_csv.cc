#include "tools/replay/profile_csv.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/csv.h"
#include "base/median.h"
#include "base/status.h"

namespace kiln::tools {
namespace {

enum class Column : uint8_t {
  kType,
  kDuration,
  kInputShapes,
  kInputTypes,
  kOutputShapes,
  kOutputTypes,
  kInputFormats,
  kOutputFormats,
  kHf32,
  kBlocks,
  kCubeTime,
  kCubeCycles
};
constexpr auto EnumNames(Column) {
  return std::array{"Type",          "Duration(us)",      "Input Shapes",    "Input Data Types",
                    "Output Shapes", "Output Data Types", "Input Formats",   "Output Formats",
                    "HF32 Eligible", "Block Dim",         "aicore_time(us)", "aic_total_cycles"};
}
constexpr Column kLastNeeded = Column::kOutputTypes;

constexpr EnumArray<ir::DType, absl::string_view> kTypeNames = {
    {"FLOAT", "FLOAT16", "DT_BF16", "INT8", "UINT8", "INT32", "INT64", "BOOL", "DOUBLE"}};

using Places = EnumArray<Column, std::optional<size_t>>;

// op_summary.csv has the same columns, two of them under longer names. A 310P has one kind of core,
// and its cycles have no prefix.
Places PlacesIn(const CsvRow& header) {
  const auto plain = [](absl::string_view name) {
    return absl::AsciiStrToLower(absl::StrReplaceAll(name, {{" ", ""}, {"_", ""}}));
  };
  Places places{};
  for (size_t i = 0; i < header.size(); ++i) {
    std::string name = absl::StrReplaceAll(
        plain(header[i]),
        {{"optype", "type"}, {"taskduration", "duration"}, {"blocknum", "blockdim"}});
    if (name == "totalcycles") name = plain(NameOf(Column::kCubeCycles));
    for (const Column column : AllOf<Column>()) {
      if (name == plain(NameOf(column)) && !places[column]) places[column] = i;
    }
  }
  return places;
}

std::optional<ir::DType> TypeNamed(absl::string_view name) {
  const std::string upper = absl::StrReplaceAll(
      absl::AsciiStrToUpper(name), {{"DT_", ""}, {"BFLOAT16", "BF16"}, {"FLOAT32", "FLOAT"}});
  for (const ir::DType type : AllOf<ir::DType>()) {
    if (upper == absl::StripPrefix(kTypeNames[type], "DT_")) return type;
  }
  return std::nullopt;
}

class Line {
 public:
  Line(const Places& places, CsvRow cells, bool decimal_commas)
      : places_(places), cells_(std::move(cells)), decimal_commas_(decimal_commas) {}

  // Shapes come in an extra pair of quotes.
  absl::string_view operator[](Column column) const {
    const size_t place = places_[column].value_or(cells_.size());
    if (place >= cells_.size()) return "";
    return absl::StripAsciiWhitespace(
        absl::StripSuffix(absl::StripPrefix(cells_[place], "\""), "\""));
  }
  bool Reaches(Column column) const { return places_[column] < cells_.size(); }
  bool Lacks(Column column) const { return absl::EqualsIgnoreCase((*this)[column], "N/A"); }

  std::optional<double> Number(Column column) const {
    double value = 0;
    const std::string text =
        absl::StrReplaceAll((*this)[column], {{",", decimal_commas_ ? "." : ","}});
    return absl::SimpleAtod(text, &value) && std::isfinite(value) && value >= 0
               ? std::optional(value)
               : std::nullopt;
  }

  absl::StatusOr<std::vector<ProfiledTensor>> Tensors(Column shapes, Column types,
                                                      Column formats) const {
    const std::vector<absl::string_view> type_names = absl::StrSplit((*this)[types], ';');
    const std::vector<absl::string_view> format_names = absl::StrSplit((*this)[formats], ';');
    std::vector<ProfiledTensor> tensors;
    for (const absl::string_view shape : absl::StrSplit((*this)[shapes], ';')) {
      const size_t i = tensors.size();
      ProfiledTensor& tensor = tensors.emplace_back();
      for (const absl::string_view size : absl::StrSplit(shape, ',', absl::SkipWhitespace())) {
        if (!absl::SimpleAtoi(size, &tensor.shape.emplace_back()))
          return Invalid(NameOf(shapes), " holds \"", size, "\", which is not a size");
      }
      if (i < type_names.size())
        tensor.dtype = TypeNamed(absl::StripAsciiWhitespace(type_names[i]));
      if (i < format_names.size())
        tensor.format = absl::AsciiStrToUpper(absl::StripAsciiWhitespace(format_names[i]));
    }
    return tensors;
  }

 private:
  const Places& places_;
  CsvRow cells_;
  bool decimal_commas_;
};

class ProfileReader {
 public:
  absl::Status Add(const Line& line) {
    const std::string type(line[Column::kType]);
    const std::optional<double> duration = line.Number(Column::kDuration);
    if (!duration && !line.Lacks(Column::kDuration) && !line[Column::kDuration].empty())
      return Invalid("the duration \"", line[Column::kDuration],
                     "\" is not a number of microseconds");
    if (!line.Reaches(kLastNeeded)) return Invalid("it is cut short");
    if (!absl::StartsWithIgnoreCase(type, "hcom")) profile_.compute_us += duration.value_or(0);
    if (duration.value_or(0) == 0 || line.Lacks(Column::kInputShapes) ||
        line.Lacks(Column::kOutputShapes) || line[Column::kInputTypes].empty()) {
      ++profile_.incomplete[type];
      return absl::OkStatus();
    }
    const double core_us =
        line.Number(Column::kCubeTime).value_or(0) * line.Number(Column::kBlocks).value_or(0);
    if (const double cycles = line.Number(Column::kCubeCycles).value_or(0);
        core_us > 0 && cycles > 0)
      clocks_.push_back(cycles / core_us);
    const bool hf32 = absl::EqualsIgnoreCase(line[Column::kHf32], "YES");
    const std::string key = absl::AsciiStrToLower(
        absl::StrJoin({line[Column::kType], line[Column::kInputShapes], line[Column::kInputTypes],
                       line[Column::kInputFormats], line[Column::kOutputShapes],
                       line[Column::kOutputTypes], absl::string_view(hf32 ? "hf32" : "")},
                      "|"));
    if (!index_.contains(key)) {
      ProfiledOp op{
          .type = type,
          .input_shapes = std::string(line[Column::kInputShapes]),
          .hf32 = hf32,
          .blocks = static_cast<int64_t>(std::min(line.Number(Column::kBlocks).value_or(0), 1e6))};
      KILN_ASSIGN_OR_RETURN(op.inputs, line.Tensors(Column::kInputShapes, Column::kInputTypes,
                                                    Column::kInputFormats));
      KILN_ASSIGN_OR_RETURN(op.outputs, line.Tensors(Column::kOutputShapes, Column::kOutputTypes,
                                                     Column::kOutputFormats));
      index_[key] = profile_.ops.size();
      profile_.ops.push_back(std::move(op));
    }
    profile_.order.push_back(index_[key]);
    profile_.ops[index_[key]].durations_us.push_back(duration.value_or(0));
    return absl::OkStatus();
  }

  BoardProfile Finish() && {
    if (!clocks_.empty()) profile_.clock_mhz = std::round(Median(clocks_));
    return std::move(profile_);
  }

 private:
  BoardProfile profile_;
  absl::flat_hash_map<std::string, size_t> index_;
  std::vector<double> clocks_;
};

absl::Status ReadRow(CsvReader& rows, const CsvRow& header, const Places& places,
                     ProfileReader& reader) {
  const int64_t first = rows.line();
  KILN_ASSIGN_OR_RETURN(CsvRow cells, rows.Next());
  if (rows.line() > first + 1 && cells.size() != header.size())
    return Invalid("a quote is not closed");
  if (std::ranges::all_of(cells, &std::string::empty) || cells == header) return absl::OkStatus();
  return reader.Add({places, std::move(cells), rows.separator() != ','});
}

std::string TensorCells(const std::vector<ir::TensorType>& tensors) {
  constexpr EnumArray<ir::Format, absl::string_view> kFormats = {
      {"ND", "NC1HWC0", "FRACTAL_NZ", "FRACTAL_Z", "DEPTHWISE"}};
  std::vector<std::string> shapes;
  std::vector<absl::string_view> types;
  std::vector<absl::string_view> formats;
  for (const ir::TensorType& tensor : tensors) {
    shapes.push_back(absl::StrJoin(tensor.shape, ","));
    types.push_back(kTypeNames[tensor.dtype]);
    formats.push_back(kFormats[tensor.format]);
  }
  return absl::StrCat(CsvCell(absl::StrCat("\"", absl::StrJoin(shapes, ";"), "\"")), ",",
                      absl::StrJoin(types, ";"), ",", absl::StrJoin(formats, ";"));
}

}  // namespace

absl::StatusOr<BoardProfile> ParseProfile(absl::string_view text) {
  auto found = CsvReader::AfterHeader(text, [](const CsvRow& row) {
    return std::ranges::count(PlacesIn(row), std::optional<size_t>()) + 2 <= kEnumCount<Column>;
  });
  if (!found)
    return Invalid(
        "no line is the header of a kernel_details.csv, with Type, Duration(us) and Input Shapes, "
        "in UTF-8 text");
  auto& [header, rows] = *found;
  const Places places = PlacesIn(header);
  for (const Column column : AllOf<Column>()) {
    if (column <= kLastNeeded && !places[column])
      return Invalid("the header lacks the column \"", NameOf(column),
                     "\"; the profiler writes shapes from level 1 on");
  }
  ProfileReader reader;
  std::vector<std::string> damaged;
  while (!rows.done()) {
    const CsvReader before = rows;
    const absl::Status status = ReadRow(rows, header, places, reader);
    if (status.ok()) continue;
    damaged.push_back(absl::StrCat("line ", before.line(), ": ", status.message()));
    rows = before;
    rows.SkipLine();
  }
  BoardProfile profile = std::move(reader).Finish();
  if (profile.ops.empty() && !damaged.empty()) return Invalid(damaged[0]);
  profile.damaged = std::move(damaged);
  if (const std::optional<size_t> place = places[Column::kCubeCycles])
    profile.split_cores = absl::StartsWithIgnoreCase(header[*place], "aic");
  return profile;
}

std::string LaunchesCsv(const runtime::RunRecord& run, const tile::Chip& chip) {
  using tile::Pipe;
  constexpr EnumArray<hal::Engine, absl::string_view> kCores = {
      {"AI_CORE", "AI_VECTOR_CORE", "MIX_AIC", "AI_CPU", "HOST_CPU"}};
  constexpr std::pair<absl::string_view, Pipe> kPipes[] = {
      {"aic_mac", Pipe::kCube},      {"aic_scalar", Pipe::kScalar},   {"aic_mte1", Pipe::kMte1},
      {"aic_mte2", Pipe::kMte2},     {"aic_fixpipe", Pipe::kFixpipe}, {"aiv_vec", Pipe::kVector},
      {"aiv_scalar", Pipe::kScalar}, {"aiv_mte2", Pipe::kMte2},       {"aiv_mte3", Pipe::kMte3}};
  std::string text =
      "Task ID,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us),Block Dim,Input "
      "Shapes,Input Data Types,Input Formats,Output Shapes,Output Data Types,Output Formats";
  for (const auto& [name, pipe] : kPipes)
    absl::StrAppend(&text, ",", name, "_time(us),", name, "_ratio");
  for (size_t i = 0; i < run.launches.size(); ++i) {
    const hal::LaunchProfile& timed = run.profile.launches[i];
    const runtime::RunRecord::Launch& launch = run.launches[i];
    const double duration = chip.Microseconds(timed.cycles);
    absl::StrAppendFormat(&text, "\n%d,%d,%s,%s,%s,%.3f,%.3f,%d,%s,%s", i, timed.stream,
                          CsvText(timed.name), CsvText(std::string(launch.op->name)),
                          kCores[timed.engine], chip.Microseconds(timed.start_cycle), duration,
                          launch.blocks, TensorCells(launch.inputs), TensorCells(launch.outputs));
    for (const auto& [name, pipe] : kPipes) {
      const hal::Engine other =
          absl::StartsWith(name, "aic") ? hal::Engine::kVector : hal::Engine::kCube;
      const double ratio = timed.engine == other ? 0 : timed.busy[pipe];
      absl::StrAppendFormat(&text, ",%.3f,%.3f", ratio * duration, ratio);
    }
  }
  return text + "\n";
}

}  // namespace kiln::tools
