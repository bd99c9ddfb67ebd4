#include "simulator/device/overflow.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include "hal/overflow.h"
#include "ir/ops/evaluate.h"
#include "ir/storage.h"

namespace kiln::simulator {
namespace {

// The padding of an image's channels holds any values, and so may overflow with no harm.
bool OnlyPaddingOverflowed(const BoundLaunch& bound) {
  const ir::TensorType& type = bound.launch.outputs[0].type;
  if (type.format != ir::Format::kNC1HWC0 || type.shape[1] % ir::BlockElements(type.dtype) == 0)
    return false;
  const auto output = std::ranges::find(bound.job.arguments, true, &BoundArgument::writable);
  const absl::StatusOr<ir::Tensor> dense = ir::ops::Relayout(
      ir::Tensor::Wrap(type, {output->extent.allocation, output->extent.data()}), ir::Format::kND);
  return dense.ok() &&
         std::ranges::all_of(dense->ToDoubles(), [](double value) { return std::isfinite(value); });
}

bool BreaksAssumption(const BoundLaunch& bound) {
  if (!bound.job.needs_values || !bound.kernel->spec.attributes.contains("assumes_finite"))
    return false;
  const ir::TensorType& type = bound.launch.inputs[0]->type;
  if (ir::SizeOf(type.dtype) != 2) return false;
  const uint16_t infinity = type.dtype == ir::DType::kF16 ? 0x7C00 : 0x7F80;
  const std::span image(reinterpret_cast<const uint16_t*>(bound.job.arguments[0].extent.data()),
                        ir::StorageElements(type));
  // Four elements at once: taking 1 from a zero borrows its top bit.
  constexpr uint64_t kEach = 0x0001000100010001;
  uint64_t borrowed = 0;
  for (size_t i = 0; i + 4 <= image.size(); i += 4) {
    uint64_t four = 0;
    std::memcpy(&four, &image[i], sizeof four);
    borrowed |= ((four & 0x7FFF * kEach) ^ infinity * kEach) - kEach;
  }
  return (borrowed & 0x8000 * kEach) != 0;
}

}  // namespace

std::optional<Hazard> FindOverflow(const BoundLaunch& bound) {
  if (BreaksAssumption(bound))
    return Hazard{HazardKind::kOverflow, hal::InfinityIn(bound.launch.name, {bound.launch.name})};
  if (bound.job.overflowed == nullptr || !*bound.job.overflowed || OnlyPaddingOverflowed(bound))
    return std::nullopt;
  return Hazard{HazardKind::kOverflow, hal::OverflowIn(bound.launch.name, {bound.launch.name})};
}

}  // namespace kiln::simulator
