// The kernels that work along one axis: reduce, softmax, norm and gather.
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "ir/tiling/line_tiling.h"
#include "lowering/kernels/generators.h"
#include "lowering/kernels/kernel_parts.h"

namespace kiln::lowering {
namespace {

using ir::DType;
using ir::ScalarOp;
using tile::Builder;
using tile::Expr;
using tile::Extents;
using tile::View;
using Lines = tiling::LineTiling<Expr>;

// The lines that one tile crosses.
class LineGroup {
 public:
  LineGroup(Builder& k, const Lines& lines, tiling::LineCapacity capacity, Span outer, Span inner)
      : k_(k),
        lines_(lines),
        capacity_(capacity),
        outer_(std::move(outer)),
        inner_(std::move(inner)) {}

  Extents extents(const Expr& length) const { return {outer_.size, length, inner_.size}; }

  // In a tensor whose lines have this length.
  View InGlobal(const View& tensor, const Expr& length, const Expr& begin) const {
    return tensor.Strided((outer_.begin * length + begin) * lines_.inner + inner_.begin,
                          {length * lines_.inner, lines_.inner, 1});
  }

  Staged NewTile(std::string name, DType dtype) const {
    return Stage(k_, std::move(name), dtype, capacity_.tile,
                 {lines_.staged[0], lines_.staged[1], 1});
  }

  // One value for each line, which broadcasts along it.
  Staged NewPerLine(std::string name, DType dtype) const {
    return Stage(k_, std::move(name), dtype, capacity_.per_line, {lines_.per_line, 0, 1});
  }

  Staged Load(const View& tensor, DType dtype, const Span& part) const {
    Staged loaded = NewTile("loaded", dtype);
    k_.Copy(loaded.view, InGlobal(tensor, lines_.length, part.begin), extents(part.size));
    return loaded;
  }

  // Part of a tensor that has one float for each position along a line.
  View LoadAlong(const View& tensor, const Span& part) const {
    const View row = Stage(k_, "along_values", DType::kF32, capacity_.tile, {1}).view;
    k_.Copy(row, tensor.Strided(part.begin, {1}), {part.size});
    return row.Strided(0, {0, 1, 0});
  }

  // Folds a part by itself, and only then onto `total`. One running sum over a long line would lose
  // most of each term's digits.
  void FoldOnto(const Staged& total, ScalarOp fold, const Staged& values, const Span& part) const {
    const View partial = NewPerLine("partial", total.dtype).view;
    k_.Reduce(fold, partial, values.view, extents(part.size));
    k_.Compute(fold, {total.view, total.view, partial}, extents(1));
  }

  void ForEachPart(absl::FunctionRef<void(const Span&)> body) const {
    k_.For("along", 0, lines_.length, lines_.tile_length, [&](const Expr& begin) {
      body({begin, k_.Let("along_size", Min(lines_.tile_length, lines_.length - begin))});
    });
  }

 private:
  Builder& k_;
  const Lines& lines_;
  tiling::LineCapacity capacity_;
  Span outer_;
  Span inner_;
};

void ForEachLineGroup(Builder& k, const Lines& lines, tiling::LineCapacity capacity,
                      absl::FunctionRef<void(const LineGroup&)> body) {
  ForEachOwnTile(
      k, {{"o", lines.outer, lines.tile_outer}, {"i", lines.inner, lines.tile_inner}},
      [&](const std::vector<Span>& at) { body(LineGroup(k, lines, capacity, at[0], at[1])); });
}

ScalarOp FoldOf(ir::ops::Reduction kind) {
  constexpr EnumArray<ir::ops::Reduction, ScalarOp> kFolds = {
      {ScalarOp::kAdd, ScalarOp::kAdd, ScalarOp::kMax, ScalarOp::kMin, ScalarOp::kMul}};
  return kFolds[kind];
}

// The steps of a softmax over one group of lines, each on one part of them.
class Softmax {
 public:
  Softmax(Builder& k, const LineGroup& group, bool log)
      : k_(k),
        group_(group),
        log_(log),
        peak_(group.NewPerLine("peak", DType::kF32)),
        total_(group.NewPerLine("total", DType::kF32)) {
    k.Fill(total_.view, 0.0, group.extents(1));
  }

