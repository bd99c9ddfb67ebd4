// The epilogue of a product, on a vector unit. Terms that are the same in
// every row are computed once for a tile, and the others for each strip of its rows.
#ifndef KILN_KERNELS_CUBE_EPILOGUE_H_
#define KILN_KERNELS_CUBE_EPILOGUE_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "kernels/contract.h"
#include "kernels/cube/steps.h"
#include "kernels/cube/strip.h"

namespace kiln::kernels {

class Epilogue {
 public:
  using Terms = std::vector<tile::View>;  // One for each term of the formula.
  // Loads a strip of an input that has the result's shape.
  using StripLoader =
      absl::FunctionRef<void(const tile::View& strip, const tile::View& input, ir::DType dtype)>;

  // Declares the arguments that the formula reads. A tile has at most `columns` columns.
  Epilogue(tile::Builder& k, const Context& context, ir::Formula formula, int64_t columns);

  int64_t strip_elements() const { return strip_elements_; }

  // Gives the terms that are rows, for `n` columns from `first` on and padding up to `stored`.
  Terms ComputeRows(const tile::Expr& first, const tile::Expr& n, const tile::Expr& stored) const;

  // Adds a strip of each input that has the result's shape.
  void LoadStrips(Terms& terms, const Strip& strip, StripLoader load) const;

  tile::View Finish(Terms terms, const tile::View& sums, const Strip& strip) const;

 private:
  tile::View Apply(const ir::Term& term, const Terms& terms, int64_t capacity,
                   const Strip& strip) const;

  tile::Builder& k_;
  const Context& context_;
  ir::Formula formula_;
  std::vector<bool> whole_;
  int64_t columns_;
  int64_t strip_elements_;
  std::vector<tile::View> inputs_;  // By the op's input.
};

}  // namespace kiln::kernels

#endif  // KILN_KERNELS_CUBE_EPILOGUE_H_
