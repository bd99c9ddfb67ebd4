// A bitonic sort of each line, with the best element first. At each level, runs of one size are
// merged in steps. In a step, every element meets the one at a distance that is a power of two, and
// keeps the better or the worse of them:
//
//   level 2, distance 2     0 1 2 3 | 4 5 6 7      0 meets 2, 1 meets 3, and so on. The first run
//                           best first | last      is sorted one way, and the second the other.
//
// Each element is a key and a position, which breaks ties. Steps within a chunk take place in UB.
// For the longer ones the chunks go through a workspace, and all cores meet between the steps.
#include <cstdint>
#include <limits>
#include <utility>

#include "base/status.h"
#include "ir/ops/search_ops.h"
#include "kernels/parts/kernel_parts.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/top_k/tiling.h"

namespace kiln::kernels::top_k {
namespace {

using ir::DType;
using ir::ScalarOp;
using tile::Builder;
using tile::Expr;
using tile::Literal;
using tile::View;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Elements {
  View keys, ties;
};

class Sorter {
 public:
  Sorter(const Context& context, bool largest, int64_t key)
      : k_("top_k", tile::CoreKind::kVector),
        t_(DeclareFields<SortTiling>(k_)),
        largest_(largest),
        whole_(key == kWholeLines),
        dtype_(context.input(0).dtype),
        key_type_(KeyType(dtype_)),
        tie_type_(key == kHugeLines && key_type_ == DType::kF32 ? DType::kI32 : key_type_),
        truth_type_(tie_type_ == key_type_ ? key_type_ : DType::kBool),
        tie_offset_(tie_type_ == DType::kF32 ? kMostFloatPositions : kMostPositions),
        capacity_(Capacity(dtype_, context.chip)),
        x_(k_.In("x", dtype_)),
        y_(k_.Out("y", DType::kI64)) {
    if (whole_) return;
    const tile::Extents twice = {2 * t_.lines * t_.padded};
    shared_ = {k_.Declare({"shared_keys", tile::Argument::Role::kWorkspace, key_type_, twice}),
               k_.Declare({"shared_ties", tile::Argument::Role::kWorkspace, tie_type_, twice})};
  }

  absl::StatusOr<tile::Program> Write() && {
    numbers_ = CountUp(k_, capacity_, t_.chunk);
    const Expr local_levels = k_.Let("local_levels", Min(t_.levels, t_.chunk_levels));
    ForEachChunk([&](const Expr& first) {
      const View positions = Positions(first);
      const Elements own = Load(first, positions);
      k_.For("level", 1, local_levels + 1, 1,
             [&](const Expr& level) { MergeInChunk(own, positions, level, level); });
      whole_ ? Store(first, own.ties) : Share(own, first);
    });
    if (!whole_) MergeAcrossChunks();
    return std::move(k_).Finish();
  }

 private:
  static Expr Power(const Expr& exponent) {
    return Expr::Tiling(exponent + std::ssize(Pack(SortTiling<int64_t>{})));
  }

  View NewTile(const char* name, DType dtype) {
    return Stage(k_, name, dtype, capacity_, {1}).view;
  }

  View Apply(ScalarOp op, DType dtype, std::vector<View> operands) {
    operands.insert(operands.begin(), NewTile("step", dtype));
    k_.Compute(op, operands, {t_.chunk});
    return operands[0];
  }

  View FromI32(const View& numbers, DType dtype) {
    return dtype == DType::kI32 ? numbers : Apply(ScalarOp::kCast, dtype, {numbers});
  }

  // `first` counts the padded elements of all lines.
  void ForEachChunk(absl::FunctionRef<void(const Expr& first)> body) {
    k_.For("first", Expr::Block() * t_.chunk, t_.lines * t_.padded, Expr::Blocks() * t_.chunk,
           body);
  }

  // Of each element of a chunk, within its line.
  View Positions(const Expr& first) {
    return whole_
               ? Apply(ScalarOp::kBitAnd, DType::kI32, {numbers_, tile::Immediate(t_.padded - 1)})
               : Apply(ScalarOp::kAdd, DType::kI32, {numbers_, tile::Immediate(first % t_.padded)});
  }

