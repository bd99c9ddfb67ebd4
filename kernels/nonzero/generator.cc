// Each block counts the true elements before its share, and then takes its share in chunks. The
// running count of a chunk rises at each true element, so a binary search in it finds the nth:
//
//   flags      0 1 1 0 1
//   counts     0 1 2 2 3        The third true element is where the count first exceeds 2.
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/ops/search_ops.h"
#include "kernels/nonzero/tiling.h"
#include "kernels/parts/kernel_parts.h"
#include "kernels/parts/tile_sizes.h"

namespace kiln::kernels::nonzero {

namespace {

using ir::DType;
using ir::ScalarOp;
using tile::Builder;
using tile::Expr;
using tile::Immediate;
using tile::Literal;
using tile::View;

class Finder {
 public:
  explicit Finder(const Context& context)
      : k_("nonzero", tile::CoreKind::kVector),
        t_(DeclareFields<NonZeroTiling>(k_)),
        capacity_(Capacity(context.chip)),
        x_(k_.In("x", DType::kBool)),
        y_(k_.Out("y", DType::kI64)) {}

  absl::StatusOr<tile::Program> Write() && {
    const Expr begin = k_.Let("begin", Expr::Block() * t_.share);
    const Expr end = k_.Let("end", Min(begin + t_.share, t_.elements));
    numbers_ = CountUp(k_, capacity_, Min(capacity_, end - begin));
    total_ = Stage(k_, "total", DType::kI32, AlignmentOf(DType::kI32), {1}).view;
    k_.Fill(total_, int64_t{0}, {1});
    k_.For("at", 0, begin, capacity_,
           [&](const Expr& at) { Count(at, Min(capacity_, begin - at)); });
    k_.For("first", begin, end, capacity_, [&](const Expr& first) {
      const Expr size = k_.Let("size", Min(capacity_, end - first));
      const Expr before = k_.Read("before", {total_.place, {0}});
      const View ones = Count(first, size);
      const Expr found = k_.Let("found", k_.Read("after", {total_.place, {0}}) - before);
      k_.If(found, [&] {
        k_.Add(tile::Check{before + found - 1, 0, t_.count});
        Store(Search(RunningCounts(ones, size), size, found), first, before, found);
      });
    });
    return std::move(k_).Finish();
  }

 private:
  View NewTile(const char* name, DType dtype = DType::kI32) {
    return Stage(k_, name, dtype, capacity_, {1}).view;
  }

  // Adds a stretch's true elements to the total, and gives it as ones and zeros in f32.
  View Count(const Expr& at, const Expr& size) {
    const Staged flags = Stage(k_, "flags", DType::kBool, capacity_, {1});
    k_.Copy(flags.view, x_.At({at}), {size});
    const Staged ones = Converted(k_, flags, DType::kF32, {size});
    const Staged sum = Stage(k_, "sum", DType::kF32, AlignmentOf(DType::kF32), {1});
    k_.Reduce(ScalarOp::kAdd, sum.view.Strided(0, {0}), ones.view, {size});
    k_.Compute(ScalarOp::kAdd, {total_, total_, Converted(k_, sum, DType::kI32, {1}).view}, {1});
    return ones.view;
  }

  View Gather(const View& source, const Expr& size, const View& places, const Expr& count) {
    View picked = NewTile("picked");
    const tile::Extents along = {0, 1, 1};
    k_.Emit({.opcode = tile::Opcode::kGather, .parameters = {{tile::Parameter::kLimit, size}}},
            {picked.Strided(0, along), source.Strided(0, along), places.Strided(0, {0, 1, 0})},
            {1, count, 1});
    return picked;
  }

  // Makes each positive number 1, and any other 0.
  void ToTruth(const View& numbers, const Expr& count) {
    k_.Compute(ScalarOp::kMax, {numbers, numbers, Literal(int64_t{0})}, {count});
    k_.Compute(ScalarOp::kMin, {numbers, numbers, Literal(int64_t{1})}, {count});
  }

  // Calls `step` for each power of two below the size, the largest first.
  void ForEachDistance(const Expr& size, absl::FunctionRef<void(int64_t)> step) {
    for (auto distance = static_cast<int64_t>(std::bit_floor<uint64_t>(capacity_)); distance > 0;
         distance /= 2)
      k_.If(Less(distance, size), [&] { step(distance); });
  }

