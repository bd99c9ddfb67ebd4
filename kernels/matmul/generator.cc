// The matrix product on the cube.
#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "kernels/cube/cube_kernel.h"
#include "kernels/matmul/tiling.h"
#include "kernels/parts/kernel_parts.h"

namespace kiln::kernels::matmul {
namespace {

using tile::Builder;
using tile::Expr;

// The rows and the columns of tile `index` of one product; see MatMulTiling::band.
std::array<Span, 2> LocateInBand(Builder& k, const MatMulTiling<Expr>& t, const Expr& index) {
  const Expr per_band = t.band * Steps(t.n, t.tile_n);
  const Expr first_row = k.Let("first_row", index / per_band * t.band);
  const Expr height = k.Let("height", Min(t.band, Steps(t.m, t.tile_m) - first_row));
  const Expr within = k.Let("within", index % per_band);
  const Expr row = k.Let("row", (first_row + within % height) * t.tile_m);
  const Expr column = k.Let("column", within / height * t.tile_n);
  return {Span{row, k.Let("rows", Min(t.tile_m, t.m - row))},
          Span{column, k.Let("columns", Min(t.tile_n, t.n - column))}};
}

absl::StatusOr<tile::Program> Write(tile::CoreKind core, const Context& context,
                                    const ir::ops::MatMulAttributes& settings, int64_t key) {
  const MatMulVariant variant = MatMulVariant::FromKey(key);

  Builder k("matmul", core);
  const auto t = DeclareFields<MatMulTiling>(k);
  const CubeKernel cube(k, context, variant.cube_key, FinishOf(context, settings, t.exchange));
  std::optional<Matrix> resident;
  if ((variant.cube_key & kResidentB) != 0 && core == tile::CoreKind::kCube)
    resident = cube.LoadResident({cube.b, cube.block(), t.b.row, t.b.block}, {0, t.k},
                                 OwnColumns(k, t.n, t.tile_n), settings.transpose_b);
  const int first_axis = kBatchAxes - variant.batch_axes;
  std::vector<GridAxis> grid;
  for (int i = first_axis; i < kBatchAxes; ++i) grid.push_back({"item", t.batch[i]});
  const bool split = settings.part_depth > 0;
  if (split) grid.push_back({"part", t.k, t.part_depth});
  grid.push_back({"position", k.Let("per_product", Steps(t.m, t.tile_m) * Steps(t.n, t.tile_n))});

  cube.ForEachTile(k, grid, [&](const std::vector<Span>& at, const CubeOutput::Turn& turn) {
    Matrix a{cube.a, cube.block(), t.a.row, t.a.block};
    Matrix b{cube.b, cube.block(), t.b.row, t.b.block};
    const Span sum = split ? at.end()[-2] : Span{0, t.k};
    Expr product = split ? sum.begin / t.part_depth : 0;
    for (int i = 0; i < variant.batch_axes; ++i) {
      a.offset = a.offset + at[i].begin * t.a.batch[first_axis + i];
      b.offset = b.offset + at[i].begin * t.b.batch[first_axis + i];
      product = product * t.batch[first_axis + i] + at[i].begin;
    }
    const std::array<Span, 2> tile = LocateInBand(k, t, at.back().begin);
    const Span& rows = tile[0];
    const Span& columns = tile[1];

    const CubeOutput::Rows loaded = cube.output.LoadRows(columns.begin, columns.size);
    const auto store = [&](const std::optional<Matrix>& sums) {
      const auto corner = [&](const tile::View& tensor, int64_t block) {
        return Matrix{tensor, block, t.n, block,
                      (product * t.m + rows.begin) * t.n + columns.begin};
      };
      cube.output.Store({corner, true, rows.size, columns.size, columns.size}, sums, loaded, turn);
    };
    if (core == tile::CoreKind::kVector) return store(std::nullopt);
    const Matrix sums = cube.NewSums(rows.size);
    k.For("first", 0, Max(sum.size, 1), t.chunk, [&](const Expr& first) {
      const Span depth = {sum.begin + first, k.Let("chunk_depth", Min(t.chunk, sum.size - first))};
      const CubeCapacity& room = cube.capacity();
      const Matrix a_chunk = cube.LoadChunk("a_chunk", resident ? room.chunk : room.NarrowChunk(),
                                            a, rows, depth, settings.transpose_a);
      const Matrix b_chunk = !resident ? cube.LoadChunk("b_chunk", room.WideChunk(), b, depth,
                                                        columns, settings.transpose_b)
                             : settings.transpose_b ? resident->From(0, first)
                                                    : resident->From(first, 0);
      cube.Multiply(sums, rows.size, columns.size,
                    {depth.size, first, b_chunk, settings.transpose_b}, t.slice, a_chunk,
                    settings.transpose_a);
    });
    store(sums);
  });
  return std::move(k).Finish();
}

}  // namespace

absl::StatusOr<tile::Program> Generate(const ir::OpSchema& /*op*/, const Context& context,
                                       int64_t key) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::MatMulAttributes>(context.call.attributes));
  return WithAnyPartner(FinishesOnVectorCores(context, settings),
                        [&](tile::CoreKind core) { return Write(core, context, settings, key); });
}

}  // namespace kiln::kernels::matmul