  Staged Widen(const Staged& loaded, const Span& part) const {
    return Converted(k_, loaded, DType::kF32, group_.extents(part.size));
  }

  void FindPeak(const Staged& x, const Span& part) const {
    k_.Reduce(ScalarOp::kMax, peak_.view, x.view, group_.extents(part.size), part.begin);
  }

  Staged Shift(const Staged& x, const Span& part) const {
    return Apply(ScalarOp::kSub, "shifted", {x.view, peak_.view}, part);
  }

  Staged Exp(const Staged& shifted, const Span& part) const {
    return Apply(ScalarOp::kExp, "power", {shifted.view}, part);
  }

  void AddUp(const Staged& power, const Span& part) const {
    group_.FoldOnto(total_, ScalarOp::kAdd, power, part);
  }

  void FinishTotal() const {
    if (log_) k_.Compute(ScalarOp::kLog, {total_.view, total_.view}, group_.extents(1));
  }

  // `value` is the shifted input for a log-softmax, and otherwise its power.
  Staged Normalize(const Staged& value, const Span& part) const {
    return Apply(log_ ? ScalarOp::kSub : ScalarOp::kDiv, "result", {value.view, total_.view}, part);
  }

 private:
  Staged Apply(ScalarOp op, std::string name, std::vector<View> operands, const Span& part) const {
    Staged result = group_.NewTile(std::move(name), DType::kF32);
    operands.insert(operands.begin(), result.view);
    k_.Compute(op, operands, group_.extents(part.size));
    return result;
  }

  Builder& k_;
  const LineGroup& group_;
  bool log_;
  Staged peak_;
  Staged total_;
};

}  // namespace

absl::StatusOr<tile::Program> GenerateReduce(const ir::OpSchema& /*op*/,
                                             const tiling::Context& context, int64_t /*key*/) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::ReduceAttributes>(context.call.attributes));
  const DType dtype = context.input(0).dtype;
  const bool needs_64_bits = dtype == DType::kI64 || settings.kind == ir::ops::Reduction::kMean;
  const DType wide = ir::IsFloat(dtype) ? DType::kF32 : needs_64_bits ? DType::kI64 : DType::kI32;
  const ScalarOp fold = FoldOf(settings.kind);
  // The least bool is false, which as a number is 0.
  const ir::Scalar identity =
      dtype == DType::kBool && fold == ScalarOp::kMax ? int64_t{0} : IdentityOf(fold);

  Builder k("reduce", tile::CoreKind::kVector);
  const Lines lines = DeclareFields<tiling::LineTiling>(k);
  const View x = k.In("x", dtype);
  const View y = k.Out("y", dtype);
  ForEachLineGroup(
      k, lines, tiling::LineCapacityOf(dtype, context.chip), [&](const LineGroup& group) {
        const Extents each = group.extents(1);
        // The identity of a narrow integer type is that type's own extreme.
        const Staged start = group.NewPerLine("folded", ir::IsFloat(dtype) ? wide : dtype);
        k.Fill(start.view, identity, each);
        const Staged folded = Converted(k, start, wide, each);
        group.ForEachPart([&](const Span& part) {
          const Staged loaded = group.Load(x, dtype, part);
          group.FoldOnto(folded, fold, Converted(k, loaded, wide, group.extents(part.size)), part);
        });
        if (settings.kind == ir::ops::Reduction::kMean) {
          k.Compute(ScalarOp::kDiv, {folded.view, folded.view, Immediate(lines.length)}, each);
        }
        k.Copy(group.InGlobal(y, 1, 0), Converted(k, folded, dtype, each).view, each);
      });
  return std::move(k).Finish();
}