  // The lines of a chunk, and how many of the first `length` elements of each it holds.
  tile::Extents ExtentsOf(const Expr& first, const Expr& length) {
    if (whole_)
      return {k_.Let("rows", Min(t_.chunk / t_.padded, t_.lines - first / t_.padded)), length};
    return {1, k_.Let("held", Max(Min(t_.chunk, length - first % t_.padded), 0))};
  }
  View AsRows(const View& chunk) const { return chunk.Strided(0, {t_.padded, 1}); }
  View InGlobal(const View& tensor, const Expr& first, const Expr& length) const {
    return tensor.Strided(first / t_.padded * length + first % t_.padded, {length, 1});
  }

  // The best element gets the largest key. NaN counts as larger than any number: it becomes an
  // infinity, and its position moves before or behind all others. Padding comes last.
  Elements Load(const Expr& first, const View& positions) {
    const bool reals = ir::IsFloat(key_type_);
    const tile::Extents extents = ExtentsOf(first, t_.length);
    Staged given = Stage(k_, "given", dtype_, capacity_, {t_.padded, 1});
    k_.Copy(given.view, InGlobal(x_, first, t_.length), extents);
    given = Converted(k_, given, key_type_, extents);
    Elements own = {NewTile("keys", key_type_), NewTile("ties", tie_type_)};
    k_.Fill(own.keys, reals && !largest_ ? std::numeric_limits<double>::quiet_NaN() : -kInfinity,
            {t_.chunk});
    if (largest_) k_.Copy(AsRows(own.keys), given.view, extents);
    if (!largest_)
      k_.Compute(reals ? ScalarOp::kNeg : ScalarOp::kBitNot, {AsRows(own.keys), given.view},
                 extents);
    k_.Copy(own.ties, FromI32(positions, tie_type_), {t_.chunk});
    if (!reals) return own;
    const View is_number = Apply(ScalarOp::kEqual, truth_type_, {own.keys, own.keys});
    const View moved = Apply(ScalarOp::kAdd, tie_type_,
                             {own.ties, Literal(largest_ ? -tie_offset_ : tie_offset_)});
    k_.Compute(ScalarOp::kSelect, {own.ties, is_number, own.ties, moved}, {t_.chunk});
    k_.Compute(ScalarOp::kSelect,
               {own.keys, is_number, own.keys, Literal(largest_ ? kInfinity : -kInfinity)},
               {t_.chunk});
    return own;
  }

  void Store(const Expr& first, const View& ties) {
    const tile::Extents extents = ExtentsOf(first, t_.count);
    const Staged whole = Converted(k_, {AsRows(ties), tie_type_, capacity_}, DType::kI32, extents);
    k_.Compute(ScalarOp::kBitAnd, {whole.view, whole.view, Literal(tie_offset_ - 1)}, extents);
    k_.Copy(InGlobal(y_, first, t_.count), Converted(k_, whole, DType::kI64, extents).view,
            extents);
  }

  // Whether the bit is clear in each position.
  View Lacks(const View& positions, const Expr& bit) {
    const DType compared = truth_type_ == DType::kBool ? DType::kI32 : truth_type_;
    const View masked = Apply(ScalarOp::kBitAnd, DType::kI32, {positions, tile::Immediate(bit)});
    return Apply(ScalarOp::kEqual, truth_type_, {FromI32(masked, compared), Literal(int64_t{0})});
  }

  // `descends` says for each element whether its run has the best first.
  void Exchange(const Elements& own, const Elements& other, const View& positions,
                const View& descends, const Expr& distance) {
    const auto test = [&](ScalarOp op, const View& a, const View& b) {
      return Apply(op, truth_type_, {a, b});
    };
    const View tied = test(ScalarOp::kEqual, own.keys, other.keys);
    const View is_earlier = test(ScalarOp::kLess, own.ties, other.ties);
    const View is_better = Apply(ScalarOp::kSelect, truth_type_,
                                 {tied, is_earlier, test(ScalarOp::kLess, other.keys, own.keys)});
    const View wants_better = test(ScalarOp::kEqual, Lacks(positions, distance), descends);
    const View stays = test(ScalarOp::kEqual, is_better, wants_better);
    k_.Compute(ScalarOp::kSelect, {own.keys, stays, own.keys, other.keys}, {t_.chunk});
    k_.Compute(ScalarOp::kSelect, {own.ties, stays, own.ties, other.ties}, {t_.chunk});
  }

