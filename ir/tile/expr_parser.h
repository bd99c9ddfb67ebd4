// The scalar expressions of the tile text form.
#ifndef KILN_IR_TILE_EXPR_PARSER_H_
#define KILN_IR_TILE_EXPR_PARSER_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/scanner.h"
#include "ir/tile/expr.h"

namespace kiln::tile {

// Gives what a name stands for, if it is a scalar that is in scope.
using ScalarLookup = absl::FunctionRef<std::optional<Expr>(absl::string_view name)>;

absl::StatusOr<Expr> ParseExpr(ir::Scanner& scanner, ScalarLookup lookup);

}  // namespace kiln::tile

#endif  // KILN_IR_TILE_EXPR_PARSER_H_