absl::StatusOr<tile::Program> GenerateSoftmax(const ir::OpSchema& /*op*/,
                                              const tiling::Context& context, int64_t key) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::SoftmaxAttributes>(context.call.attributes));
  const DType dtype = context.input(0).dtype;

  Builder k("softmax", tile::CoreKind::kVector);
  const Lines lines = DeclareFields<tiling::LineTiling>(k);
  const View x = k.In("x", dtype);
  const View y = k.Out("y", dtype);
  ForEachLineGroup(
      k, lines, tiling::LineCapacityOf(dtype, context.chip), [&](const LineGroup& group) {
        const Softmax softmax(k, group, settings.log);
        const auto load = [&](const Span& part) {
          return softmax.Widen(group.Load(x, dtype, part), part);
        };
        const auto store = [&](const Staged& value, const Span& part) {
          const Extents extents = group.extents(part.size);
          const Staged result = Converted(k, softmax.Normalize(value, part), dtype, extents);
          k.Copy(group.InGlobal(y, lines.length, part.begin), result.view, extents);
        };
        if (key == tiling::kWholeLines) {
          const Span all = {0, lines.length};
          const Staged loaded = load(all);
          softmax.FindPeak(loaded, all);
          const Staged shifted = softmax.Shift(loaded, all);
          const Staged power = softmax.Exp(shifted, all);
          softmax.AddUp(power, all);
          softmax.FinishTotal();
          store(settings.log ? shifted : power, all);
          return;
        }
        group.ForEachPart([&](const Span& part) { softmax.FindPeak(load(part), part); });
        group.ForEachPart([&](const Span& part) {
          softmax.AddUp(softmax.Exp(softmax.Shift(load(part), part), part), part);
        });
        softmax.FinishTotal();
        group.ForEachPart([&](const Span& part) {
          const Staged shifted = softmax.Shift(load(part), part);
          store(settings.log ? shifted : softmax.Exp(shifted, part), part);
        });
      });
  return std::move(k).Finish();
}

absl::StatusOr<tile::Program> GenerateNorm(const ir::OpSchema& /*op*/,
                                           const tiling::Context& context, int64_t key) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::NormAttributes>(context.call.attributes));
  const DType dtype = context.input(0).dtype;
  Builder k("norm", tile::CoreKind::kVector);
  const Lines lines = DeclareFields<tiling::LineTiling>(k);
  const View x = k.In("x", dtype);
  std::vector<std::pair<ScalarOp, View>> affine;
  if (context.has_input(1)) affine.emplace_back(ScalarOp::kMul, k.In("scale", DType::kF32));
  if (context.has_input(2)) affine.emplace_back(ScalarOp::kAdd, k.In("shift", DType::kF32));
  const View y = k.Out("y", dtype);
  ForEachLineGroup(
      k, lines, tiling::LineCapacityOf(dtype, context.chip), [&](const LineGroup& group) {
        const Extents each = group.extents(1);
        const auto load = [&](const Span& part) {
          return Converted(k, group.Load(x, dtype, part), DType::kF32, group.extents(part.size));
        };
        const Span all = {0, lines.length};
        const std::optional<Staged> whole =
            key == tiling::kWholeLines ? std::optional(load(all)) : std::nullopt;
        std::optional<View> mean;  // Until whole lines are centred in place.
        const auto pass = [&](absl::FunctionRef<void(const Staged&, const Span&)> body) {
          const auto centre = [&](const Staged& values, const Span& part) {
            if (mean)
              k.Compute(ScalarOp::kSub, {values.view, values.view, *mean},
                        group.extents(part.size));
            body(values, part);
          };
          if (!whole) return group.ForEachPart([&](const Span& part) { centre(load(part), part); });
          centre(*whole, all);
          mean.reset();
        };
        const auto average = [&](const char* name, bool squared) {
          const Staged total = group.NewPerLine(name, DType::kF32);
          k.Fill(total.view, 0.0, each);
          pass([&](const Staged& values, const Span& part) {
            const Staged terms = squared ? group.NewTile("squares", DType::kF32) : values;
            if (squared)
              k.Compute(ScalarOp::kMul, {terms.view, values.view, values.view},
                        group.extents(part.size));
            group.FoldOnto(total, ScalarOp::kAdd, terms, part);
          });
          k.Compute(ScalarOp::kDiv, {total.view, total.view, Immediate(lines.length)}, each);
          return total.view;
        };
        if (settings.centred) mean = average("mean", false);
        const View factor = average("factor", true);
        k.Compute(ScalarOp::kAdd, {factor, factor, tile::Literal(settings.epsilon)}, each);
        k.Compute(ScalarOp::kSqrt, {factor, factor}, each);
        k.Compute(ScalarOp::kDiv, {factor, tile::Literal(1.0), factor}, each);
        pass([&](const Staged& values, const Span& part) {
          const Extents extents = group.extents(part.size);
          k.Compute(ScalarOp::kMul, {values.view, values.view, factor}, extents);
          for (const auto& [op, tensor] : affine)
            k.Compute(op, {values.view, values.view, group.LoadAlong(tensor, part)}, extents);
          k.Copy(group.InGlobal(y, lines.length, part.begin),
                 Converted(k, values, dtype, extents).view, extents);
        });
      });
  return std::move(k).Finish();
}

