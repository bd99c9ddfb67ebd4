// The description of a chip. The built-in ones, with the source of each number, are in chips/.
#ifndef KILN_IR_TILE_CHIP_H_
#define KILN_IR_TILE_CHIP_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/enum_names.h"
#include "ir/dtype.h"

namespace kiln::tile {

// The cube multiplies blocks of this many rows and columns in one step.
inline constexpr int64_t kFractalRows = 16;
// Instructions address on-chip memory in units of this many bytes.
inline constexpr int64_t kOnChipAlignment = 32;
inline constexpr int kMaxEventIds = 16;

enum class CoreKind : uint8_t { kCube, kVector };
constexpr auto EnumNames(CoreKind) { return std::array{"cube", "vector"}; }

// The memories that each core has to itself.
enum class Memory : uint8_t { kUB, kL1, kL0A, kL0B, kL0C };
constexpr auto EnumNames(Memory) { return std::array{"ub", "l1", "l0a", "l0b", "l0c"}; }

// Each pipe runs its instructions in order. Only flags order one pipe against another.
enum class Pipe : uint8_t { kScalar, kVector, kCube, kMte1, kMte2, kMte3, kFixpipe };
constexpr auto EnumNames(Pipe) {
  return std::array{"scalar", "vector", "cube", "mte1", "mte2", "mte3", "fixpipe"};
}

// Rates are bytes per cycle for one core, and costs are cycles, unless the name gives a unit.
struct Chip {
  std::string name;
  int64_t npu_arch = 0;  // The vendor's number for the architecture.
  // If not, each core has both a cube and a vector unit, and runs either kind of program.
  bool split_cores = true;
  // If not, sums leave L0C through UB, on the vector pipe.
  bool fixpipe = true;
  bool cube_f32 = true;  // Every cube multiplies f16 and i8.
  bool cube_bf16 = true;
  double clock_mhz = 0;
  int64_t cube_cores = 0;
  int64_t vector_cores = 0;
  int64_t event_ids = 0;  // For each ordered pair of pipes.

  // Shared by all cores.
  int64_t dram_bytes = 0;
  double dram_gbps = 0;
  double dram_efficiency = 0;  // The share of that which traffic can sustain.
  // What a write-back costs among reads, beyond its own time and as a share of that.
  double dram_turnaround = 0;
  // Cores that fetch the same bytes get this share of DRAM's sustained rate.
  double same_address_share = 0;
  int64_t l2_bytes = 0;
  int64_t l2_line_bytes = 0;
  double l2_read_rate = 0;  // For all cores together, as is the next.
  double l2_write_rate = 0;
  int64_t l2_latency = 0;
  int64_t dram_latency = 0;  // On top of l2_latency.

  // A buffer in device memory starts at a multiple of buffer_alignment. Its length is rounded up
  // to buffer_granule, plus buffer_guard_bytes.
  int64_t buffer_alignment = 0;
  int64_t buffer_granule = 0;
  int64_t buffer_guard_bytes = 0;

  int64_t ub_bytes = 0;
  int64_t l1_bytes = 0;
  int64_t l0a_bytes = 0;
  int64_t l0b_bytes = 0;
  int64_t l0c_bytes = 0;

  // UB has 16 groups of banks of this size. With 0, no access conflicts with another.
  int64_t ub_bank_bytes = 0;

  double global_read_rate = 0;
  double cube_read_gain = 0;   // How many times as fast a read into the cube's memories is.
  double miss_rate_share = 0;  // The share of its rate at which a core reads what L2 lacks.
  double global_write_rate = 0;
  double l1_to_l0a_rate = 0;
  double l1_to_l0b_rate = 0;
  double l0c_read_rate = 0;
  int64_t transfer_startup = 0;
  int64_t burst_cycles = 0;  // The least that one contiguous run of global memory costs.

  int64_t cube_startup = 0;       // Also of a load from L1.
  int64_t cube_f32_slowdown = 0;  // Against 16-bit floats.

  int64_t vector_bytes = 0;    // One repeat.
  int64_t vector_startup = 0;  // Until a result can be used. Other instructions need not wait.
  // These are for one repeat of 32-bit lanes, with no conflict between banks.
  int64_t vector_move_cycles = 0;
  int64_t vector_add_cycles = 0;
  int64_t vector_mul_add_cycles = 0;
  int64_t vector_exp_cycles = 0;
  int64_t vector_div_cycles = 0;
  int64_t vector_sum_cycles = 0;
  int64_t vector_reduce_cycles = 0;
  int64_t vector_gather_cycles = 0;

  int64_t issue_cycles = 0;   // The scalar pipe's time for each instruction.
  int64_t scalar_cycles = 0;  // For one operation on integers, or one branch.
  int64_t scalar_divide_cycles = 0;
  int64_t scalar_access_cycles = 0;  // For one element of UB, or of the data cache.
  double launch_us = 0;
  double block_start_us = 0;  // A launch's blocks start one after another, this far apart.
  double control_cpu_launch_us = 0;
  double host_launch_us = 0;  // The host's time to queue a launch.
  double host_wait_us = 0;    // From the end of what the host waits for, until it queues more.

  int64_t links = 0;         // The chips that it has a link of its own to.
  double link_gbps = 0;      // For each link, one way.
  double collective_us = 0;  // The least that an exchange between chips takes.

  int64_t Cores(CoreKind kind) const { return kind == CoreKind::kCube ? cube_cores : vector_cores; }
  // How many vector cores work with each cube core in a mixed kernel.
  int64_t Lanes() const { return vector_cores > cube_cores ? vector_cores / cube_cores : 1; }
  // Whether a core that runs this kind of program has it.
  bool Has(CoreKind core, Memory memory) const;
  bool Has(CoreKind core, Pipe pipe) const;
  // Fails if the cube cannot multiply factors of this type.
  absl::Status CheckCubeType(ir::DType factors) const;
  int64_t Capacity(Memory memory) const;
  int64_t Cycles(double microseconds) const;
  double Microseconds(int64_t cycles) const;
  // Multiply-accumulates of all cube cores in one cycle, for operands of this many bytes.
  double PeakMacsPerCycle(int64_t element_bytes) const;

  friend bool operator==(const Chip&, const Chip&) = default;
};

inline constexpr absl::string_view kDefaultChip = "Ascend910B4";

// In the order of their names.
const std::vector<Chip>& BuiltinChips();

// In any letter case. Null if there is none.
const Chip* FindBuiltinChip(absl::string_view name);

// A built-in chip's name, or the path of a JSON description or of a CANN platform file (.ini).
absl::StatusOr<Chip> LoadChip(absl::string_view name_or_path);

// A description gives every key, or names a built-in chip as the "base" for those it leaves out.
absl::StatusOr<Chip> ChipFromJson(absl::string_view json);
std::string ChipToJson(const Chip& chip);

// What the file leaves out comes from the most similar built-in chip of the same architecture.
absl::StatusOr<Chip> ChipFromPlatformFile(absl::string_view text);

// `overrides` is "clock_mhz=1650,ub_bytes=16384", and may be empty.
absl::StatusOr<Chip> WithOverrides(Chip chip, absl::string_view overrides);

}  // namespace kiln::tile

#endif  // KILN_IR_TILE_CHIP_H_
