#include "lowering/kernels/kernel_compiler.h"

#include <array>
#include <utility>

#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "ir/tile/text.h"
#include "ir/tiling/line_tiling.h"
#include "lowering/kernels/generators.h"
#include "lowering/schedule/schedule.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;

bool IsDepthwise(const ir::OpCall& call) {
  return call.inputs[1].type->format == ir::Format::kDepthwise;
}

struct BuiltinKernel {
  const ir::OpSchema* op;
  absl::string_view tiling;
  Generator* generate;
  bool (*serves)(const ir::OpCall&) = nullptr;  // If null, every call that no earlier entry took.
};

constexpr auto kKernels = std::to_array<BuiltinKernel>({
    {&ops::kAttention, "attention", GenerateAttention},
    {&ops::kConcat, "concat", GenerateCopy},
    {&ops::kConv, "depthwise", GenerateDepthwise, IsDepthwise},
    {&ops::kConv, "conv", GenerateConv},
    {&ops::kElementwise, "elementwise", GenerateElementwise},
    {&ops::kExpand, "expand", GenerateCopy},
    {&ops::kGather, "gather", GenerateGather},
    {&ops::kMatMul, "matmul", GenerateMatMul},
    {&ops::kNorm, "norm", GenerateNorm},
    {&ops::kPad, "pad", GenerateCopy},
    {&ops::kPool, "pool", GeneratePool},
    {&ops::kReduce, "reduce", GenerateReduce, tiling::FoldsNeighbours},
    {&ops::kRelayout, "relayout", GenerateCopy},
    {&ops::kSlice, "slice", GenerateCopy},
    {&ops::kSoftmax, "softmax", GenerateSoftmax},
    {&ops::kTranspose, "transpose", GenerateCopy},
});

absl::StatusOr<const BuiltinKernel*> FindKernel(const ir::OpSchema& op, const ir::OpCall& call) {
  for (const BuiltinKernel& kernel : kKernels) {
    if (kernel.op == &op && (kernel.serves == nullptr || kernel.serves(call))) return &kernel;
  }
  return Unsupported(op.name, " has no tile kernel");
}

}  // namespace

bool HasTileKernel(const ir::OpSchema& op, const ir::OpCall& call) {
  return FindKernel(op, call).ok();
}

absl::StatusOr<std::shared_ptr<const tile::Program>> KernelCompiler::Scheduled(
    absl::StatusOr<tile::Program> generated) {
  KILN_ASSIGN_OR_RETURN(tile::Program program, std::move(generated));
  std::shared_ptr<const tile::Program>& known = scheduled_[tile::Print(program)];
  if (known == nullptr) {
    KILN_ASSIGN_OR_RETURN(program, Schedule(std::move(program), chip_));
    // Parsing gives each statement the line that it has in a stored file and in a dump.
    KILN_ASSIGN_OR_RETURN(program, tile::Parse(tile::Print(program)));
    known = std::make_shared<const tile::Program>(std::move(program));
  }
  return known;
}

absl::StatusOr<CompiledKernel> KernelCompiler::Compile(const ir::OpSchema& op,
                                                       const ir::OpCall& call,
                                                       std::span<const ir::TensorType> outputs) {
  KILN_ASSIGN_OR_RETURN(const BuiltinKernel* kernel, FindKernel(op, call));
  const tiling::Function& function = *tiling::FindFunction(kernel->tiling);
  const tiling::Context context{call, outputs, chip_};
  CompiledKernel result{.macs = function.macs ? function.macs(context) : 0};
  KILN_ASSIGN_OR_RETURN(result.tiling, function.tile(context));
  KILN_ASSIGN_OR_RETURN(result.program,
                        Scheduled(kernel->generate(op, context, result.tiling.key)));
  KILN_ASSIGN_OR_RETURN(
      const tile::WorkspaceLayout workspace,
      tile::LayOutWorkspace(*result.program, result.tiling.data, result.tiling.blocks));
  result.workspace_bytes = workspace.bytes;
  return result;
}

absl::StatusOr<KernelVariants> KernelCompiler::CompileVariants(
    const ir::OpSchema& op, const ir::OpCall& call, std::span<const ir::TensorType> outputs) {
  KILN_ASSIGN_OR_RETURN(const BuiltinKernel* kernel, FindKernel(op, call));
  const tiling::Context context{call, outputs, chip_};
  KernelVariants variants{tiling::FindFunction(kernel->tiling)};
  for (const int64_t key : variants.tiling->keys(context)) {
    KILN_ASSIGN_OR_RETURN(variants.programs[key], Scheduled(kernel->generate(op, context, key)));
  }
  return variants;
}

}  // namespace kiln::lowering
