// The whole plugin: SwiGlu's kernel, and an optimiser that finds it spelled out in a model.
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "base/status.h"
#include "examples/custom_op/swiglu.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/registry.h"
#include "ir/tile/builder.h"
#include "lowering/custom/extensions.h"
#include "lowering/graph/rewriter.h"

namespace example {
namespace {

namespace ir = kiln::ir;
namespace lowering = kiln::lowering;
namespace tile = kiln::tile;
using ir::ScalarOp;
using ir::ValueId;
using tile::Expr;

class SwiGlu final : public lowering::CompiledOperator {
 public:
  // Three tiles, each with a second buffer, in whole blocks of UB.
  absl::StatusOr<std::string> Compile(const lowering::CompileContext& context) override {
    const int64_t tile_bytes = kiln::RoundDown(context.chip.ub_bytes / 6, tile::kOnChipAlignment);
    return absl::StrCat(tile_bytes / ir::SizeOf(context.outputs[0].dtype));
  }

  absl::StatusOr<tile::Program> Generate(const kiln::tiling::Context& context,
                                         int64_t /*key*/) const override {
    KILN_ASSIGN_OR_RETURN(const int64_t piece, PieceOf(context));
    constexpr ir::DType kType = ir::DType::kF32;
    tile::Builder k("swiglu", tile::CoreKind::kVector);
    const Expr count = k.Field("count");
    const tile::View gate = k.In("gate", kType);
    const tile::View up = k.In("up", kType);
    const tile::View y = k.Out("y", kType);
    k.For("i", Expr::Block() * piece, count, Expr::Blocks() * piece, [&](const Expr& i) {
      const tile::View a = k.NewTile("a", tile::Memory::kUB, kType, {piece});
      const tile::View b = k.NewTile("b", tile::Memory::kUB, kType, {piece});
      const tile::View c = k.NewTile("c", tile::Memory::kUB, kType, {piece});
      const tile::Extents length = {Min(piece, count - i)};
      k.Copy(a, gate.At({i}), length);
      k.Copy(b, up.At({i}), length);
      k.Compute(ScalarOp::kSigmoid, {c, a}, length);
      k.Compute(ScalarOp::kMul, {c, c, a}, length);
      k.Compute(ScalarOp::kMul, {c, c, b}, length);
      k.Copy(y.At({i}), c, length);
    });
    return std::move(k).Finish();
  }
};

class FuseSwiGlu final : public lowering::Optimizer {
 public:
  explicit FuseSwiGlu(const ir::OpSchema& op) : op_(op) {}

  std::string name() const override { return "fuse_swiglu"; }

  absl::StatusOr<bool> OptimizeOriginalGraph(ir::Graph& graph) override {
    return lowering::Rewriter::Run(graph, [&](lowering::Rewriter& rewriter, const ir::Node& node) {
      return Fuse(rewriter, node);
    });
  }

 private:
  // (gate * sigmoid(gate)) * up, as exporters write it.
  std::optional<ValueId> Fuse(lowering::Rewriter& rewriter, const ir::Node& node) const {
    const auto is = [](const ir::Node* step, ScalarOp op, size_t inputs) {
      if (step == nullptr || step->inputs.size() != inputs || step->op != &ir::ops::kElementwise)
        return false;
      const ir::Formula formula =
          lowering::SettingsOf<ir::ops::ElementwiseAttributes>(*step).formula;
      return formula.terms.size() == inputs + 1 && formula.terms.back().Applies(op);
    };
    if (!is(&node, ScalarOp::kMul, 2)) return std::nullopt;
    const ir::Node* silu = rewriter.SoleProducer(node.inputs[0], ir::ops::kElementwise);
    if (!is(silu, ScalarOp::kMul, 2)) return std::nullopt;
    const ir::Node* sigmoid = rewriter.SoleProducer(silu->inputs[1], ir::ops::kElementwise);
    const ValueId gate = silu->inputs[0];
    const ValueId up = node.inputs[1];
    if (!is(sigmoid, ScalarOp::kSigmoid, 1) || sigmoid->inputs[0] != gate ||
        rewriter.TypeOf(gate).dtype != ir::DType::kF32 ||
        rewriter.TypeOf(gate) != rewriter.TypeOf(up))
      return std::nullopt;
    return rewriter.Add(op_, {gate, up});
  }

  const ir::OpSchema& op_;
};

absl::Status ExtendCompiler(const ir::OpRegistry& ops, lowering::Extensions& extensions) {
  KILN_RETURN_IF_ERROR(extensions.AddOperator(kSwiGlu, std::make_shared<SwiGlu>()));
  return extensions.AddOptimizer(std::make_shared<FuseSwiGlu>(*ops.Find(kSwiGlu)));
}

}  // namespace
}  // namespace example

const kiln::api::Plugin* KilnPlugin() {
  static const kiln::api::Plugin kPlugin = [] {
    kiln::api::Plugin plugin = example::RunTimeHalf();
    plugin.extend_compiler = example::ExtendCompiler;
    return plugin;
  }();
  return &kPlugin;
}
