// Turns one op into a scheduled tile program and its tiling.
#ifndef KILN_LOWERING_KERNELS_KERNEL_COMPILER_H_
#define KILN_LOWERING_KERNELS_KERNEL_COMPILER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "ir/op_schema.h"
#include "ir/tile/chip.h"
#include "ir/tile/program.h"
#include "ir/tiling/functions.h"
#include "ir/tiling/tiling.h"

namespace kiln::lowering {

// The program's arguments are the op's present inputs that are not host inputs, in order, then its
// outputs, then a workspace if `workspace_bytes` is not 0.
struct CompiledKernel {
  std::shared_ptr<const tile::Program> program;  // Equal programs share one object.
  tiling::Tiling tiling;
  int64_t workspace_bytes = 0;
  int64_t macs = 0;  // Multiply-accumulates of a convolution or a matmul, without padding.
};

// For a call whose shapes only a run decides.
struct KernelVariants {
  const tiling::Function* tiling = nullptr;
  std::map<int64_t, std::shared_ptr<const tile::Program>> programs;  // By key.
};

// Whether the call has a tile kernel. If not, it runs on the control CPU.
bool HasTileKernel(const ir::OpSchema& op, const ir::OpCall& call);

// Not thread-safe.
class KernelCompiler {
 public:
  explicit KernelCompiler(tile::Chip chip) : chip_(std::move(chip)) {}

  // Every type is static, host inputs have their values, and some output is not empty.
  absl::StatusOr<CompiledKernel> Compile(const ir::OpSchema& op, const ir::OpCall& call,
                                         std::span<const ir::TensorType> outputs);

  // Shapes may be open, and the values of host inputs unknown.
  absl::StatusOr<KernelVariants> CompileVariants(const ir::OpSchema& op, const ir::OpCall& call,
                                                 std::span<const ir::TensorType> outputs);

 private:
  absl::StatusOr<std::shared_ptr<const tile::Program>> Scheduled(
      absl::StatusOr<tile::Program> generated);
  tile::Chip chip_;
  std::map<std::string, std::shared_ptr<const tile::Program>> scheduled_;  // By unscheduled text.
};

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_KERNELS_KERNEL_COMPILER_H_
