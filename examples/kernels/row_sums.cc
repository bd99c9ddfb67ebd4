// A kernel written with the C++ builder. It prints its text, which `kiln sim` runs:
//
//   bazel run //examples/kernels:row_sums > row_sums.tile
#include <iostream>

#include "ir/tile/builder.h"
#include "ir/tile/text.h"

namespace {

using kiln::ir::DType;
using kiln::tile::Expr;
using kiln::tile::Memory;
using kiln::tile::View;

absl::StatusOr<kiln::tile::Program> RowSums() {
  constexpr int64_t kRows = 8;
  constexpr int64_t kColumns = 1024;
  kiln::tile::Builder k("row_sums", kiln::tile::CoreKind::kVector);
  const Expr rows = k.Field("rows", 640);
  const Expr columns = k.Field("columns", 5000);
  const View x = k.In("x", DType::kF32, {{rows, columns}});
  const View y = k.Out("y", DType::kF32, {{rows, 1}});
  k.For("i", Expr::Block() * kRows, rows, Expr::Blocks() * kRows, [&](const Expr& i) {
    const Expr height = k.Let("height", Min(kRows, rows - i));
    // Declared outside the inner loop, so it lives across that loop's passes.
    const View sums = k.NewTile("sums", Memory::kUB, DType::kF32, {kRows, 1});
    k.Fill(sums, 0.0);
    k.For("j", 0, columns, kColumns, [&](const Expr& j) {
      const Expr width = k.Let("width", Min(kColumns, columns - j));
      const View part = k.NewTile("part", Memory::kUB, DType::kF32, {kRows, kColumns});
      k.Copy(part, x.At({i, j}), {height, width});
      k.Reduce(kiln::ir::ScalarOp::kAdd, sums, part, {height, width}, /*accumulate=*/1);
    });
    k.Copy(y.At({i, 0}), sums, {height, 1});
  });
  return std::move(k).Finish();
}

}  // namespace

int main() {
  const absl::StatusOr<kiln::tile::Program> program = RowSums();
  if (!program.ok()) {
    std::cerr << program.status() << "\n";
    return 1;
  }
  std::cout << Print(*program);
  return 0;
}
