// The compiler. It runs the three ordered lists of passes, those of lowering/graph, lowering/tile
// and lowering/exec. It verifies the IR after each pass, and names the pass that broke it.
#ifndef KILN_LOWERING_PIPELINE_H_
#define KILN_LOWERING_PIPELINE_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/progress.h"
#include "ir/exec/executable.h"
#include "ir/graph.h"
#include "ir/tile/chip.h"
#include "lowering/custom/extensions.h"
#include "lowering/graph/options.h"
#include "lowering/graph/passes.h"
#include "lowering/pass_log.h"
#include "lowering/tile/kernel_compiler.h"

namespace kiln::lowering {

struct CompileOptions {
  tile::Chip chip;
  GraphOptions graph;
  ir::DeviceKind device = ir::DeviceKind::kSim;
  int streams = 1;                        // The most that independent branches may use.
  int64_t max_segment_bytes = INT64_MAX;  // For one allocation of the arena.
  exec::ZeroCopy zero_copy = exec::ZeroCopy::kAuto;
  // If set, the IR after each pass is written there, as 00_input.graph and so on. A dump leaves out
  // the values of constants if there are more than 16 MiB of them.
  std::filesystem::path dump_directory;
  TilingSite tiling = TilingSite::kHost;
  int64_t determinism = 0;  // The level that tiling functions see.
  // If there are any extensions, the graphs of all gears are in memory at once.
  Extensions extensions;
  int threads = 16;  // For custom operators' Compile steps.
  std::map<std::string, std::string> optimizer_settings;
  // If set, each pass and optimiser adds its time to its entry, in the order of first use.
  std::vector<PassTime>* times = nullptr;
  Progress* progress = nullptr;         // Counts passes, and stops between them.
  std::vector<std::string> state = {};  // As for BindState.
  int64_t state_capacity = 2048;        // The most rows of a state that grows.
  bool no_weights = false;              // The graph has stand-ins for them.
};

// The graph has passed ir::Verify and may have open dimensions. The result passes exec::Verify.
absl::StatusOr<exec::Executable> Compile(ir::Graph graph, const CompileOptions& options);

// Compiles `count` graphs, which differ in their inputs' shapes, as the gears of one model. It asks
// for one graph at a time, to hold few copies of the weights. With several gears, each dumps its
// graphs into a folder of its own.
absl::StatusOr<exec::Executable> CompileGears(
    size_t count, absl::FunctionRef<absl::StatusOr<ir::Graph>(size_t)> graph_of,
    const CompileOptions& options);

// One step of Compile, on the graph and its subgraphs. Returns whether the pass changed anything.
absl::StatusOr<bool> RunGraphPass(const GraphPass& pass, ir::Graph& graph,
                                  const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_PIPELINE_H_
