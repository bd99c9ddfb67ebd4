// Turns one op into a scheduled tile program and its tiling.
#ifndef KILN_LOWERING_TILE_KERNEL_COMPILER_H_
#define KILN_LOWERING_TILE_KERNEL_COMPILER_H_

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/enum_names.h"
#include "ir/device_kind.h"
#include "ir/op_schema.h"
#include "ir/tile/chip.h"
#include "ir/tile/program.h"
#include "ir/tiling/cache.h"
#include "ir/tiling/functions.h"
#include "ir/tiling/tiling.h"
#include "kernels/generators.h"
#include "lowering/pass_log.h"

namespace kiln::lowering {

// The program's arguments are the op's present inputs that are not host inputs, in order, then its
// outputs, then a workspace if `workspace_bytes` is not 0.
struct CompiledKernel {
  std::shared_ptr<const tile::Program> program;  // Equal programs share one object.
  tiling::Tiling tiling;
  int64_t workspace_bytes = 0;
  int64_t macs = 0;  // Multiply-accumulates, without padding.
};

// For a call whose shapes only a run decides.
struct KernelVariants {
  const tiling::Function* tiling = nullptr;
  std::map<int64_t, std::shared_ptr<const tile::Program>> programs;  // By key.
};

// Where tiling runs if it reads values that only a run gives.
enum class TilingSite : uint8_t { kHost, kDevice };
constexpr auto EnumNames(TilingSite) { return std::array{"host", "device"}; }

struct KernelOptions {
  TilingSite tiling = TilingSite::kHost;
  int64_t determinism = 0;  // Above 0, a program with atomic additions is refused.
  ir::KernelSource source =
      ir::KernelSource::kKiln;  // With the vendor's, only kernel files give any.
  std::vector<kernels::Kernel> known = kernels::BuiltinKernels();
  // Kiln's kernels stand in for the vendor's, so slices and concats are copies as on a board.
  bool stands_in = false;
};

// Not thread-safe.
class KernelCompiler {
 public:
  // The log must outlive the compiler.
  KernelCompiler(tile::Chip chip, KernelOptions options, PassLog& log)
      : chip_(std::move(chip)), options_(std::move(options)), log_(log) {}

  const KernelOptions& options() const { return options_; }

  // An op without a tile kernel runs on the simulator's control CPU, or as the vendor's operators.
  bool HasTileKernel(const ir::OpSchema& op, const ir::OpCall& call) const {
    const bool is_wanted = options_.source == ir::KernelSource::kKiln ||
                           (op.plugin != nullptr && op.plugin->is_kernel_file);
    return is_wanted && FindKernel(op, call).ok();
  }

  // Every type is static, host and tiling inputs have their values, and some output is not empty.
  absl::StatusOr<CompiledKernel> Compile(absl::string_view node, const ir::OpSchema& op,
                                         const ir::OpCall& call,
                                         std::span<const ir::TensorType> outputs);

  // Shapes may be open, and the values of host inputs unknown.
  absl::StatusOr<KernelVariants> CompileVariants(absl::string_view node, const ir::OpSchema& op,
                                                 const ir::OpCall& call,
                                                 std::span<const ir::TensorType> outputs);

 private:
  absl::StatusOr<const kernels::Kernel*> FindKernel(const ir::OpSchema& op,
                                                    const ir::OpCall& call) const;
  // Generates the program, and runs the tile passes unless an equal one has had them.
  absl::StatusOr<std::shared_ptr<const tile::Program>> Build(const kernels::Kernel& kernel,
                                                             const tiling::Context& context,
                                                             int64_t key);

  tile::Chip chip_;
  KernelOptions options_;
  PassLog& log_;
  tiling::Cache tilings_;
  std::map<std::string, std::shared_ptr<const tile::Program>> scheduled_;  // By unscheduled text.
};

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_TILE_KERNEL_COMPILER_H_