  View RunningCounts(const View& ones, const Expr& size) {
    View counts = NewTile("counts");
    k_.Compute(ScalarOp::kCast, {counts, ones}, {size});
    ForEachDistance(size, [&](int64_t distance) {
      const View places = NewTile("places");
      k_.Compute(ScalarOp::kAdd, {places, numbers_, Literal(-distance)}, {size});
      k_.Compute(ScalarOp::kMax, {places, places, Literal(int64_t{0})}, {size});
      const View earlier = Gather(counts, size, places, size);
      k_.Fill(earlier, int64_t{0}, {distance});
      k_.Compute(ScalarOp::kAdd, {counts, counts, earlier}, {size});
    });
    return counts;
  }

  // The position of each true element in the chunk.
  View Search(const View& counts, const Expr& size, const Expr& found) {
    View positions = NewTile("positions");
    k_.Fill(positions, int64_t{0}, {found});
    ForEachDistance(size, [&](int64_t distance) {
      const View places = NewTile("places");
      k_.Compute(ScalarOp::kAdd, {places, positions, Literal(distance - 1)}, {found});
      k_.Compute(ScalarOp::kMin, {places, places, Immediate(size - 1)}, {found});
      const View moves = Gather(counts, size, places, found);
      k_.Compute(ScalarOp::kSub, {moves, numbers_, moves}, {found});
      k_.Compute(ScalarOp::kAdd, {moves, moves, Literal(int64_t{1})}, {found});
      ToTruth(moves, found);
      k_.Compute(ScalarOp::kMul, {moves, moves, Literal(distance)}, {found});
      k_.Compute(ScalarOp::kAdd, {positions, positions, moves}, {found});
    });
    return positions;
  }

  // Adds the positions to the chunk's first coordinates, from the last axis on. What an axis
  // carries to the next is small, so f32 divides it exactly.
  void Store(const View& carries, const Expr& first, const Expr& before, const Expr& found) {
    const int64_t axes_at = std::ssize(Pack(NonZeroTiling<int64_t>{}));
    k_.For("from_end", 0, t_.rank, 1, [&](const Expr& from_end) {
      const Expr axis = k_.Let("axis", t_.rank - 1 - from_end);
      const Expr length = k_.Let("length", Expr::Tiling(axis * 2 + axes_at));
      const Expr start = k_.Let("start", first / Expr::Tiling(axis * 2 + axes_at + 1) % length);
      const Staged sums = Stage(k_, "sums", DType::kI32, capacity_, {1});
      const View excess = NewTile("excess");
      const View turns = NewTile("turns", DType::kF32);
      const auto apply = [&](ScalarOp op, const std::vector<View>& operands) {
        k_.Compute(op, operands, {found});
      };
      apply(ScalarOp::kAdd, {sums.view, carries, Immediate(start)});
      apply(ScalarOp::kAdd, {excess, sums.view, Immediate(0 - length)});
      apply(ScalarOp::kMax, {excess, excess, Literal(int64_t{-1})});
      apply(ScalarOp::kCast, {turns, excess});
      apply(ScalarOp::kAdd, {turns, turns, Literal(0.5)});
      apply(ScalarOp::kDiv, {turns, turns, Immediate(length)});
      apply(ScalarOp::kFloor, {turns, turns});
      apply(ScalarOp::kCast, {carries, turns});
      apply(ScalarOp::kAdd, {carries, carries, Literal(int64_t{1})});
      apply(ScalarOp::kMul, {excess, carries, Immediate(length)});
      apply(ScalarOp::kSub, {sums.view, sums.view, excess});
      k_.Copy(y_.At({axis * t_.count + before}), Converted(k_, sums, DType::kI64, {found}).view,
              {found});
    });
  }

  Builder k_;
  NonZeroTiling<Expr> t_;
  int64_t capacity_;
  View x_, y_;
  View numbers_;
  View total_;
};

}  // namespace

absl::StatusOr<tile::Program> Generate(const ir::OpSchema& /*op*/, const Context& context,
                                       int64_t /*key*/) {
  return Finder(context).Write();
}

}  // namespace kiln::kernels::nonzero
