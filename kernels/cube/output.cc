#include "kernels/cube/output.h"

#include <algorithm>
#include <utility>

#include "base/arithmetic.h"
#include "ir/storage.h"
#include "ir/tile/isa.h"

namespace kiln::kernels {
namespace {

using ir::DType;
using ir::ScalarOp;
using tile::Expr;
using tile::Literal;
using tile::Parameter;
using tile::View;

// The channels of a mixed kernel.
constexpr int64_t kSumsStored = 1;
constexpr int64_t kSlotRead = 2;

// Rows of any type start on a boundary of UB if they have a multiple of this many elements.
constexpr int64_t kPitch = tile::kOnChipAlignment;

// UB holds two of each: the bias, the scales, and three strips of up to 4 bytes an element.
int64_t StripElements(const tile::Chip& chip, int64_t columns) {
  return std::max(
      RoundDown((RoomForTiles(chip, tile::Memory::kUB) / 4 / 2 - 2 * columns) / 3, kPitch),
      columns);
}

}  // namespace

CubeOutput::CubeOutput(tile::Builder& k, const CubeSteps& steps, const Context& context,
                       Finish finish)
    : k_(k),
      steps_(steps),
      finish_(std::move(finish)),
      fixpipe_(context.chip.fixpipe),
      lanes_(context.chip.Lanes()),
      strip_elements_(StripElements(context.chip, steps.most_columns())),
      dtype_(context.output().dtype) {
  if (context.has_input(2)) rows_.bias = k.In("bias", steps.sum_type());
  if (context.has_input(3)) rows_.scales = k.In("scale", DType::kF32);
  if (!finish_.epilogue.terms.empty())
    strip_elements_ =
        epilogue_.emplace(k, context, finish_.epilogue, steps.most_columns()).strip_elements();
  y_ = k.Out("y", dtype_);
  if (finish_.mixed)
    exchange_ = k.Declare({"sums_exchange", tile::Argument::Role::kWorkspace, steps.sum_type(),
                           tile::Extents{finish_.exchange}});
}

View CubeOutput::LoadRow(const View& source, DType dtype, const Expr& first, const Expr& n,
                         const std::optional<Expr>& stored) const {
  if (!fixpipe_ || is_partner()) {
    const View row = k_.NewTile("row_values", tile::Memory::kUB, dtype, {steps_.most_columns()});
    k_.Copy(row, source.Strided(first, {1}), {n});
    if (!stored) return row.Strided(0, {0, 1});
    // A load leaves junk behind its last element, so the zeros need a tile of their own.
    const View padded = k_.NewTile("padded", tile::Memory::kUB, dtype, {steps_.most_columns()});
    k_.Fill(padded, int64_t{0});
    k_.Copy(padded, row, {n});
    return padded.Strided(0, {0, 1});
  }
  View row = steps_.LoadRow(source, dtype, first, n);
  if (!stored || steps_.block() <= tile::kFractalRows) return row;
  // An 8-bit result is stored in blocks of two fractals. The second may be all padding, and then
  // its values do not matter.
  k_.For("padding", Padded(n, tile::kFractalRows), *stored, tile::kFractalRows,
         [&](const Expr& at) {
           const tile::Extents strides = {0, ir::BlockElements(dtype)};
           k_.Load(row.Strided(at, strides), source.Strided(0, strides), {1, 1});
         });
  return row;
}

CubeOutput::Rows CubeOutput::LoadRows(const Expr& first, const Expr& n,
                                      const std::optional<Expr>& stored) const {
  Rows loaded;
  if (rows_.bias && !is_partner())
    loaded.bias = LoadRow(*rows_.bias, steps_.sum_type(), first, n, stored);
  if (rows_.scales && is_partner() == finish_.mixed)
    loaded.scales = LoadRow(*rows_.scales, DType::kF32, first, n, stored);
  if (epilogue_ && is_partner())
    loaded.terms = epilogue_->ComputeRows(first, n, stored.value_or(n));
  return loaded;
}

View CubeOutput::NewStrip(std::string name, DType dtype, const Expr& pitch) const {
  return k_.NewTile(std::move(name), tile::Memory::kUB, dtype, {strip_elements_})
      .Strided(0, {pitch, 1});
}

View CubeOutput::FinishStrip(const View& strip, const Rows& rows, const tile::Extents& extents,
                             const Expr& pitch) const {
  const auto apply = [&](ScalarOp op, const std::vector<View>& operands) {
    k_.Compute(op, operands, extents);
  };
  if (rows.bias) apply(ScalarOp::kAdd, {strip, strip, *rows.bias});
  View result = strip;
  if (rows.scales) {
    result = NewStrip("scaled", DType::kF32, pitch);
    apply(ScalarOp::kCast, {result, strip});
    apply(ScalarOp::kMul, {result, result, *rows.scales});
    apply(ScalarOp::kRound, {result, result});
    apply(ScalarOp::kAdd, {result, result, Literal(finish_.zero_point)});
    // The chip makes bytes only of f16.
    apply(ScalarOp::kMax, {result, result, Literal(int64_t{INT8_MIN})});
    apply(ScalarOp::kMin, {result, result, Literal(int64_t{INT8_MAX})});
    const View halves = NewStrip("halves", DType::kF16, pitch);
    apply(ScalarOp::kCast, {halves, std::exchange(result, halves)});
  } else if (finish_.negative_slope == 0) {
    apply(ScalarOp::kMax, {strip, strip, Literal(0.0)});
  } else if (finish_.negative_slope) {
    const View negative = NewStrip("negative", DType::kF32, pitch);
    apply(ScalarOp::kMin, {negative, strip, Literal(0.0)});
    apply(ScalarOp::kMax, {strip, strip, Literal(0.0)});
    apply(ScalarOp::kMulAdd, {strip, negative, Literal(*finish_.negative_slope), strip});
  }
  if (dtype_ == steps_.sum_type()) return result;
  View converted = NewStrip("converted", dtype_, pitch);
  apply(ScalarOp::kCast, {converted, result});
  return converted;
}

void CubeOutput::LoadStrip(const Place& place, const View& strip, const View& input, DType dtype,
                           const Span& part, const Expr& pitch) const {
  const Matrix source = place.corner(input, ir::BlockElements(dtype)).From(part.begin, 0);
  if (place.row_major)
    return k_.Copy(strip, input.Strided(source.offset, {source.row_stride, 1}),
                   {part.size, place.n});
  // The result may have more channels of padding than this input.
  if (source.block < ir::BlockElements(dtype_)) k_.Fill(strip, int64_t{0}, {part.size, place.n});
  k_.Copy(strip.Strided(0, {source.block, pitch, 1}),
          input.Strided(source.offset, {source.block_stride, source.row_stride, 1}),
          {Steps(place.channels, source.block), part.size, source.block});
}

void CubeOutput::StoreStrip(const Place& place, const View& strip, const Span& part,
                            const Expr& pitch) const {
  const Matrix target = place.corner(y_, ir::BlockElements(dtype_)).From(part.begin, 0);
  if (place.row_major)
    return k_.Copy(y_.Strided(target.offset, {target.row_stride, 1}), strip, {part.size, place.n});
  k_.Copy(y_.Strided(target.offset, {target.block_stride, target.row_stride, 1}),
          strip.Strided(0, {target.block, pitch, 1}),
          {place.n / target.block, part.size, target.block});
}

void CubeOutput::Store(const Place& place, const std::optional<Matrix>& sums, const Rows& rows,
                       const Turn& turn) const {
  const Expr& m = place.m;
  const Expr& n = place.n;
  const Expr pitch = k_.Let("pitch", Padded(n, kPitch));
  const Expr step = k_.Let("strip_rows", strip_elements_ / pitch);
  if (!fixpipe_) {
    return k_.For("strip", 0, m, step, [&](const Expr& first) {
      const Expr height = k_.Let("strip_height", Min(step, m - first));
      const View strip = NewStrip("wide", steps_.sum_type(), pitch);
      k_.Emit({tile::Opcode::kStore},
              {strip.Strided(0, {pitch, tile::kFractalRows}), sums->At(first)},
              {height, Padded(n, tile::kFractalRows)});
      StoreStrip(place, FinishStrip(strip, rows, {height, n}, pitch), {first, height}, pitch);
    });
  }
  // A block's tiles take turns in two slots. The cube waits until the tile before last has been
  // read.
  const Expr pass = turn.index / Blocks();
  const Expr slot = (Block() * 2 + pass % 2) * (finish_.exchange / (Blocks() * 2));
  if (!is_partner()) {
    tile::Operation store{.opcode = tile::Opcode::kStore};
    std::vector<View> operands = {finish_.mixed
                                      ? exchange_.Strided(slot, {pitch, tile::kFractalRows})
                                      : place.corner(y_, ir::BlockElements(dtype_)).At(),
                                  sums->At()};
    if (finish_.mixed)
      store.parameters = {{Parameter::kAwait, Less(1, pass) * kSlotRead},
                          {Parameter::kSignal, kSumsStored}};
    if (!finish_.mixed) store.negative_slope = finish_.negative_slope;
    if (rows.bias) operands.push_back(*rows.bias);
    if (rows.scales) operands.push_back(*rows.scales);
    if (rows.scales) store.parameters[Parameter::kZeroPoint] = finish_.zero_point;
    return k_.Emit(store, operands, {m, n});
  }
  const Expr share = k_.Let("share", Steps(m, lanes_));
  const Expr begin = k_.Let("own_first", Expr::Block() % lanes_ * share);
  const Expr count = k_.Let("own_rows", Max(Min(share, m - begin), 0));
  // A core with no rows still takes part in the signals.
  k_.For("strip", 0, Max(count, 1), step, [&](const Expr& done) {
    const Expr height = k_.Let("strip_height", Min(step, count - done));
    const Expr frees = Less(count, done + step + 1) * Less(turn.index + Blocks() * 2, turn.tiles);
    const Span part = {begin + done, height};
    Epilogue::Terms terms = rows.terms;
    if (epilogue_) {
      epilogue_->LoadStrips(terms, pitch, [&](const View& target, const View& input, DType dtype) {
        LoadStrip(place, target, input, dtype, part, pitch);
      });
    }
    const View strip = NewStrip("wide", steps_.sum_type(), pitch);
    k_.Emit({.opcode = tile::Opcode::kCopy,
             .parameters = {{Parameter::kAwait, Equal(done, 0) * kSumsStored},
                            {Parameter::kSignal, frees * kSlotRead}}},
            {strip, exchange_.Strided(slot + (begin + done) * pitch, {pitch, 1})}, {height, n});
    const View result = epilogue_ ? epilogue_->Finish(terms, strip, {height, n}, pitch)
                                  : FinishStrip(strip, rows, {height, n}, pitch);
    StoreStrip(place, result, part, pitch);
  });
}

}  // namespace kiln::kernels
