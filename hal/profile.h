// What a device measured during one run.
#ifndef KILN_HAL_PROFILE_H_
#define KILN_HAL_PROFILE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.h"
#include "hal/trace.h"
#include "ir/op_schema.h"
#include "ir/tile/chip.h"

namespace kiln::hal {

// Only a board leaves launches to the host.
enum class Engine : uint8_t { kCube, kVector, kMixed, kControlCpu, kHost, kLinks };
constexpr auto EnumNames(Engine) {
  return std::array{"cube", "vector", "mixed", "control_cpu", "host", "links"};
}

// What runs a launch of this op on a board, as far as the vendor's operators let one tell.
Engine BoardEngineOf(const ir::OpSchema& op);

// What one line of a hand-written kernel cost on one pipe, summed over the cores.
struct LineProfile {
  std::string file;  // Empty for a tile program.
  int line = 0;
  tile::CoreKind core = tile::CoreKind::kVector;
  tile::Pipe pipe = tile::Pipe::kScalar;
  int64_t count = 0;
  int64_t busy_cycles = 0;
  int64_t stall_cycles = 0;  // For which the pipe was held here before it could start.
  std::string stalled_on;    // What held it for most of them, such as "mte2".
};

// A named range of on-chip memory that a hand-written kernel used.
struct RegionProfile {
  std::string name;
  tile::CoreKind core = tile::CoreKind::kVector;
  tile::Memory memory = tile::Memory::kUB;
  int64_t offset = 0;
  int64_t bytes = 0;
};

// What ran a launch. The control CPU and the host run no kernel.
enum class KernelKind : uint8_t { kNone, kTile, kAscendC, kVendor };
constexpr auto EnumNames(KernelKind) { return std::array{"none", "tile", "ascend_c", "vendor"}; }

struct LaunchProfile {
  std::string name;
  Engine engine = Engine::kVector;
  int stream = 0;  // In order of creation within the context.
  int64_t start_cycle = 0;
  int64_t cycles = 0;
  int64_t dram_bytes = 0;
  int64_t spill_bytes = 0;
  // Each pipe's busy share of the launch, averaged over the cores of its kinds that have the pipe.
  EnumArray<tile::Pipe, double> busy{};
  KernelKind kernel = KernelKind::kNone;
  // Why its tile program has instructions that the chip lacks, or was not checked. Empty if it is
  // legal.
  std::string why_not_legal = {};
  // The rest is only for a hand-written kernel.
  EnumArray<tile::CoreKind, EnumArray<tile::Pipe, double>> busy_by_core{};
  std::vector<LineProfile> lines = {};
  std::vector<RegionProfile> regions = {};
};

struct Hazard {
  std::string kind;
  std::string message;
};

// Copies between host and device take no cycles.
struct Profile {
  int64_t cycles = 0;
  std::vector<LaunchProfile> launches;  // In the order in which they were queued.
  std::vector<Hazard> hazards;
  int64_t host_syncs = 0;      // Times that the device made the host wait for a launch's inputs.
  std::optional<Trace> trace;  // If the device was asked for one.
};

}  // namespace kiln::hal

#endif  // KILN_HAL_PROFILE_H_
