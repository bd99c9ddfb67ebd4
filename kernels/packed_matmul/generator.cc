// A mixed kernel. In each round, each vector core of a block turns a strip of words into weights,
// and leaves them in one of its slots of the workspace, which stay in L2. The cube multiplies
// them:
//
//   DRAM --words--> vector --weights--> L2 --> cube
//
// The vector cores set the pace. With few rows they leave the weights unscaled, and some rounds
// later scale the sums that the cube gives for each group.
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/ops/packed_matmul.h"
#include "kernels/cube/cube_kernel.h"
#include "kernels/packed_matmul/tiling.h"

namespace kiln::kernels::packed_matmul {
namespace {

using ir::DType;
using ir::ScalarOp;
using tile::Expr;
using tile::Extents;
using tile::Literal;
using tile::Opcode;
using tile::Parameter;
using tile::View;

constexpr int64_t kFilled = 1;
constexpr int64_t kUsed = 2;

class Writer {
 public:
  Writer(tile::CoreKind core, const Context& context,
         const ir::ops::PackedMatMulAttributes& settings, int64_t key)
      : context_(context),
        settings_(settings),
        capacity_(CapacityOf(context, settings, key)),
        scales_sums_(key == kScalesSums),
        is_cube_(core == tile::CoreKind::kCube),
        lanes_(context.chip.Lanes()),
        dtype_(context.output().dtype),
        k_("packed_matmul", core),
        t_(DeclareFields<PackedTiling>(k_)),
        a_(k_.In("a", dtype_)),
        words_(k_.In("words", DType::kI32)),
        scales_(k_.In("scales", context.input(2).dtype)) {
    if (context.has_input(3)) zeros_ = k_.In("zeros", context.input(3).dtype);
    y_ = k_.Out("y", dtype_);
    constexpr auto kWorkspace = tile::Argument::Role::kWorkspace;
    weights_ = k_.Declare(
        {"weights_exchange", kWorkspace, dtype_, Extents{t_.slots * t_.strip * t_.tile_n}});
    if (scales_sums_)
      sums_ = k_.Declare(
          {"sums_exchange", kWorkspace, DType::kF32, Extents{t_.slots * SumsOfStrip(t_)}});
  }

  absl::StatusOr<tile::Program> Write() && {
    const int64_t cores = is_cube_ ? 1 : lanes_;
    block_ = k_.Let("own_block", Expr::Block() / cores);
    blocks_ = k_.Let("all_blocks", Expr::Blocks() / cores);
    rounds_ = k_.Let("rounds", Steps(t_.k, t_.strip * lanes_));
    const Expr tiles = k_.Let("own_tiles", Steps(CountTiles(Grid()) - block_, blocks_));
    passes_ = k_.Let("passes", tiles * rounds_);
    if (is_cube_) {
      k_.For("own", 0, tiles, 1, [&](const Expr& own) { Multiply(own * rounds_); });
    } else if (scales_sums_) {
      const Staged total = Stage(k_, "total", DType::kF32, capacity_.sums, {t_.share, 1});
      k_.For("pass", 0, passes_ + kSlots, 1,
             [&](const Expr& pass) { Unpack(pass, [&] { AddSums(pass - kSlots, total); }); });
    } else {
      k_.For("pass", 0, passes_, 1, [&](const Expr& pass) { Unpack(pass, [] {}); });
    }
    return std::move(k_).Finish();
  }

 private:
  std::vector<GridAxis> Grid() const {
    return {{"row", t_.m, t_.tile_m}, {"column", t_.n, t_.tile_n}};
  }

  // Its rows and its columns.
  std::vector<Span> TileOf(const Expr& pass) {
    return Locate(k_, k_.Let("index", block_ + Max(Min(pass, passes_ - 1), 0) / rounds_ * blocks_),
                  Grid());
  }

  // The passes before the first and after the last do nothing. They stand in no conditional, so
  // that the tiles of the others keep places of their own, and load ahead.
  Expr Exists(const Expr& pass) const { return Less(-1, pass) * Less(pass, passes_); }

  Span StripOf(const Expr& pass, const Expr& lane) {
    const Expr first = k_.Let("first", (Max(pass, 0) % rounds_ * lanes_ + lane) * t_.strip);
    return {first, k_.Let("depth", Exists(pass) * Max(Min(t_.strip, t_.k - first), 0))};
  }

  Expr Slot(const Expr& pass, const Expr& lane) const {
    return (block_ * kSlots + pass % kSlots) * lanes_ + lane;
  }