absl::StatusOr<tile::Program> GenerateGather(const ir::OpSchema& /*op*/,
                                             const tiling::Context& context, int64_t key) {
  const DType dtype = context.input(0).dtype;
  const DType index_type = context.input(1).dtype;
  const tiling::LineCapacity capacity = tiling::LineCapacityOf(dtype, context.chip);

  Builder k("gather", tile::CoreKind::kVector);
  const auto gather = DeclareFields<tiling::GatherTiling>(k);
  const Lines& out = gather.out;
  const View x = k.In("x", dtype);
  const View indices = k.In("indices", index_type);
  const View y = k.Out("y", dtype);
  const std::vector<GridAxis> grid = {{"o", out.outer, out.tile_outer},
                                      {"j", out.length, out.tile_length},
                                      {"i", out.inner, out.tile_inner}};
  ForEachOwnTile(k, grid, [&](const std::vector<Span>& at) {
    const LineGroup group(k, out, capacity, at[0], at[2]);
    const Span& part = at[1];
    const View picked = group.NewTile("picked", dtype).view;
    if (key == tiling::kWholeLines) {
      const View lines =
          Stage(k, "lines", dtype, capacity.tile, {gather.source_staged, out.staged[1], 1}).view;
      const View chosen = Stage(k, "chosen", index_type, capacity.per_line, {0, 1, 0}).view;
      k.Copy(lines, group.InGlobal(x, gather.limit, 0), group.extents(gather.limit));
      k.Copy(chosen.Strided(0, {1}), indices.At({part.begin}), {part.size});
      k.Emit({.opcode = tile::Opcode::kGather,
              .parameters = {{tile::Parameter::kLimit, gather.limit}}},
             {picked, lines, chosen}, group.extents(part.size));
    } else {
      k.For("row", 0, part.size, 1, [&](const Expr& row) {
        const Expr index = k.Read("chosen", indices.At({part.begin + row}));
        k.Add(tile::Check{index, 0 - gather.limit, gather.limit});
        k.Copy(picked.Strided(row * out.staged[1], *picked.strides),
               group.InGlobal(x, gather.limit, index + Less(index, 0) * gather.limit),
               group.extents(1));
      });
    }
    k.Copy(group.InGlobal(y, out.length, part.begin), picked, group.extents(part.size));
  });
  return std::move(k).Finish();
}

}  // namespace kiln::lowering
