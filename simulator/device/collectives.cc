#include "simulator/device/collectives.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "base/status.h"
#include "ir/elements.h"
#include "ir/ops/collective_ops.h"
#include "ir/storage.h"
#include "simulator/device/links.h"

namespace kiln::simulator {
namespace {

// Every chip adds them in the same order, and so gets the same bits.
void Sum(std::span<const Links::Offer> offers, const ir::TensorType& type, std::byte* target) {
  std::vector<float> sums(type.elements());
  std::vector<float> terms(sums.size());
  for (const Links::Offer& offer : offers) {
    ir::LoadElements<float>(type.dtype, offer.bytes.data(), terms);
    std::ranges::transform(sums, terms, sums.begin(), std::plus());
  }
  ir::StoreElements<float>(sums, type.dtype, target);
}

}  // namespace

absl::StatusOr<int64_t> RunCollective(const BoundLaunch& bound, const Options& options,
                                      int64_t cycle) {
  const tile::Chip& chip = *bound.job.chip;
  const hal::KernelSpec& spec = bound.kernel->spec;
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::CollectiveAttributes>(spec.attributes));
  if (settings.chips > chip.links + 1)
    return Unsupported("it needs ", settings.chips, " chips, but ", chip.name, " has links to ",
                       chip.links, " others");
  const bool gathers = spec.op == &ir::ops::kAllGather;
  const ir::TensorType& type = bound.launch.inputs[0]->type;
  const int64_t bytes = ir::StorageBytes(type);
  if (bound.job.needs_values) {
    if (options.links == nullptr || options.links->chips() != settings.chips)
      return Invalid("its values need ", settings.chips,
                     " linked chips, so one chip can only time it");
    const auto use = [&](std::span<const Links::Offer> offers) {
      std::byte* target = bound.job.arguments[1].extent.data();
      if (!gathers) return Sum(offers, type, target);
      for (const Links::Offer& offer : offers) target = std::ranges::copy(offer.bytes, target).out;
    };
    const std::span<const std::byte> own(bound.job.arguments[0].extent.data(), bytes);
    KILN_ASSIGN_OR_RETURN(cycle, options.links->Exchange(options.place, {cycle, own}, use));
  }
  // All links work at once. To reduce, each chip gets its share of every tensor, and sends it back
  // summed.
  const double on_each_link =
      static_cast<double>(bytes) * (gathers ? 1 : 2 / static_cast<double>(settings.chips));
  return cycle + chip.Cycles(chip.collective_us + on_each_link / chip.link_gbps / 1000);
}

}  // namespace kiln::simulator