  void Multiply(const Expr& first_pass) {
    const CubeSteps cube(k_, dtype_, CubeCapacityOf(dtype_, context_.chip),
                         scales_sums_ ? kHalfAccumulator : kWholeAccumulator);
    const int64_t block = cube.block();
    const std::vector<Span> at = TileOf(first_pass);
    const Expr& m = at[0].size;
    const Expr& n = at[1].size;
    const std::optional<Matrix> total =
        scales_sums_ ? std::nullopt : std::optional(cube.NewSums(m));
    k_.For("turn", 0, rounds_ * lanes_, 1, [&](const Expr& turn) {
      const Expr lane = k_.Let("lane", turn % lanes_);
      const Expr pass = k_.Let("pass", first_pass + turn / lanes_);
      const Span strip = StripOf(pass, lane);
      const Matrix a = cube.LoadChunk("a_chunk", {a_, block, t_.k, block}, at[0], strip);
      tile::Operation load{.opcode = Opcode::kLoad,
                           .parameters = {{Parameter::kAwait, Equal(lane, 0) * kFilled}}};
      if (total)
        load.parameters[Parameter::kSignal] =
            Equal(lane, lanes_ - 1) * Less(pass + kSlots, passes_) * kUsed;
      const Matrix b = cube.LoadChunk(
          "b_chunk", {weights_, block, t_.tile_n, block, Slot(pass, lane) * t_.strip * t_.tile_n},
          {0, strip.size}, {0, n}, false, load);
      if (total)
        return k_.If(strip.size, [&] {
          cube.Multiply(*total, m, n, {strip.size, turn, b}, t_.slice, a, false);
        });
      k_.For("run_first", 0, strip.size, t_.run, [&](const Expr& first) {
        const Expr depth = k_.Let("run_depth", Min(t_.run, strip.size - first));
        const Matrix sums = cube.NewSums(m);
        cube.Multiply(sums, m, n, {depth, 0, b.From(first, 0)}, t_.slice, a.From(0, first), false);
        const Expr is_last =
            Less(strip.size, first + t_.run + 1) *
            Min(Equal(lane, lanes_ - 1) + Equal(strip.begin + strip.size, t_.k), 1);
        k_.Emit({.opcode = Opcode::kStore, .parameters = {{Parameter::kSignal, is_last * kUsed}}},
                {sums_.Strided(
                     Slot(pass, lane) * SumsOfStrip(t_) + first / t_.run * t_.tile_m * t_.tile_n,
                     {t_.tile_n, block}),
                 sums.At()},
                {m, n});
      });
    });
    if (total)
      k_.Emit({Opcode::kStore},
              {y_.Strided(at[0].begin * t_.n + at[1].begin, {t_.n, block}), total->At()}, {m, n});
  }

  Staged NewTile(const char* name, DType dtype) {
    return Stage(k_, name, dtype, capacity_.words, {t_.tile_n, 1});
  }

  // A table's rows for some runs of weights from row `first` on, in f32.
  View LoadTable(const View& table, DType dtype, const Expr& first, const Expr& runs,
                 const Span& columns) {
    const Staged loaded = Stage(k_, "table", dtype, capacity_.table, {t_.tile_n, 1});
    const Expr row = settings_.group == 0 ? 0 : first / settings_.group;
    k_.Copy(loaded.view, table.Strided(row * t_.n + columns.begin, {t_.n, 1}),
            {runs, columns.size});
    return Converted(k_, loaded, DType::kF32, {runs, columns.size}).view;
  }

  // The table's number for each word of the strip, so that one instruction applies them all.
  View Spread(const View& table, DType dtype, const Span& strip, const Span& columns) {
    const Expr runs = k_.Let("runs", Steps(strip.size, t_.run));
    const Expr each = t_.run / settings_.per_word();
    const View rows = LoadTable(table, dtype, strip.begin, runs, columns);
    View spread = NewTile("spread", DType::kF32).view;
    k_.Copy(spread.Strided(0, {each * t_.tile_n, t_.tile_n, 1}), rows.Strided(0, {t_.tile_n, 0, 1}),
            {runs, each, columns.size});
    return spread;
  }

