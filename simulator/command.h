// What a simulated stream queues.
#ifndef KILN_SIMULATOR_COMMAND_H_
#define KILN_SIMULATOR_COMMAND_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "simulator/job.h"

namespace kiln::simulator {

// For each stream, how many of its commands are known to be done.
class StreamClock {
 public:
  int64_t operator[](int stream) const {
    return stream < std::ssize(counts_) ? counts_[stream] : 0;
  }

  void Tick(int stream) {
    counts_.resize(std::max<size_t>(counts_.size(), stream + 1));
    ++counts_[stream];
  }
  void Join(const StreamClock& other) {
    counts_.resize(std::max(counts_.size(), other.counts_.size()));
    for (size_t i = 0; i < other.counts_.size(); ++i)
      counts_[i] = std::max(counts_[i], other.counts_[i]);
  }

 private:
  std::vector<int64_t> counts_;
};

// A side that has no extent is in host memory.
struct Transfer {
  std::optional<Extent> source;
  std::optional<Extent> target;
  const std::byte* from = nullptr;
  std::byte* to = nullptr;
  int64_t bytes = 0;
};

// One record of an event.
struct Marker {
  StreamClock clock;
  std::optional<int64_t> cycle;  // Once it is reached.
};

struct Record {
  std::shared_ptr<Marker> marker;
};

struct Wait {
  std::shared_ptr<const Marker> marker;
};

struct Command {
  std::variant<Job, Transfer, Record, Wait> work;
  int stream = 0;
  StreamClock clock;  // It counts this command.
  int launch = 0;     // For a job, its index in the profile.
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_COMMAND_H_
