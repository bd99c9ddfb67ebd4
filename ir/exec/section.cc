#include "ir/exec/section.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/arithmetic.h"
#include "ir/graph.h"

namespace kiln::exec {
namespace {

Accesses AccessesOf(const Launch& launch) {
  Accesses accesses{.writes = launch.outputs};
  for (size_t i = 0; i < launch.inputs.size(); ++i) {
    if (launch.inputs[i] != ValueId::kAbsent && !launch.op->IsHostInput(i)) {
      accesses.reads.push_back(launch.inputs[i]);
    }
  }
  if (launch.workspace != ValueId::kAbsent) accesses.writes.push_back(launch.workspace);
  return accesses;
}

}  // namespace

std::string Describe(const Launch& launch) {
  return ir::Describe({.name = launch.name, .op = launch.op});
}

std::string TypeText(const Port& port) {
  if (port.dimensions.empty() || !port.type.ranked) return ir::ToString(port.type);
  std::vector<std::string> sizes;
  for (int axis = 0; const int64_t size : port.type.shape) {
    const auto found = port.dimensions.find(axis++);
    const Dimension open = found == port.dimensions.end() ? Dimension() : found->second;
    std::string text = open.name;
    if (open.least > 0 || open.most < INT64_MAX)
      absl::StrAppend(&text, text.empty() ? "" : "=", open.least, "~",
                      open.most < INT64_MAX ? open.most : -1);
    sizes.push_back(ir::IsKnown(size) ? absl::StrCat(size) : text.empty() ? "?" : text);
  }
  return absl::StrCat(NameOf(port.type.dtype), "[", absl::StrJoin(sizes, ","), "]");
}

std::string Describe(std::span<const Port> ports) {
  if (ports.empty()) return "none";
  return absl::StrJoin(ports, ", ", [](std::string* out, const Port& port) {
    absl::StrAppend(out, "\"", port.name, "\" ", TypeText(port));
  });
}

std::vector<ValueId> ArgumentsOf(const Launch& launch) {
  auto [arguments, writes] = AccessesOf(launch);
  arguments.insert(arguments.end(), writes.begin(), writes.end());
  return arguments;
}

Accesses AccessesOf(const Step& step) {
  if (const auto* launch = std::get_if<Launch>(&step.action)) return AccessesOf(*launch);
  if (const auto* copy = std::get_if<Copy>(&step.action)) return {{copy->source}, {copy->target}};
  return {};
}

std::optional<int32_t> OutputCopiedBy(const Section& section, const Step& step) {
  const auto* copy = std::get_if<Copy>(&step.action);
  if (copy == nullptr || section[copy->target].place.space != Space::kOutput) return std::nullopt;
  return section[copy->target].place.index;
}

std::set<int32_t> ConstantsReadBy(const Section& section) {
  std::set<int32_t> indices;
  for (const Step& step : section.steps) {
    for (const ValueId id : AccessesOf(step).reads) {
      if (section[id].place.space == Space::kConstant) indices.insert(section[id].place.index);
    }
  }
  return indices;
}

int64_t PaddedBytes(const tile::Chip& chip, int64_t bytes) {
  if (bytes == 0) return 0;
  return RoundUp(RoundUp(bytes, chip.buffer_granule) + chip.buffer_guard_bytes,
                 chip.buffer_alignment);
}

}  // namespace kiln::exec
