// The links between simulated chips. Each chip is a device of its own, on a thread of its own.
#ifndef KILN_SIMULATOR_DEVICE_LINKS_H_
#define KILN_SIMULATOR_DEVICE_LINKS_H_

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace kiln::simulator {

class Links {
 public:
  explicit Links(int chips) : offers_(chips) {}

  struct Offer {
    int64_t cycle = 0;  // When the chip is ready.
    std::span<const std::byte> bytes;
  };

  int chips() const { return static_cast<int>(offers_.size()); }

  // Waits for every chip's offer, shows them all to `use`, and returns once every chip has seen
  // them. Gives the latest of their cycles.
  absl::StatusOr<int64_t> Exchange(int chip, Offer offer,
                                   absl::FunctionRef<void(std::span<const Offer>)> use);

  // For a chip that will make no more offers. Every exchange fails as aborted from then on.
  void Break();

 private:
  // Whether all chips came.
  bool Meet(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Offer> offers_;
  int64_t arrivals_ = 0;
  bool broken_ = false;
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_DEVICE_LINKS_H_
