#include "ir/exec/gears.h"

#include <algorithm>
#include <string>

#include "base/status.h"
#include "ir/storage.h"

namespace kiln::exec {
namespace {

bool SameButForShapes(std::span<const Port> a, std::span<const Port> b) {
  return std::ranges::equal(a, b, [](const Port& left, const Port& right) {
    return left.name == right.name && left.type.dtype == right.type.dtype;
  });
}

absl::Status WrongInput(const Port& port, const ir::TensorType& given) {
  return Invalid("input \"", port.name, "\" has the wrong ",
                 given.shape != port.type.shape ? "shape" : "type", ": the model needs ",
                 ir::ToString(port.type), ", but was given ", ir::ToString(given));
}

}  // namespace

absl::Status VerifyGears(std::span<const Executable> gears) {
  if (gears.empty() || gears.size() > kMaxGears) {
    return Invalid("there can be 1 to ", kMaxGears, " gears, not ", gears.size());
  }
  for (size_t i = 1; i < gears.size(); ++i) {
    if (gears[i].chip != gears[0].chip || !SameButForShapes(gears[i].inputs, gears[0].inputs) ||
        !SameButForShapes(gears[i].outputs, gears[0].outputs)) {
      return Invalid("gears 0 and ", i,
                     " differ in their chip, or in their inputs' or outputs' names or types");
    }
    for (size_t earlier = 0; earlier < i; ++earlier) {
      if (std::ranges::equal(gears[i].inputs, gears[earlier].inputs, {}, &Port::type,
                             &Port::type)) {
        return Invalid("gears ", earlier, " and ", i, " both take ", Describe(gears[i].inputs));
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> PickGear(std::span<const Executable> gears,
                                std::span<const ir::Tensor> inputs) {
  std::vector<Port> given = gears[0].inputs;
  if (inputs.size() != given.size()) {
    return Invalid("the wrong number of inputs: the model needs ", given.size(), " (",
                   Describe(given), "), but was given ", inputs.size());
  }
  std::string list;
  for (size_t i = 0; i < gears.size(); ++i) {
    const auto [port, input] =
        std::ranges::mismatch(gears[i].inputs, inputs, {}, &Port::type, &ir::Tensor::type);
    if (input == inputs.end()) return i;
    if (gears.size() == 1) return WrongInput(*port, input->type());
    absl::StrAppend(&list, "\n  ", Describe(gears[i].inputs));
  }
  for (size_t i = 0; i < inputs.size(); ++i) given[i].type = inputs[i].type();
  return Invalid("no gear takes ", Describe(given), "; the gears are:", list);
}

EnumArray<Space, std::vector<int64_t>> SharedBufferSizes(std::span<const Executable> gears) {
  EnumArray<Space, std::vector<int64_t>> sizes;
  const auto need = [&](Space space, size_t index, int64_t bytes) {
    sizes[space].resize(std::max(sizes[space].size(), index + 1));
    sizes[space][index] = std::max(sizes[space][index], bytes);
  };
  for (const Executable& gear : gears) {
    for (size_t i = 0; const Port& port : gear.inputs)
      need(Space::kInput, i++, ir::StorageBytes(port.type));
    for (size_t i = 0; const Port& port : gear.outputs)
      need(Space::kOutput, i++, ir::StorageBytes(port.type));
    for (size_t i = 0; const Arena& arena : gear.arenas) need(Space::kArena, i++, arena.bytes);
  }
  return sizes;
}

}  // namespace kiln::exec