  // `meanwhile` comes after the words have been asked for.
  void Unpack(const Expr& pass, absl::FunctionRef<void()> meanwhile) {
    const int64_t per_word = settings_.per_word();
    const Expr lane = Expr::Block() % lanes_;
    const Span columns = TileOf(pass)[1];
    const Span strip = StripOf(pass, lane);
    const Extents all = {k_.Let("word_rows", Steps(strip.size, per_word)), columns.size};
    const View words = NewTile("packed", DType::kI32).view;
    k_.Copy(words, words_.Strided(strip.begin / per_word * t_.n + columns.begin, {t_.n, 1}), all);
    std::optional<View> scales;
    std::optional<View> zeros;
    if (!scales_sums_) scales = Spread(scales_, context_.input(2).dtype, strip, columns);
    if (zeros_) zeros = Spread(*zeros_, context_.input(3).dtype, strip, columns);
    meanwhile();
    const Expr slot = k_.Let("weights_at", Slot(pass, lane) * t_.strip * t_.tile_n);
    k_.For("field", 0, Exists(pass) * per_word, 1, [&](const Expr& field) {
      const Staged codes = NewTile("codes", DType::kI32);
      const Expr above = k_.Let("above", 32 - (field + 1) * settings_.bits);
      const View below = Literal(32 - settings_.bits);
      k_.If(above, [&] {
        k_.Compute(ScalarOp::kShiftLeft, {codes.view, words, tile::Immediate(above)}, all);
        k_.Compute(ScalarOp::kShiftRight, {codes.view, codes.view, below}, all);
      });
      k_.If(Equal(above, 0), [&] {
        k_.Compute(ScalarOp::kShiftRight, {codes.view, words, below}, all);
      });
      const Staged weights = Converted(k_, codes, DType::kF32, all);
      if (zeros) k_.Compute(ScalarOp::kSub, {weights.view, weights.view, *zeros}, all);
      if (scales) k_.Compute(ScalarOp::kMul, {weights.view, weights.view, *scales}, all);
      tile::Operation send{
          .opcode = Opcode::kCopy,
          .parameters = {{Parameter::kSignal, Equal(field, per_word - 1) * kFilled}}};
      if (scales)
        send.parameters[Parameter::kAwait] = Equal(field, 0) * Less(kSlots - 1, pass) * kUsed;
      k_.Emit(send,
              {weights_.Strided(slot + field * t_.tile_n, {per_word * t_.tile_n, 1}),
               Converted(k_, weights, dtype_, all).view},
              all);
    });
  }

  // Scales and adds up the sums of a pass. Each vector core takes some of the columns.
  void AddSums(const Expr& pass, const Staged& total) {
    const std::vector<Span> at = TileOf(pass);
    const Expr& share = t_.share;
    const Expr skip = k_.Let("skip", Expr::Block() % lanes_ * share);
    const Span columns = {at[1].begin + skip,
                          k_.Let("own_columns", Max(Min(share, at[1].size - skip), 0))};
    const Extents all = {at[0].size, columns.size};
    const Expr round = k_.Let("round", Max(pass, 0) % rounds_);
    k_.Fill(total.view, 0.0, {at[0].size * Equal(round, 0), columns.size});
    for (int64_t lane = 0; lane < lanes_; ++lane) {
      const Span strip = StripOf(pass, lane);
      const Extents each = {k_.Let("runs", Steps(strip.size, t_.run)), at[0].size, columns.size};
      const View scales =
          LoadTable(scales_, context_.input(2).dtype, strip.begin, each[0], columns);
      const Extents strides = {t_.tile_m * share, share, 1};
      const View sums = Stage(k_, "sums", DType::kF32, capacity_.sums, strides).view;
      k_.Emit({.opcode = Opcode::kCopy,
               .parameters = {{Parameter::kAwait, lane == 0 ? Exists(pass) * kUsed : 0}}},
              {sums, sums_.Strided(Slot(Max(pass, 0), lane) * SumsOfStrip(t_) + skip,
                                   {t_.tile_m * t_.tile_n, t_.tile_n, 1})},
              each);
      k_.Compute(ScalarOp::kMul, {sums, sums, scales.Strided(0, {t_.tile_n, 0, 1})}, each);
      k_.For("run", 0, each[0], 1, [&](const Expr& run) {
        k_.Compute(ScalarOp::kAdd,
                   {total.view, total.view, sums.Strided(run * strides[0], {share, 1})}, all);
      });
    }
    const Extents done = {
        k_.Let("done_rows", at[0].size * Exists(pass) * Equal(round, rounds_ - 1)), columns.size};
    k_.Copy(y_.Strided(at[0].begin * t_.n + columns.begin, {t_.n, 1}),
            Converted(k_, total, dtype_, done).view, done);
  }

  const Context& context_;
  const ir::ops::PackedMatMulAttributes& settings_;
  PackedCapacity capacity_;
  bool scales_sums_;
  bool is_cube_;
  int64_t lanes_;
  DType dtype_;
  tile::Builder k_;
  PackedTiling<Expr> t_;
  View a_, words_, scales_;
  std::optional<View> zeros_;
  View y_, weights_, sums_;
  Expr block_, blocks_;
  Expr rounds_;  // For one tile.
  Expr passes_;  // The rounds of all this block's tiles.
};

}  // namespace

absl::StatusOr<tile::Program> Generate(const ir::OpSchema& /*op*/, const Context& context,
                                       int64_t key) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::PackedMatMulAttributes>(context.call.attributes));
  if (!context.chip.split_cores)
    return Unsupported("packed weights need the split cores that ", context.chip.name, " lacks");
  return WithAnyPartner(
      true, [&](tile::CoreKind core) { return Writer(core, context, settings, key).Write(); });
}

}  // namespace kiln::kernels::packed_matmul
