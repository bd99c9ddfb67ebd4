// What the kernels for matmul and convolution share.
#ifndef KILN_KERNELS_CUBE_CUBE_KERNEL_H_
#define KILN_KERNELS_CUBE_CUBE_KERNEL_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "kernels/contract.h"
#include "kernels/cube/cost.h"
#include "kernels/cube/output.h"
#include "kernels/cube/steps.h"
#include "kernels/parts/kernel_parts.h"

namespace kiln::kernels {

CubeOutput::Finish FinishOf(const Context& context, const auto& settings,
                            const tile::Expr& exchange) {
  CubeOutput::Finish finish{.zero_point = settings.zero_point,
                            .mixed = FinishesOnVectorCores(context, settings),
                            .exchange = exchange,
                            .epilogue = settings.epilogue};
  if (settings.activation != ir::ops::Activation::kNone)
    finish.negative_slope = settings.activation == ir::ops::Activation::kRelu ? 0 : settings.slope;
  return finish;
}

// The steps and the arguments that both kernels have.
struct CubeKernel : CubeSteps {
  CubeKernel(tile::Builder& k, const Context& context, int64_t accumulator_key,
             CubeOutput::Finish finish)
      : CubeSteps(k, context.input(0).dtype, CubeCapacityOf(context.input(0).dtype, context.chip),
                  accumulator_key),
        a(k.In("a", context.input(0).dtype)),
        b(k.In("b", context.input(0).dtype)),
        output(k, *this, context, std::move(finish)) {}

  // A loop in which the blocks take the grid's tiles in turn.
  void ForEachTile(
      tile::Builder& k, const std::vector<GridAxis>& grid,
      absl::FunctionRef<void(const std::vector<Span>&, const CubeOutput::Turn&)> body) const {
    const tile::Expr tiles = k.Let("tiles", CountTiles(grid));
    k.For("index", output.Block(), tiles, output.Blocks(), [&](const tile::Expr& index) {
      body(Locate(k, index, grid), {index, tiles});
    });
  }

  tile::View a;
  tile::View b;
  CubeOutput output;
};

// `write` gives the program of one kind of core.
absl::StatusOr<tile::Program> WithAnyPartner(bool mixed, auto&& write) {
  KILN_ASSIGN_OR_RETURN(tile::Program cube, write(tile::CoreKind::kCube));
  if (!mixed) return cube;
  KILN_ASSIGN_OR_RETURN(tile::Program vector, write(tile::CoreKind::kVector));
  cube.partner = std::make_shared<const tile::Program>(std::move(vector));
  return cube;
}

// Where B is resident, the columns of all this block's tiles.
inline Span OwnColumns(tile::Builder& k, const tile::Expr& columns, const tile::Expr& tile) {
  const tile::Expr first = k.Let("own_first", tile::Expr::Block() % Steps(columns, tile) * tile);
  return {first, k.Let("own_columns", Min(tile, columns - first))};
}

}  // namespace kiln::kernels

#endif  // KILN_KERNELS_CUBE_CUBE_KERNEL_H_
