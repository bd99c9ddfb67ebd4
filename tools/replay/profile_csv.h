// The kernel_details.csv that the vendor's profiler, msprof, writes.
#ifndef KILN_TOOLS_REPLAY_PROFILE_CSV_H_
#define KILN_TOOLS_REPLAY_PROFILE_CSV_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/tile/chip.h"
#include "runtime/run_record.h"

namespace kiln::tools {

struct ProfiledTensor {
  ir::Dims shape;
  std::optional<ir::DType> dtype;  // None if Kiln lacks the type.
  std::string format;

  friend bool operator==(const ProfiledTensor&, const ProfiledTensor&) = default;
};

// All the lines with one operator, shapes and types.
struct ProfiledOp {
  std::string type;
  std::string input_shapes;  // As in the file.
  std::vector<ProfiledTensor> inputs;
  std::vector<ProfiledTensor> outputs;
  bool hf32 = false;   // The cube was allowed to multiply float32 at a lower precision.
  int64_t blocks = 0;  // Of its first line; 0 if the file does not say.
  std::vector<double> durations_us;
};

struct BoardProfile {
  std::vector<ProfiledOp> ops;  // In the order of their first lines.
  std::vector<size_t> order;    // The op of each line.
  // By operator: the lines with no shapes or no time, such as those of communication.
  std::map<std::string, int64_t> incomplete;
  std::vector<std::string> damaged;  // What is wrong with each line that cannot be read.
  double compute_us = 0;             // Of all lines but those of communication.
  std::optional<double> clock_mhz;   // What its cycles and times imply.
  std::optional<bool> split_cores;   // What the name of its column of cycles implies.
};

absl::StatusOr<BoardProfile> ParseProfile(absl::string_view text);

// A run's launches under the profiler's column names.
std::string LaunchesCsv(const runtime::RunRecord& run, const tile::Chip& chip);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_REPLAY_PROFILE_CSV_H_
