// Attention as a mixed kernel with an online softmax. For one tile of queries and step j:
//
//   cube      S(j) = q x k(j)'    O(j-1) = P(j-1) x v(j-1)
//                  |                 ^           |
//   workspace      v                 |           v           two slots for each of S, P and O
//   vector    P(j) = exp(S(j) - peak)            sum = (sum + O(j-1)) * exp(old peak - peak)
//
// The cube runs one step ahead, so both sides work at once. A slot is written again only after a
// signal that its reader sends later than it reads the slot, so no signal has to say that it is
// free.
#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "ir/ops/fused_ops.h"
#include "kernels/attention/tiling.h"
#include "kernels/cube/steps.h"

namespace kiln::kernels::attention {
namespace {

namespace ops = ir::ops;
using ir::DType;
using ir::ScalarOp;
using tile::Builder;
using tile::Expr;
using tile::Extents;
using tile::Literal;
using tile::Opcode;
using tile::Parameter;
using tile::View;

enum Channel : uint8_t { kScores = 1, kWeights, kProducts };

constexpr double kHidden = -std::numeric_limits<double>::infinity();

tile::Operation Exchange(Opcode opcode, Parameter role, Channel channel) {
  return {.opcode = opcode, .parameters = {{role, int64_t{channel}}}};
}

// What the two programs share: their fields and arguments, and their walk over tiles and steps.
class Frame {
 public:
  // A tile of queries.
  struct Item {
    Expr batch, head;
    Span queries;
    Expr offset;  // The offset of the causal limit.
    Expr seen;    // The number of keys that any of these queries sees.
    Expr steps;
    Expr index = 0;      // Among all parts of all tiles.
    Expr first_key = 0;  // Of its part.
  };

  Frame(tile::CoreKind core, const Context& context, bool split)
      : k("attention", core),
        t(DeclareFields<AttentionTiling>(k)),
        dtype(context.output().dtype),
        split(split),
        cores_(core == tile::CoreKind::kCube ? 1 : context.chip.Lanes()) {
    constexpr std::array kNames = {"q", "k", "v", "mask", "lengths", "offsets", "shown"};
    for (size_t i = 0; i < kNames.size(); ++i) {
      if (context.has_input(i)) inputs.emplace(i, k.In(kNames[i], context.input(i).dtype));
    }
    y = k.Out("y", dtype);
    const Expr size = t.exchanges * t.tile_m * t.pitch;
    sums = k.Declare(
        {"sums_exchange", tile::Argument::Role::kWorkspace, DType::kF32, Extents{size * 2}});
    weights =
        k.Declare({"weights_exchange", tile::Argument::Role::kWorkspace, dtype, Extents{size}});
    if (split)
      partials = k.Declare({"partials", tile::Argument::Role::kWorkspace, DType::kF32,
                            Extents{CountTiles(Grid()) * t.parts * PartElements(t)}});
  }

  std::vector<GridAxis> Grid() const {
    return {{"query", t.queries, t.tile_m}, {"item", t.batch}, {"head", t.heads}};
  }

  Item ItemAt(const Expr& tile) {
    const std::vector<Span> at = Locate(k, tile, Grid());
    Item item{at[1].begin, at[2].begin, at[0], t.keys, t.keys};
    if (inputs.contains(ops::kAttentionLengths))
      item.seen = Min(
          item.seen,
          k.Read("length", inputs.at(ops::kAttentionLengths).At({item.batch * t.length_stride})));
    if (inputs.contains(ops::kAttentionOffsets)) {
      item.offset = k.Let(
          "offset",
          Max(Min(k.Read("given",
                         inputs.at(ops::kAttentionOffsets).At({item.batch * t.offset_stride})),
                  t.keys),
              0 - t.queries));
      item.seen = Min(
          item.seen, (item.queries.begin + item.queries.size - 1) * t.query_step + 1 + item.offset);
    }
    item.seen = k.Let("seen", Max(item.seen, 0));
    return item;
  }

  void ForEachItem(absl::FunctionRef<void(const Item&)> body) {
    const Expr parts = split ? t.parts : 1;
    k.For("index", Expr::Block() / cores_, CountTiles(Grid()) * parts, Expr::Blocks() / cores_,
          [&](const Expr& index) {
            Item item = ItemAt(index / parts);
            item.steps = k.Let("steps", Steps(item.seen, t.tile_n));
            if (split) {
              const Expr each = k.Let("each", Steps(item.steps, t.parts));
              const Expr done = k.Let("done", index % t.parts * each);
              item.index = index;
              item.first_key = k.Let("first_key", done * t.tile_n);
              item.steps = k.Let("own_steps", Max(Min(each, item.steps - done), 0));
            }
            body(item);
          });
    if (split) k.Add(tile::SyncAll{});
  }

