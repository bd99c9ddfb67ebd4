#include "tools/gear_flags.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "gflags/gflags.h"
#include "ir/exec/host_program.h"

DEFINE_string(dynamic_batch_size, "", "Compile a gear for each of these batch sizes.");
DEFINE_string(dynamic_image_size, "",
              "Compile a gear for each height and width, as in \"224,224;448,448\".");
DEFINE_string(
    dynamic_dims, "",
    "Compile a gear for each group of sizes, as in \"1,32;4,128\". A group fills the -1s of "
    "--input_shape in order.");

namespace kiln::tools {
namespace {

using Kind = GearList::Kind;

std::string FlagOf(Kind kind) {
  return absl::StrCat("--", kGearFlags[static_cast<size_t>(kind)].name);
}

absl::Status ParseGroups(absl::string_view text, GearList& list) {
  const char between = list.kind == Kind::kBatchSize ? ',' : ';';
  for (const absl::string_view entry : absl::StrSplit(text, between, absl::SkipWhitespace())) {
    ir::Dims group;
    for (const absl::string_view size : absl::StrSplit(entry, ',')) {
      if (!absl::SimpleAtoi(size, &group.emplace_back()) || group.back() < 0) {
        return Invalid("\"", size, "\" is not a size");
      }
    }
    if (list.kind == Kind::kImageSize && group.size() != 2) {
      return Invalid("\"", entry, "\" is not a height and a width");
    }
    if (std::ranges::count(list.groups, group) > 0)
      return Invalid("\"", entry, "\" is given twice");
    if (list.groups.size() == exec::kMaxGears)
      return Invalid("there can be at most ", exec::kMaxGears, " gears");
    list.groups.push_back(std::move(group));
  }
  return list.groups.empty() ? Invalid("it lists no gear") : absl::OkStatus();
}

absl::Status Fill(std::vector<InputShape>& shapes, Kind kind, const ir::Dims& group) {
  size_t filled = 0;
  for (auto& [name, shape] : shapes) {
    const auto open = std::ranges::count_if(shape, [](int64_t size) { return !ir::IsKnown(size); });
    if (open == 0) continue;
    if (kind != Kind::kDims &&
        (open != std::ssize(group) || (kind == Kind::kBatchSize && ir::IsKnown(shape[0])))) {
      return Invalid("input \"", name, "\" is ", ir::ShapeToString(shape), ", but only ",
                     kind == Kind::kBatchSize ? "its first size" : "its height and width, both,",
                     " may be open; fix the others with --input_shape");
    }
    for (int64_t& size : shape) {
      if (!ir::IsKnown(size)) size = group[filled++ % group.size()];
    }
  }
  if (filled == 0) return Invalid("no input has an open size; mark one with -1 in --input_shape");
  if (kind == Kind::kDims && filled != group.size()) {
    return Invalid("the inputs have ", filled, " open sizes, but the group ",
                   ir::ShapeToString(group), " has ", group.size());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<GearList> GearListFromFlags() {
  GearList list;
  for (const auto& [kind, text] : {std::pair(Kind::kBatchSize, FLAGS_dynamic_batch_size),
                                   std::pair(Kind::kImageSize, FLAGS_dynamic_image_size),
                                   std::pair(Kind::kDims, FLAGS_dynamic_dims)}) {
    if (text.empty()) continue;
    if (!list.groups.empty()) {
      return AsWrongUsage(
          Invalid(FlagOf(list.kind), " and ", FlagOf(kind), " cannot be given together"));
    }
    list.kind = kind;
    KILN_RETURN_IF_ERROR(AsWrongUsage(Annotate(ParseGroups(text, list), FlagOf(kind))));
  }
  return list;
}

absl::StatusOr<std::vector<InputShape>> ShapesOfGear(std::vector<InputShape> shapes, Kind kind,
                                                     const ir::Dims& group) {
  KILN_RETURN_IF_ERROR(Annotate(Fill(shapes, kind, group), FlagOf(kind)));
  return shapes;
}

}  // namespace kiln::tools
