#include "kernels/cube/output.h"

#include <algorithm>
#include <utility>

#include "base/arithmetic.h"
#include "ir/storage.h"
#include "ir/tile/isa.h"
#include "kernels/cube/cost.h"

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

// UB holds two of each: the bias, the scales, and strips of so many bytes an element.
int64_t StripElements(const tile::Chip& chip, int64_t columns, int64_t bytes) {
  const int64_t room = RoomForTiles(chip, tile::Memory::kUB) / 2 - 3 * columns * 4;
  return std::max(RoundDown(room / bytes, columns), columns);
}

}  // namespace

CubeOutput::CubeOutput(tile::Builder& k, const CubeSteps& steps, const Context& context,
                       Finish finish)
    : k_(k),
      steps_(steps),
      finish_(std::move(finish)),
      fixpipe_(context.chip.fixpipe),
      lanes_(context.chip.Lanes()),
      dtype_(context.output().dtype),
      through_ub_(!finish_.mixed && (!fixpipe_ || !finish_.epilogue.terms.empty())),
      moves_finish_(through_ub_ && finish_.epilogue.terms.empty() && !context.has_input(3) &&
                    finish_.negative_slope.value_or(0) == 0),
      carried_(moves_finish_
                   ? dtype_
                   : CarriedType(context.input(0).dtype, !finish_.epilogue.terms.empty())),
      strip_elements_(
          StripElements(context.chip, steps.most_columns(),
                        moves_finish_ ? 2 * ir::SizeOf(dtype_) : 3 * ir::SizeOf(ir::DType::kF32))) {
  for (size_t i = ir::ops::kFirstEpilogueInput; i < context.call.inputs.size(); ++i)
    has_one_block_ &= context.input(i).rank() <= 1 ||
                      ir::BlockElements(context.input(i).dtype) == ir::BlockElements(dtype_);
  if (context.has_input(2)) rows_.bias = k.In("bias", steps.sum_type());
  if (context.has_input(3)) rows_.scales = k.In("scale", DType::kF32);
  if (!finish_.epilogue.terms.empty())
    strip_elements_ =
        epilogue_.emplace(k, context, finish_.epilogue, steps.most_columns()).strip_elements();
  y_ = k.Out("y", dtype_);
  if (finish_.mixed)
    exchange_ = k.Declare({"sums_exchange", tile::Argument::Role::kWorkspace, carried_,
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
  if (epilogue_ && is_partner() == finish_.mixed)
    loaded.terms = epilogue_->ComputeRows(first, n, stored.value_or(n));
  return loaded;
}

int64_t CubeOutput::BlockOf(const Place& place) const {
  return place.row_major || !has_one_block_ ? 0 : ir::BlockElements(dtype_);
}

Expr CubeOutput::Pitch(const Place& place) const {
  return BlockOf(place) > 0 ? place.n : Padded(place.n, kPitch);
}

Expr CubeOutput::StripRows(const Place& place) const {
  // Whole fractals of rows keep an image's runs on L2's lines.
  const Expr most = k_.Let("most_rows", strip_elements_ / Pitch(place));
  return k_.Let("strip_rows", most - Less(tile::kFractalRows, most) * (most % tile::kFractalRows));
}

Strip CubeOutput::StripOf(const Place& place, const Span& rows) const {
  const int64_t block = BlockOf(place);
  return block > 0 ? Strip::Blocked(rows, place.n / block, block)
                   : Strip::RowMajor(rows, place.n, Pitch(place));
}

// A block's tiles take turns in two slots.
Matrix CubeOutput::Slot(const Place& place, const Turn& turn) const {
  constexpr int64_t kBlock = tile::kFractalRows;
  const Expr slot = (Block() * 2 + turn.index / Blocks() % 2) * (finish_.exchange / (Blocks() * 2));
  if (BlockOf(place) == kBlock) return {exchange_, kBlock, kBlock, place.m * kBlock, slot};
  return {exchange_, kBlock, Pitch(place), kBlock, slot};
}

View CubeOutput::NewStrip(std::string name, DType dtype, const Strip& strip) const {
  return Stage(k_, std::move(name), dtype, strip_elements_, strip.strides).view;
}

Epilogue::Terms CubeOutput::LoadStrips(const Place& place, const Rows& rows,
                                       const Strip& strip) const {
  Epilogue::Terms terms = rows.terms;
  if (!epilogue_) return terms;
  epilogue_->LoadStrips(terms, strip, [&](const View& target, const View& input, DType dtype) {
    const Matrix source = place.corner(input, ir::BlockElements(dtype)).From(strip.rows.begin, 0);
    if (place.row_major)
      return k_.Copy(target, input.Strided(source.offset, {source.row_stride, 1}), strip.extents);
    const View blocks = input.Strided(source.offset, {source.block_stride, source.row_stride, 1});
    if (strip.block > 0) return k_.Copy(target, blocks, strip.extents);
    // The result may have more channels of padding than this input.
    if (source.block < ir::BlockElements(dtype_)) k_.Fill(target, int64_t{0}, strip.extents);
    k_.Copy(target.Strided(0, {source.block, strip.strides[0], 1}), blocks,
            {Steps(place.channels, source.block), strip.rows.size, source.block});
  });
  return terms;
}

View CubeOutput::Activate(const View& sums, const Rows& rows, const Strip& strip) const {
  const auto apply = [&](ScalarOp op, const std::vector<View>& operands) {
    strip.Compute(k_, op, operands);
  };
  View result = sums;
  if (rows.scales) {
    result = NewStrip("scaled", DType::kF32, strip);
    apply(ScalarOp::kCast, {result, sums});
    apply(ScalarOp::kMul, {result, result, rows.scales->Strided(0, strip.along)});
    apply(ScalarOp::kRound, {result, result});
    apply(ScalarOp::kAdd, {result, result, Literal(finish_.zero_point)});
    // The chip makes bytes only of f16.
    apply(ScalarOp::kMax, {result, result, Literal(int64_t{INT8_MIN})});
    apply(ScalarOp::kMin, {result, result, Literal(int64_t{INT8_MAX})});
    const View halves = NewStrip("halves", DType::kF16, strip);
    apply(ScalarOp::kCast, {halves, std::exchange(result, halves)});
  } else {
    const View negative = NewStrip("negative", DType::kF32, strip);
    apply(ScalarOp::kMin, {negative, sums, Literal(0.0)});
    apply(ScalarOp::kMax, {sums, sums, Literal(0.0)});
    apply(ScalarOp::kMulAdd, {sums, negative, Literal(*finish_.negative_slope), sums});
  }
  if (dtype_ == carried_) return result;
  View converted = NewStrip("converted", dtype_, strip);
  apply(ScalarOp::kCast, {converted, result});
  return converted;
}

void CubeOutput::FinishStrip(const Place& place, const View& sums, const Rows& rows,
                             const Epilogue::Terms& terms, const Strip& strip) const {
  const View result = moves_finish_ ? sums
                      : epilogue_   ? epilogue_->Finish(terms, sums, strip)
                                    : Activate(sums, rows, strip);
  const Matrix target = place.corner(y_, ir::BlockElements(dtype_)).From(strip.rows.begin, 0);
  if (place.row_major)
    return k_.Copy(y_.Strided(target.offset, {target.row_stride, 1}), result, strip.extents);
  k_.Copy(y_.Strided(target.offset, {target.block_stride, target.row_stride, 1}),
          strip.block > 0 ? result : result.Strided(0, {target.block, strip.strides[0], 1}),
          {place.n / target.block, strip.rows.size, target.block});
}

void CubeOutput::StoreThroughUb(const Place& place, const Matrix& sums, const Rows& rows) const {
  constexpr int64_t kBlock = tile::kFractalRows;
  const Expr step = StripRows(place);
  k_.For("strip", 0, place.m, step, [&](const Expr& first) {
    const Strip strip = StripOf(place, {first, k_.Let("strip_height", Min(step, place.m - first))});
    const Epilogue::Terms terms = LoadStrips(place, rows, strip);
    const View moved = NewStrip("moved", carried_, strip);
    const auto move = [&](const View& target, const Expr& column, const Expr& columns) {
      std::vector<View> operands = {target, sums.At(first, column)};
      if (rows.bias) operands.push_back(rows.bias->Strided(column, {0, kBlock}));
      tile::Operation store{.opcode = tile::Opcode::kStore};
      if (moves_finish_) store.negative_slope = finish_.negative_slope;
      k_.Emit(store, operands, {strip.rows.size, columns});
    };
    if (strip.block == 0) {
      move(moved.Strided(0, {strip.strides[0], kBlock}), 0, place.n);
    } else if (strip.block == kBlock) {
      move(moved.Strided(0, {kBlock, strip.strides[0]}), 0, place.n);
    } else {
      k_.For("column", 0, place.n, strip.block, [&](const Expr& column) {
        move(moved.Strided(column * strip.rows.size, {strip.block, kBlock}), column, strip.block);
      });
    }
    FinishStrip(place, moved, rows, terms, strip);
  });
}

void CubeOutput::StoreByFixpipe(const Place& place, const Matrix& sums, const Rows& rows,
                                const Turn& turn) const {
  tile::Operation store{.opcode = tile::Opcode::kStore};
  std::vector<View> operands = {
      (finish_.mixed ? Slot(place, turn) : place.corner(y_, ir::BlockElements(dtype_))).At(),
      sums.At()};
  // The cube waits until the tile before last has been read.
  if (finish_.mixed)
    store.parameters = {{Parameter::kAwait, Less(1, turn.index / Blocks()) * kSlotRead},
                        {Parameter::kSignal, kSumsStored}};
  if (!finish_.mixed) store.negative_slope = finish_.negative_slope;
  if (rows.bias) operands.push_back(*rows.bias);
  if (rows.scales) operands.push_back(*rows.scales);
  if (rows.scales) store.parameters[Parameter::kZeroPoint] = finish_.zero_point;
  k_.Emit(store, operands, {place.m, place.n});
}

void CubeOutput::StoreFromExchange(const Place& place, const Rows& rows, const Turn& turn) const {
  const Expr step = StripRows(place);
  const Expr share = k_.Let("share", Steps(place.m, lanes_));
  const Expr begin = k_.Let("own_first", Expr::Block() % lanes_ * share);
  const Expr count = k_.Let("own_rows", Max(Min(share, place.m - begin), 0));
  const Matrix slot = Slot(place, turn);
  // A core with no rows still takes part in the signals.
  k_.For("strip", 0, Max(count, 1), step, [&](const Expr& done) {
    const Strip strip =
        StripOf(place, {begin + done, k_.Let("strip_height", Min(step, count - done))});
    const Expr frees = Less(count, done + step + 1) * Less(turn.index + Blocks() * 2, turn.tiles);
    const Epilogue::Terms terms = LoadStrips(place, rows, strip);
    const View sums = NewStrip("sums", carried_, strip);
    tile::Extents strides = {slot.row_stride, 1};
    if (strip.block > 0)
      strides.insert(strides.begin(), strip.block / slot.block * slot.block_stride);
    k_.Emit({.opcode = tile::Opcode::kCopy,
             .parameters = {{Parameter::kAwait, Equal(done, 0) * kSumsStored},
                            {Parameter::kSignal, frees * kSlotRead}}},
            {sums, exchange_.Strided(slot.From(strip.rows.begin, 0).offset, strides)},
            strip.extents);
    FinishStrip(place, sums, rows, terms, strip);
  });
}

void CubeOutput::Store(const Place& place, const std::optional<Matrix>& sums, const Rows& rows,
                       const Turn& turn) const {
  if (is_partner()) return StoreFromExchange(place, rows, turn);
  through_ub_ ? StoreThroughUb(place, *sums, rows) : StoreByFixpipe(place, *sums, rows, turn);
}

}  // namespace kiln::kernels
