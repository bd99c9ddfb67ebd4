#include "simulator/device/links.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/status.h"

namespace kiln::simulator {

bool Links::Meet(std::unique_lock<std::mutex>& lock) {
  const int64_t everyone = RoundUp(++arrivals_, chips());
  changed_.notify_all();
  changed_.wait(lock, [&] { return arrivals_ >= everyone || broken_; });
  return !broken_;
}

absl::StatusOr<int64_t> Links::Exchange(int chip, Offer offer,
                                        absl::FunctionRef<void(std::span<const Offer>)> use) {
  std::unique_lock lock(mutex_);
  offers_[chip] = offer;
  if (!Meet(lock)) return absl::AbortedError("another chip has failed");
  const bool agree = std::ranges::all_of(
      offers_, [&](const Offer& other) { return other.bytes.size() == offer.bytes.size(); });
  if (agree) use(offers_);
  const int64_t latest = std::ranges::max(offers_, {}, &Offer::cycle).cycle;
  if (!Meet(lock)) return absl::AbortedError("another chip has failed");
  if (!agree) return Invalid("the chips offer tensors of different sizes");
  return latest;
}

void Links::Break() {
  const std::lock_guard lock(mutex_);
  broken_ = true;
  changed_.notify_all();
}

}  // namespace kiln::simulator
