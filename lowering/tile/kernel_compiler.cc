#include "lowering/tile/kernel_compiler.h"

#include <utility>
#include <variant>
#include <vector>

#include "base/status.h"
#include "ir/ops/core_types.h"
#include "ir/tile/text.h"
#include "lowering/custom/extensions.h"
#include "lowering/tile/passes.h"

namespace kiln::lowering {
namespace {

bool AddsAtomically(const tile::Program& program) {
  bool found = program.partner && AddsAtomically(*program.partner);
  tile::ForEachStatement(program.body, [&](const tile::Statement& statement) {
    const auto* instruction = std::get_if<tile::Instruction>(&statement.action);
    found |= instruction != nullptr && instruction->parameters.contains(tile::Parameter::kAtomic);
  });
  return found;
}

// An exception from a plugin's tiling becomes an error, so that the caller can name the node.
absl::Status RunTiling(const ir::OpSchema& op, PassLog& log,
                       absl::FunctionRef<absl::Status()> call) {
  return log.Time("tiling", [&] {
    return op.plugin == nullptr ? call() : Annotate(Guarded(call), "the plugin's tiling");
  });
}

}  // namespace

absl::StatusOr<const kernels::Kernel*> KernelCompiler::FindKernel(const ir::OpSchema& op,
                                                                  const ir::OpCall& call) const {
  if (op.plugin == nullptr && ir::ops::UsesNonCoreType(call))
    return Unsupported("no tile kernel computes in its types");
  for (const kernels::Kernel& kernel : options_.known) {
    const tiling::Function& function = *kernel.tiling;
    if (function.op == &op && (function.takes == nullptr || function.takes(call))) return &kernel;
  }
  return Unsupported(op.name, " has no tile kernel");
}

absl::StatusOr<std::shared_ptr<const tile::Program>> KernelCompiler::Build(
    const kernels::Kernel& kernel, const tiling::Context& context, int64_t key) {
  tile::Program program;
  std::string text;
  KILN_RETURN_IF_ERROR(log_.Time("generate", [&]() -> absl::Status {
    KILN_ASSIGN_OR_RETURN(program, kernel.generate(*kernel.tiling->op, context, key));
    text = tile::Print(program);
    return absl::OkStatus();
  }));
  std::shared_ptr<const tile::Program>& known = scheduled_[text];
  if (known == nullptr) {
    if (options_.determinism > 0 && AddsAtomically(program))
      return Unsupported(
          "its kernel adds atomically, in an order that may vary, so it cannot be deterministic");
    log_.BeginKernel(program.name);
    KILN_RETURN_IF_ERROR(log_.DumpKernel("generate", [&] { return text; }));
    KILN_ASSIGN_OR_RETURN(program,
                          RunTilePasses(program, {chip_, kernel.tiling->op->plugin == nullptr},
                                        TileUse::kOverlapped, log_));
    // Parsing gives each statement the line that it has in a stored file and in a dump.
    KILN_ASSIGN_OR_RETURN(program, tile::Parse(tile::Print(program)));
    known = std::make_shared<const tile::Program>(std::move(program));
  }
  return known;
}

absl::StatusOr<CompiledKernel> KernelCompiler::Compile(absl::string_view node,
                                                       const ir::OpSchema& op,
                                                       const ir::OpCall& call,
                                                       std::span<const ir::TensorType> outputs) {
  KILN_ASSIGN_OR_RETURN(const kernels::Kernel* kernel, FindKernel(op, call));
  const tiling::Function& function = *kernel->tiling;
  const tiling::Context context{call, outputs, chip_, node, op.name, options_.determinism};
  CompiledKernel result;
  KILN_RETURN_IF_ERROR(RunTiling(op, log_, [&]() -> absl::Status {
    result.macs = function.MacsOf(context);
    KILN_ASSIGN_OR_RETURN(result.tiling, tilings_.Tile(function, context));
    return absl::OkStatus();
  }));
  KILN_ASSIGN_OR_RETURN(result.program, Build(*kernel, context, result.tiling.key));
  KILN_ASSIGN_OR_RETURN(
      const tile::WorkspaceLayout workspace,
      tile::LayOutWorkspace(*result.program, result.tiling.data, result.tiling.blocks));
  result.workspace_bytes = workspace.bytes;
  return result;
}

absl::StatusOr<KernelVariants> KernelCompiler::CompileVariants(
    absl::string_view node, const ir::OpSchema& op, const ir::OpCall& call,
    std::span<const ir::TensorType> outputs) {
  KILN_ASSIGN_OR_RETURN(const kernels::Kernel* kernel, FindKernel(op, call));
  const tiling::Context context{call, outputs, chip_, node, op.name, options_.determinism};
  KernelVariants variants{kernel->tiling};
  std::vector<int64_t> keys;
  KILN_RETURN_IF_ERROR(RunTiling(op, log_, [&] {
    keys = variants.tiling->keys(context);
    return keys.empty() && op.plugin != nullptr ? Invalid("it offers no keys") : absl::OkStatus();
  }));
  for (const int64_t key : keys) {
    KILN_ASSIGN_OR_RETURN(variants.programs[key], Build(*kernel, context, key));
  }
  return variants;
}

}  // namespace kiln::lowering
