#include "api/input_shapes.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "ir/exec/host_program.h"

namespace kiln::api {
namespace {

using Kind = GearList::Kind;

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
      if (ir::IsKnown(size)) continue;
      if (!group.empty()) size = group[filled % group.size()];
      ++filled;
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

std::string FlagOf(Kind kind) {
  constexpr std::array kFlags = {"--dynamic_batch_size", "--dynamic_image_size", "--dynamic_dims"};
  return kFlags[static_cast<size_t>(kind)];
}

absl::Status AddGear(GearList& list, ir::Dims group) {
  const std::string shown = absl::StrCat("\"", absl::StrJoin(group, ","), "\"");
  if (group.empty() || !std::ranges::all_of(group, ir::IsKnown))
    return Invalid(shown, " is not a size");
  if (list.kind == Kind::kImageSize && group.size() != 2)
    return Invalid(shown, " is not a height and a width");
  if (std::ranges::count(list.groups, group) > 0) return Invalid(shown, " is given twice");
  if (list.groups.size() == exec::kMaxGears)
    return Invalid("there can be at most ", exec::kMaxGears, " gears");
  list.groups.push_back(std::move(group));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<InputShape>> ShapesOfGear(std::vector<InputShape> shapes, Kind kind,
                                                     const ir::Dims& group) {
  KILN_RETURN_IF_ERROR(Annotate(Fill(shapes, kind, group), FlagOf(kind)));
  return shapes;
}

}  // namespace kiln::api
