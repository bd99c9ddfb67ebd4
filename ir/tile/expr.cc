#include "ir/tile/expr.h"

namespace kiln::tile {

Expr::Expr(ExprOp op, int64_t value, std::vector<Expr> operands) : op_(op), value_(value) {
  for (const Expr& operand : operands) size_ = std::min(size_ + operand.size_, kMaxSize + 1);
  if (!operands.empty()) operands_ = std::make_shared<std::vector<Expr>>(std::move(operands));
}

Expr Expr::Variable(VariableId id) { return {ExprOp::kVariable, static_cast<int64_t>(id), {}}; }
Expr Expr::Block() { return {ExprOp::kBlock, 0, {}}; }
Expr Expr::Blocks() { return {ExprOp::kBlocks, 0, {}}; }
Expr Expr::Tiling(const Expr& index) { return {ExprOp::kTiling, 0, {index}}; }

Expr Expr::Binary(ExprOp op, const Expr& a, const Expr& b) {
  const std::optional<int64_t> left = a.constant();
  const std::optional<int64_t> right = b.constant();
  if (left && right) return ApplyBinary(op, *left, *right);
  const bool sum = op == ExprOp::kAdd;
  const bool product = op == ExprOp::kMul;
  if (product && (left == 0 || right == 0)) return 0;
  if ((sum && left == 0) || (product && left == 1)) return b;
  if ((sum || op == ExprOp::kSub) && right == 0) return a;
  if ((product || op == ExprOp::kDiv) && right == 1) return a;
  return {op, 0, {a, b}};
}

std::optional<int64_t> Expr::constant() const {
  return op_ == ExprOp::kConstant ? std::optional(value_) : std::nullopt;
}

std::span<const Expr> Expr::operands() const {
  return operands_ ? std::span(*operands_) : std::span<const Expr>();
}

std::optional<int64_t> Expr::Evaluate(std::span<const int64_t> tiling) const {
  const auto has = [&](int64_t index) { return index >= 0 && index < std::ssize(tiling); };
  if (op_ == ExprOp::kConstant) return value_;
  if (op_ == ExprOp::kVariable && has(value_)) return tiling[value_];
  if (op_ < ExprOp::kAdd) return std::nullopt;
  const std::optional<int64_t> a = operands()[0].Evaluate(tiling);
  const std::optional<int64_t> b = operands()[1].Evaluate(tiling);
  if (!a || !b) return std::nullopt;
  return ApplyBinary(op_, *a, *b);
}

}  // namespace kiln::tile