  // None for a step before the first or after the last.
  Span KeysOf(const Item& item, const Expr& step) {
    const Expr key = k.Let("key", item.first_key + Max(step, 0) * t.tile_n);
    return {key, k.Let("key_count",
                       Less(-1, step) * Less(step, item.steps) * Min(t.tile_n, item.seen - key))};
  }

  static Expr HeadOffset(const Item& item, const HeadStrides<Expr>& strides) {
    return item.batch * strides.batch + item.head / strides.group * strides.head;
  }

  // 0 if k has a single key, whose one column of scores then stands for all, and otherwise 1.
  Expr KeyStep() const { return Min(t.k.row, 1); }

  // Where a step's tile starts in its workspace.
  Expr Slot(Channel channel, const Expr& step) const {
    return (Expr::Block() / cores_ * 2 + step % 2 + (channel == kProducts ? t.exchanges : 0)) *
           t.tile_m * t.pitch;
  }

  Builder k;
  const AttentionTiling<Expr> t;
  const DType dtype;
  const bool split;
  std::map<size_t, View> inputs;
  View y, sums, weights, partials;

 private:
  int64_t cores_;  // The vector cores of one block.
};

absl::StatusOr<tile::Program> CubeProgram(const Context& context,
                                          const ops::AttentionAttributes& settings, bool split) {
  Frame f(tile::CoreKind::kCube, context, split);
  const auto& t = f.t;
  const CubeSteps cube(f.k, f.dtype, AttentionCubeCapacity(f.dtype, context.chip),
                       kHalfAccumulator);
  const int64_t block = cube.block();
  const bool keys_are_rows = settings.axes[1][3] == 3;
  f.ForEachItem([&](const Frame::Item& item) {
    const auto head = [&](size_t input, const HeadStrides<Expr>& strides, const Expr& row_stride) {
      return Matrix{f.inputs.at(input), block, row_stride, block, Frame::HeadOffset(item, strides)};
    };
    const Expr& m = item.queries.size;
    const Span depth = {0, t.depth};
    const Matrix q = cube.LoadChunk("q_chunk", head(0, t.q, t.q.row), item.queries, depth);
    const auto send = [&](Channel channel, const Expr& step, const Matrix& sums, const Expr& n) {
      f.k.Emit(Exchange(Opcode::kStore, Parameter::kSignal, channel),
               {f.sums.Strided(f.Slot(channel, step), {t.pitch, block}), sums.At()}, {m, n});
    };
    f.k.For("step", 0, item.steps + 1, 1, [&](const Expr& step) {
      // Outside the conditionals these two keep places of their own, and so load ahead.
      const Span ahead = f.KeysOf(item, step);
      const Span behind = f.KeysOf(item, step - 1);
      const Span scored = {ahead.begin * f.KeyStep(),
                           f.k.Let("scored", Max(ahead.size * f.KeyStep(), Min(ahead.size, 1)))};
      const Matrix k = cube.LoadChunk("k_chunk", head(1, t.k, keys_are_rows ? t.k.row : t.k.column),
                                      depth, scored, keys_are_rows);
      const Matrix v = cube.LoadChunk("v_chunk", head(2, t.v, t.v.row), behind, {0, t.width});
      f.k.If(ahead.size, [&] {
        const Matrix sums = cube.NewSums(m);
        cube.Multiply(sums, m, scored.size, {t.depth, 0, k, keys_are_rows}, t.slice, q, false);
        send(kScores, step, sums, scored.size);
      });
      f.k.If(behind.size, [&] {
        const Matrix p = cube.LoadChunk(
            "p_chunk", {f.weights, block, t.pitch, block, f.Slot(kWeights, step - 1)}, {0, m},
            {0, behind.size}, false, Exchange(Opcode::kLoad, Parameter::kAwait, kWeights));
        const Matrix sums = cube.NewSums(m);
        cube.Multiply(sums, m, t.width, {behind.size, 0, v}, t.slice, p, false);
        send(kProducts, step - 1, sums, t.width);
      });
    });
  });
  return std::move(f.k).Finish();
}

// One vector core's share of a tile of queries.
class OnlineSoftmax {
 public:
  // It takes `share` rows of the tile, after those of `index` others.
  OnlineSoftmax(Frame& f, const Context& context, const ops::AttentionAttributes& settings,
                const Frame::Item& item, const Expr& share, const Expr& index)
      : f_(f),
        k_(f.k),
        context_(context),
        settings_(settings),
        item_(item),
        first_(k_.Let("first", index * share)),
        rows_(k_.Let("rows", Max(Min(share, item.queries.size - first_), 0))),
        sum_(NewTile("sum", DType::kF32)),
        peak_(NewPerRow("peak")),
        total_(NewPerRow("total")) {
    k_.Fill(sum_.view, 0.0, {rows_, f_.t.width});
    k_.Fill(peak_, double{std::numeric_limits<float>::lowest()}, {rows_});
    k_.Fill(total_, 0.0, {rows_});
  }

