// The way out of the cube: adding the bias, activating or requantising, converting and storing.
//
//   with a fixpipe:   L0C --fixpipe--> global
//   on a coupled core that has none, or for an epilogue:
//                     L0C --vector--> UB, a strip of rows at a time --mte3--> global
//   mixed:            L0C --fixpipe--> workspace --the vector cores, in strips--> global
#ifndef KILN_KERNELS_CUBE_OUTPUT_H_
#define KILN_KERNELS_CUBE_OUTPUT_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/contract.h"
#include "kernels/cube/epilogue.h"
#include "kernels/cube/steps.h"

namespace kiln::kernels {

class CubeOutput {
 public:
  struct Finish {
    std::optional<double> negative_slope;
    int64_t zero_point = 0;
    bool mixed = false;       // See FinishesOnVectorCores.
    tile::Expr exchange = 0;  // Then the elements of the workspace.
    ir::Formula epilogue = {};
  };

  // Where a tile lies in the result, or in a tensor of the same shape whose type has blocks of this
  // many channels.
  struct Place {
    std::function<Matrix(const tile::View& tensor, int64_t block)> corner;
    bool row_major = true;
    tile::Expr m, n;      // If it is not row-major, `n` is whole blocks of the result.
    tile::Expr channels;  // The columns that are not padding.
  };

  // Which of the launch's tiles is being stored.
  struct Turn {
    tile::Expr index;
    tile::Expr tiles;
  };

  // The rows that a store takes, each of which may be absent.
  struct Rows {
    std::optional<tile::View> bias, scales;
    Epilogue::Terms terms;
  };

  // Declares the arguments after the two factors: any bias and scales, the result, and any
  // workspace.
  CubeOutput(tile::Builder& k, const CubeSteps& steps, const Context& context, Finish finish);

  // Whether this is the vector side of a mixed kernel, which has no sums of its own.
  bool is_partner() const { return k_.program().core == tile::CoreKind::kVector; }
  // As the cube side counts them.
  tile::Expr Block() const { return tile::Expr::Block() / (is_partner() ? lanes_ : 1); }
  tile::Expr Blocks() const { return tile::Expr::Blocks() / (is_partner() ? lanes_ : 1); }

  // Those that this core needs, for `n` columns from `first` on. The store may take `stored`
  // columns, of which the rest are padding.
  Rows LoadRows(const tile::Expr& first, const tile::Expr& n,
                const std::optional<tile::Expr>& stored = std::nullopt) const;

  void Store(const Place& place, const std::optional<Matrix>& sums, const Rows& rows,
             const Turn& turn) const;

 private:
  tile::View LoadRow(const tile::View& source, ir::DType dtype, const tile::Expr& first,
                     const tile::Expr& n, const std::optional<tile::Expr>& stored) const;
  // The three ways. The last is the two sides of a mixed kernel.
  void StoreThroughUb(const Place& place, const Matrix& sums, const Rows& rows) const;
  void StoreByFixpipe(const Place& place, const Matrix& sums, const Rows& rows,
                      const Turn& turn) const;
  void StoreFromExchange(const Place& place, const Rows& rows, const Turn& turn) const;

  // The width of the strips' blocks, or 0 if they are row-major.
  int64_t BlockOf(const Place& place) const;
  tile::Expr Pitch(const Place& place) const;
  tile::Expr StripRows(const Place& place) const;
  Strip StripOf(const Place& place, const Span& rows) const;
  // Where a tile lies in the workspace.
  Matrix Slot(const Place& place, const Turn& turn) const;

  tile::View NewStrip(std::string name, ir::DType dtype, const Strip& strip) const;
  Epilogue::Terms LoadStrips(const Place& place, const Rows& rows, const Strip& strip) const;
  void FinishStrip(const Place& place, const tile::View& sums, const Rows& rows,
                   const Epilogue::Terms& terms, const Strip& strip) const;
  // For the sums of a product without an epilogue.
  tile::View Activate(const tile::View& sums, const Rows& rows, const Strip& strip) const;

  tile::Builder& k_;
  const CubeSteps& steps_;
  Finish finish_;
  bool fixpipe_;
  int64_t lanes_;
  ir::DType dtype_;
  bool through_ub_;            // On the cube's own core.
  bool moves_finish_;          // The move out of L0C gives the result itself.
  ir::DType carried_;          // The type in which the sums reach UB.
  bool has_one_block_ = true;  // All images that the epilogue reads have the result's blocks.
  int64_t strip_elements_;
  Rows rows_;  // The arguments.
  std::optional<Epilogue> epilogue_;
  tile::View y_;
  tile::View exchange_;
};

}  // namespace kiln::kernels

#endif  // KILN_KERNELS_CUBE_OUTPUT_H_