  // The last `steps` steps of a level.
  void MergeInChunk(const Elements& own, const View& positions, const Expr& level,
                    const Expr& steps) {
    const View descends = Lacks(positions, Power(level));
    k_.For("step", 0, steps, 1, [&](const Expr& step) {
      const Expr distance = k_.Let("distance", Power(steps - 1 - step));
      const View partners =
          Apply(ScalarOp::kBitXor, DType::kI32, {numbers_, tile::Immediate(distance)});
      const auto of_partners = [&](const View& source, DType dtype) {
        View picked = NewTile("other", dtype);
        const tile::Extents along = {0, 1, 1};
        k_.Emit(
            {.opcode = tile::Opcode::kGather, .parameters = {{tile::Parameter::kLimit, t_.chunk}}},
            {picked.Strided(0, along), source.Strided(0, along), partners.Strided(0, {0, 1, 0})},
            {1, t_.chunk, 1});
        return picked;
      };
      Exchange(own, {of_partners(own.keys, key_type_), of_partners(own.ties, tie_type_)}, positions,
               descends, distance);
    });
  }

  void Share(const Elements& own, const Expr& at) {
    k_.Copy(shared_.keys.At({at}), own.keys, {t_.chunk});
    k_.Copy(shared_.ties.At({at}), own.ties, {t_.chunk});
  }

  Elements Fetch(const Expr& at) {
    Elements fetched = {NewTile("keys", key_type_), NewTile("ties", tie_type_)};
    k_.Copy(fetched.keys, shared_.keys.At({at}), {t_.chunk});
    k_.Copy(fetched.ties, shared_.ties.At({at}), {t_.chunk});
    return fetched;
  }

  // Each step reads one half of the workspace, and writes the other.
  void MergeAcrossChunks() {
    const Expr half = k_.Let("half", t_.lines * t_.padded);
    k_.For("steps", 1, t_.levels - t_.chunk_levels + 1, 1, [&](const Expr& steps) {
      const Expr level = k_.Let("level", t_.chunk_levels + steps);
      k_.For("step", 0, steps, 1, [&](const Expr& step) {
        const Expr turn = k_.Let("turn", (steps * (steps - 1) / 2 + step) % 2);
        const Expr distance = k_.Let("distance", Power(level - 1 - step));
        const Expr is_last = k_.Let("is_last", Equal(level, t_.levels) * Equal(distance, t_.chunk));
        k_.Add(tile::SyncAll{});
        ForEachChunk([&](const Expr& first) {
          // At the last level, a chunk matters only if its run reaches into the result.
          k_.If(Less(level, t_.levels) + Less(first % t_.padded / distance * distance, t_.count),
                [&] {
                  const View positions = Positions(first);
                  const Elements own = Fetch(turn * half + first);
                  const Elements other =
                      Fetch(turn * half + first + distance * (1 - first / distance % 2 * 2));
                  Exchange(own, other, positions, Lacks(positions, Power(level)), distance);
                  MergeInChunk(own, positions, level, Equal(distance, t_.chunk) * t_.chunk_levels);
                  k_.If(1 - is_last, [&] { Share(own, (1 - turn) * half + first); });
                  k_.If(is_last, [&] { Store(first, own.ties); });
                });
        });
      });
    });
  }

  Builder k_;
  SortTiling<Expr> t_;
  bool largest_;
  bool whole_;
  DType dtype_, key_type_, tie_type_, truth_type_;
  int64_t tie_offset_;
  int64_t capacity_;
  View x_, y_;
  Elements shared_;
  View numbers_;
};

}  // namespace

absl::StatusOr<tile::Program> Generate(const ir::OpSchema& /*op*/, const Context& context,
                                       int64_t key) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::TopKAttributes>(context.call.attributes));
  return Sorter(context, settings.largest, key).Write();
}

}  // namespace kiln::kernels::top_k