  // `numbers` are 0, 1, 2 and so on, for the causal rule.
  void Run(const std::optional<View>& numbers) {
    const Extents all = {rows_, f_.t.width};
    numbers_ = numbers;
    k_.For("step", 0, item_.steps + 1, 1, [&](const Expr& step) {
      const View decay = NewPerRow("decay");
      k_.If(Less(step, item_.steps),
            [&] { Weigh(step, f_.KeysOf(item_, step), peak_, total_, decay); });
      k_.If(step, [&] {
        k_.Compute(ScalarOp::kAdd,
                   {sum_.view, sum_.view, Receive(kProducts, step - 1, f_.t.width).view}, all);
        k_.If(Less(step, item_.steps), [&] {
          k_.Compute(ScalarOp::kMul, {sum_.view, sum_.view, Across(decay)}, all);
        });
      });
    });
    if (!f_.split) return Finish(sum_, total_);
    const std::array<View, 3> targets = InPartial(item_.index);
    k_.Copy(targets[0], sum_.view, all);
    k_.Copy(targets[1], peak_, {rows_});
    k_.Copy(targets[2], total_, {rows_});
  }

  void MergeParts(const Expr& tile) {
    k_.For("part", tile * f_.t.parts, (tile + 1) * f_.t.parts, 1,
           [&](const Expr& part) { Merge(part, sum_.view, peak_, total_); });
    Finish(sum_, total_);
  }

 private:
  // This core's rows of the sums, the peaks and the totals.
  std::array<View, 3> InPartial(const Expr& part) const {
    const auto& t = f_.t;
    const Expr start = part * PartElements(t);
    const Expr peaks = start + t.tile_m * t.pitch + first_;
    return {f_.partials.Strided(start + first_ * t.pitch, {t.pitch, 1}),
            f_.partials.Strided(peaks, {1}), f_.partials.Strided(peaks + t.tile_m, {1})};
  }

  void Merge(const Expr& other, const View& sum, const View& peak, const View& total) {
    const Extents all = {rows_, f_.t.width};
    const Extents each = {rows_};
    const std::array<View, 3> sources = InPartial(other);
    const View its_sum = NewTile("other_sum", DType::kF32).view;
    const View its_peak = NewPerRow("other_peak");
    const View its_total = NewPerRow("other_total");
    k_.Copy(its_sum, sources[0], all);
    k_.Copy(its_peak, sources[1], each);
    k_.Copy(its_total, sources[2], each);
    const View highest = NewPerRow("highest");
    k_.Compute(ScalarOp::kMax, {highest, peak, its_peak}, each);
    for (const auto& [own_sum, own_peak, own_total] :
         {std::array{sum, peak, total}, std::array{its_sum, its_peak, its_total}}) {
      const View decay = NewPerRow("decay");
      k_.Compute(ScalarOp::kSub, {decay, own_peak, highest}, each);
      k_.Compute(ScalarOp::kExp, {decay, decay}, each);
      if (const std::optional<View> sound = SoundRows(highest))
        k_.Compute(ScalarOp::kSelect, {decay, *sound, decay, Literal(0.0)}, each);
      k_.Compute(ScalarOp::kMul, {own_sum, own_sum, Across(decay)}, all);
      k_.Compute(ScalarOp::kMul, {own_total, own_total, decay}, each);
    }
    k_.Compute(ScalarOp::kAdd, {sum, sum, its_sum}, all);
    k_.Compute(ScalarOp::kAdd, {total, total, its_total}, each);
    k_.Copy(peak, highest, each);
  }

