#include "lowering/kernels/kernel_compiler.h"

#include <array>

#include "ir/ops/core_ops.h"
#include "ir/tile/text.h"
#include "ir/tiling/conv_tiling.h"
#include "ir/tiling/copy_tiling.h"
#include "ir/tiling/elementwise_tiling.h"
#include "ir/tiling/line_tiling.h"
#include "ir/tiling/matmul_tiling.h"
#include "ir/tiling/window_tiling.h"
#include "lowering/kernels/generators.h"
#include "lowering/schedule/schedule.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;

bool IsDepthwise(const ir::OpCall& call) {
  return call.inputs[1].type->format == ir::Format::kDepthwise;
}

int64_t ConvMacs(const tiling::Context& context) {
  return context.output().elements() * ir::Product(std::span(context.input(1).shape).subspan(1));
}

int64_t MatMulMacs(const tiling::Context& context) {
  const ir::TensorType& a = context.input(0);
  const ir::TensorType& output = context.output();
  const int64_t depth = ir::Product(std::span(a.shape).last(2)) / output.shape[output.rank() - 2];
  return output.elements() * depth;
}

struct BuiltinKernel {
  const ir::OpSchema* op;
  tiling::TilingFunction tile;
  Generator* generate;
  int64_t (*macs)(const tiling::Context&) = nullptr;
  bool (*serves)(const ir::OpCall&) = nullptr;  // If null, every call that no earlier entry took.
};

constexpr auto kKernels = std::to_array<BuiltinKernel>({
    {&ops::kConcat, tiling::TileCopy<tiling::ConcatPieces>, GenerateCopy},
    {&ops::kConv, tiling::TileDepthwise, GenerateDepthwise, ConvMacs, IsDepthwise},
    {&ops::kConv, tiling::TileConv, GenerateConv, ConvMacs},
    {&ops::kElementwise, tiling::TileElementwise, GenerateElementwise},
    {&ops::kExpand, tiling::TileCopy<tiling::ExpandPieces>, GenerateCopy},
    {&ops::kGather, tiling::TileGather, GenerateGather},
    {&ops::kMatMul, tiling::TileMatMul, GenerateMatMul, MatMulMacs},
    {&ops::kPad, tiling::TileCopy<tiling::PadPieces>, GenerateCopy},
    {&ops::kPool, tiling::TilePool, GeneratePool},
    {&ops::kReduce, tiling::TileReduce, GenerateReduce},
    {&ops::kRelayout, tiling::TileCopy<tiling::RelayoutPieces>, GenerateCopy},
    {&ops::kSlice, tiling::TileCopy<tiling::SlicePieces>, GenerateCopy},
    {&ops::kSoftmax, tiling::TileSoftmax, GenerateSoftmax},
    {&ops::kTranspose, tiling::TileCopy<tiling::TransposePieces>, GenerateCopy},
});

const BuiltinKernel* FindKernel(const ir::OpSchema& op, const ir::OpCall& call) {
  for (const BuiltinKernel& kernel : kKernels) {
    if (kernel.op == &op && (kernel.serves == nullptr || kernel.serves(call))) return &kernel;
  }
  return nullptr;
}

}  // namespace

bool HasTileKernel(const ir::OpSchema& op, const ir::OpCall& call) {
  return FindKernel(op, call) != nullptr;
}

absl::StatusOr<CompiledKernel> KernelCompiler::Compile(const ir::OpSchema& op,
                                                       const ir::OpCall& call,
                                                       std::span<const ir::TensorType> outputs) {
  const BuiltinKernel* kernel = FindKernel(op, call);
  if (kernel == nullptr) return Unsupported(op.name, " has no tile kernel");
  const tiling::Context context{call, outputs, chip_};
  CompiledKernel result{.macs = kernel->macs ? kernel->macs(context) : 0};
  KILN_ASSIGN_OR_RETURN(result.tiling, kernel->tile(context));
  KILN_ASSIGN_OR_RETURN(tile::Program program, kernel->generate(op, context, result.tiling.key));

  std::shared_ptr<const tile::Program>& known = scheduled_[tile::Print(program)];
  if (known == nullptr) {
    KILN_ASSIGN_OR_RETURN(program, Schedule(std::move(program), chip_));
    // Parsing gives each statement the line that it has in a stored file and in a dump.
    KILN_ASSIGN_OR_RETURN(program, tile::Parse(tile::Print(program)));
    known = std::make_shared<const tile::Program>(std::move(program));
  }
  result.program = known;
  KILN_ASSIGN_OR_RETURN(const tile::WorkspaceLayout workspace,
                        tile::LayOutWorkspace(*known, result.tiling.data, result.tiling.blocks));
  result.workspace_bytes = workspace.bytes;
  return result;
}

}  // namespace kiln::lowering