  // Once a row has a score of NaN or +inf, its maximum keeps that value. If such rows are zeroed,
  // this gives the others.
  std::optional<View> SoundRows(const View& peak) {
    if (settings_.zeroed_rows != ops::ZeroedRows::kAll) return std::nullopt;
    View sound = Stage(k_, "sound", DType::kBool, kAttentionSide, {1}).view;
    k_.Compute(ScalarOp::kLess, {sound, peak, Literal(-kHidden)}, {rows_});
    return sound;
  }

  void Finish(const Staged& sum, const View& total) {
    const Expr& width = f_.t.width;
    // The total is 0 where no key is seen, and otherwise at least 1.
    const auto avoid_nan = [&] {
      k_.Compute(ScalarOp::kMax, {total, total, Literal(1.0)}, {rows_});
    };
    if (settings_.zeroed_rows == ops::ZeroedRows::kNone) {
      k_.If(Equal(item_.seen, 0), avoid_nan);  // A sum of no terms is 0.
    } else {
      avoid_nan();
    }
    k_.Compute(ScalarOp::kDiv, {sum.view, sum.view, Across(total)}, {rows_, width});
    const auto& y = f_.t.y;
    k_.Copy(f_.y.Strided(Frame::HeadOffset(item_, y) + FirstQuery() * y.row, {y.row, 1}),
            Converted(k_, sum, f_.dtype, {rows_, width}).view, {rows_, width});
  }

  Expr FirstQuery() const { return item_.queries.begin + first_; }

  Staged NewTile(std::string name, DType dtype, const Expr& has_rows = 1) {
    return Stage(k_, std::move(name), dtype, AttentionVectorCapacity(context_, f_.split),
                 {f_.t.pitch * has_rows, 1});
  }
  View NewPerRow(std::string name) {
    return Stage(k_, std::move(name), DType::kF32, kAttentionSide, {1}).view;
  }
  static View Across(const View& per_row) { return per_row.Strided(0, {1, 0}); }

  View InSlot(const View& workspace, Channel channel, const Expr& step) const {
    return workspace.Strided(f_.Slot(channel, step) + first_ * f_.t.pitch,
                             {f_.t.pitch, channel == kScores ? f_.KeyStep() : 1});
  }

  Staged Receive(Channel channel, const Expr& step, const Expr& columns) {
    Staged tile = NewTile("received", DType::kF32);
    k_.Emit(Exchange(Opcode::kCopy, Parameter::kAwait, channel),
            {tile.view, InSlot(f_.sums, channel, step)}, {rows_, columns});
    return tile;
  }

  Staged LoadMask(size_t input, const HeadStrides<Expr>& strides, const Span& keys) {
    Staged mask = NewTile("mask_tile", context_.input(input).dtype, Min(strides.row, 1));
    k_.Copy(
        mask.view,
        f_.inputs.at(input).Strided(Frame::HeadOffset(item_, strides) + FirstQuery() * strides.row +
                                        keys.begin * strides.column,
                                    {strides.row, strides.column}),
        {rows_, keys.size});
    return mask;
  }

  void Mask(const View& s, const Span& keys) {
    const Extents all = {rows_, keys.size};
    if (context_.has_input(ops::kAttentionShown)) {
      const Staged shown = LoadMask(ops::kAttentionShown, f_.t.shown, keys);
      k_.Compute(ScalarOp::kSelect, {s, shown.view, s, Literal(settings_.fill)}, all);
    }
    if (context_.has_input(ops::kAttentionMask)) {
      const Staged mask = LoadMask(ops::kAttentionMask, f_.t.mask, keys);
      if (mask.dtype == DType::kBool) {
        k_.Compute(ScalarOp::kSelect, {s, mask.view, s, Literal(kHidden)}, all);
      } else {
        k_.Compute(ScalarOp::kAdd, {s, s, Converted(k_, mask, DType::kF32, all).view}, all);
      }
    }
    if (!numbers_) return;
    const View& numbers = *numbers_;
    const Expr reach = k_.Let(
        "reach", FirstQuery() * f_.t.query_step + item_.offset - keys.begin);  // Of the first row.
    k_.If(Less(reach, keys.size - 1), [&] {
      const View last = NewPerRow("last");
      const View visible = NewTile("visible", DType::kBool).view;
      k_.Compute(ScalarOp::kAdd, {last, numbers, Immediate(reach)}, {rows_});
      k_.Compute(ScalarOp::kLessEqual, {visible, numbers.Strided(0, {0, 1}), Across(last)}, all);
      k_.Compute(ScalarOp::kSelect, {s, visible, s, Literal(kHidden)}, all);
    });
  }

  void Weigh(const Expr& step, const Span& keys, const View& peak, const View& total,
             const View& decay) {
    const Extents all = {rows_, keys.size};
    const Extents each = {rows_};
    const Staged scores = Receive(kScores, step, keys.size);
    const View& s = scores.view;
    const bool capped = settings_.softcap > 0;
    k_.Compute(ScalarOp::kMul,
               {s, s, Literal(capped ? settings_.scale / settings_.softcap : settings_.scale)},
               all);
    if (capped) {
      k_.Compute(ScalarOp::kTanh, {s, s}, all);
      k_.Compute(ScalarOp::kMul, {s, s, Literal(settings_.softcap)}, all);
    }
    Mask(s, keys);
    k_.Copy(decay, peak, each);
    k_.Reduce(ScalarOp::kMax, Across(peak), s, all, 1);
    k_.Compute(ScalarOp::kSub, {s, s, Across(peak)}, all);
    k_.Compute(ScalarOp::kExp, {s, s}, all);
    const std::optional<View> sound = SoundRows(peak);
    if (sound) k_.Compute(ScalarOp::kSelect, {s, Across(*sound), s, Literal(0.0)}, all);
    k_.Emit(Exchange(Opcode::kCopy, Parameter::kSignal, kWeights),
            {InSlot(f_.weights, kWeights, step), Converted(k_, scores, f_.dtype, all).view}, all);
    k_.Compute(ScalarOp::kSub, {decay, decay, peak}, each);
    k_.Compute(ScalarOp::kExp, {decay, decay}, each);
    if (sound) k_.Compute(ScalarOp::kSelect, {decay, *sound, decay, Literal(0.0)}, each);
    const View part = NewPerRow("part");
    k_.Reduce(ScalarOp::kAdd, Across(part), s, all);
    k_.Compute(ScalarOp::kMulAdd, {total, total, decay, part}, each);
  }

  Frame& f_;
  Builder& k_;
  const Context& context_;
  const ops::AttentionAttributes& settings_;
  const Frame::Item& item_;
  std::optional<View> numbers_;
  Expr first_;  // Within the tile.
  Expr rows_;
  Staged sum_;
  View peak_, total_;
};

// An instruction must start on a 32-byte boundary, so the first 32 bytes are written by fills that
// get shorter each time.
View CountUp(Builder& k) {
  constexpr int64_t kBlock = tile::kOnChipAlignment / sizeof(float);
  View numbers = Stage(k, "numbers", DType::kF32, kAttentionSide, {1}).view;
  for (int64_t count = kBlock; count > 0; --count) k.Fill(numbers, count - 1, {count});
  for (int64_t done = kBlock; done < kAttentionSide; done *= 2)
    k.Compute(ScalarOp::kAdd, {numbers.Strided(done, {1}), numbers, Literal(done)}, {done});
  return numbers;
}

}  // namespace

absl::StatusOr<tile::Program> Generate(const ir::OpSchema& /*op*/, const Context& context,
                                       int64_t key) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ops::AttentionAttributes>(context.call.attributes));
  Frame f(tile::CoreKind::kVector, context, key == kSplitKeys);
  const std::optional<View> numbers =
      context.has_input(ops::kAttentionOffsets) ? std::optional(CountUp(f.k)) : std::nullopt;
  const int64_t lanes = context.chip.Lanes();
  f.ForEachItem([&](const Frame::Item& item) {
    OnlineSoftmax(f, context, settings, item, f.k.Let("share", Steps(item.queries.size, lanes)),
                  Expr::Block() % lanes)
        .Run(numbers);
  });
  if (f.split) {
    const Expr shares = f.k.Let("shares", Steps(f.t.tile_m, f.t.merged_rows));
    f.k.For("merged", Expr::Block(), CountTiles(f.Grid()) * shares, Expr::Blocks(),
            [&](const Expr& index) {
              const Frame::Item item = f.ItemAt(index / shares);
              OnlineSoftmax(f, context, settings, item, f.t.merged_rows, index % shares)
                  .MergeParts(index / shares);
            });
  }
  KILN_ASSIGN_OR_RETURN(tile::Program vector, std::move(f.k).Finish());
  KILN_ASSIGN_OR_RETURN(tile::Program cube, CubeProgram(context, settings, f.split));
  cube.partner = std::make_shared<const tile::Program>(std::move(vector));
  return cube;
}

}  // namespace kiln::kernels::attention
