// The unit on which the sequences only count. It mirrors those in ir/tile/emit/units, call for
// call.
#ifndef KILN_IR_TILE_COST_UNIT_H_
#define KILN_IR_TILE_COST_UNIT_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "base/arithmetic.h"
#include "ir/tile/cost.h"
#include "ir/tile/isa.h"
#include "ir/tile/latency.h"
#include "ir/tile/sequences/bursts.h"
#include "ir/tile/sequences/matrices.h"
#include "ir/tile/sequences/move.h"

namespace kiln::tile {

class CostUnit {
 public:
  // Any vector instruction.
  struct Op {
    bool HasCountedForm() const { return true; }
    bool TakesNumber() const { return takes_number; }
    bool ReadsTarget() const { return reads_target; }
    int64_t One() const { return 0; }
    void Issue(CostUnit& unit, const kiln_tile::Repeats& r) const {
      const int64_t lanes = std::min(r.mask, kiln_tile::kRepeatBytes / widest);
      BankAccesses operands;
      for (int i = 0; i < kiln_tile::kVectorViews; ++i) {
        operands[i] = {r.at[i], CeilDiv(lanes * sizes[i], kiln_tile::kBlock),
                       r.block_stride[i] * kiln_tile::kBlock,
                       r.count > 0 ? r.repeat_stride[i] * kiln_tile::kBlock : lanes * sizes[i]};
      }
      if (reads_target) operands.back() = operands.front();
      unit.Vector(VectorCycles(unit.chip_, r.count > 0 ? r.count : RepeatsOf(r.mask, widest),
                               each > 0 ? each : unit.chip_.vector_move_cycles, operands));
    }
    void Compare(CostUnit& unit, int64_t, int64_t, int64_t count) const {
      unit.Vector(RepeatsOf(count, widest), BinaryCycles(unit.chip_));
    }
    void FindZeros(CostUnit& unit, int64_t, int64_t count) const {
      unit.Vector(RepeatsOf(count, widest), unit.chip_.vector_move_cycles);
    }
    void FoldLanes(CostUnit& unit, int64_t, int64_t, int64_t, int64_t, int64_t,
                   int64_t rows) const {
      unit.Vector(rows, FoldCycles(unit.chip_, sums, widest));
    }

    int64_t widest = 2;
    int64_t each = 0;  // Cycles for each repeat, or 0 for those of a move.
    bool takes_number = false;
    bool reads_target = false;
    bool sums = false;
    std::array<int64_t, kiln_tile::kVectorViews> sizes = {};  // 0 for what is not in UB.
  };
  struct Duplicate : Op {
    explicit Duplicate(int64_t size) : Op{.widest = size, .sizes = {size}} {}
  };
  struct BytesToHalves : Op {
    BytesToHalves() : Op{.sizes = {2, 1}} {}
  };
  struct HalvesToBytes : Op {
    HalvesToBytes() : Op{.sizes = {1, 2}} {}
  };
  struct Copy {
    bool HasCountedForm() const { return false; }
    void Issue(CostUnit& unit, const kiln_tile::Repeats& r) const {
      Op{.widest = size, .sizes = {size, size}}.Issue(unit, r);
    }

    int64_t size;
  };

  // Any way between global memory and the core.
  struct Port {
    bool Loads() const { return route <= Route::kToCube; }
    bool TakesGap(int64_t gap) const {
      return in_blocks ? gap % kiln_tile::kBlock == 0 && gap <= 65535 * kiln_tile::kBlock
                       : gap <= UINT32_MAX;
    }
    void Issue(CostUnit& unit, const kiln_tile::Bursts& b) const {
      unit.Transfer(BurstCycles(unit.chip_, route, b.runs, b.bytes,
                                b.local_gap + b.global_gap + b.bytes % kiln_tile::kBlock > 0));
    }
    void IssueBlocks(CostUnit& unit, int64_t, int64_t, int64_t runs, int64_t bytes,
                     int64_t local_gap, int64_t global_gap) const {
      Issue(unit, kiln_tile::Bursts{0, 0, runs, bytes, local_gap, global_gap});
    }
    void Issue(CostUnit& unit, const kiln_tile::NdToNz& copy) const {
      unit.Transfer(BurstCycles(unit.chip_, route, copy.matrices * copy.rows, copy.bytes,
                                copy.from_row_stride != copy.bytes));
    }
    void Issue(CostUnit& unit, const kiln_tile::Sums& s) const {
      const int64_t runs = s.row_major ? s.rows : s.columns / kFractalRows;
      const int64_t bytes = s.rows * s.columns / std::max<int64_t>(runs, 1) * size;
      unit.Transfer(std::max(BurstCycles(unit.chip_, route, runs, bytes, s.to_stride != bytes),
                             SumCycles(unit.chip_, s.rows, s.columns)));
    }

    Route route = Route::kToUb;
    bool in_blocks = false;
    int64_t size = 1;
  };

  // The ways from L1 through the cube.
  struct Cube {
    void Issue(CostUnit& unit, const kiln_tile::Windows& w) const {
      const int64_t size = ir::SizeOf(dtype);
      const int64_t bytes =
          w.to_b || w.transposes
              ? RoundUp(w.rows, w.to_b ? kiln_tile::kBlock / size : kFractalRows) *
                    RoundUp(w.columns, kFractalRows) * size
              : RoundUp(w.rows, kFractalRows) * RoundUp(w.columns * size, kiln_tile::kBlock);
      unit.Run(FeedCycles(unit.chip_, !w.to_b, bytes));
    }
    void Issue(CostUnit& unit, const kiln_tile::Fractals& f) const {
      unit.Run(FeedCycles(unit.chip_, !f.to_b,
                          f.count * (f.squares ? 2 : 1) * kiln_tile::kFractalBytes));
    }
    void LoadBias(CostUnit& unit, int64_t, int64_t blocks, int64_t) const {
      unit.Run(FeedCycles(unit.chip_, false, blocks * 2 * kiln_tile::kBlock));
    }
    void Mmad(CostUnit& unit, int64_t, int64_t, int64_t, int64_t m, int64_t n, int64_t k, bool,
              bool, bool) const {
      unit.Run(MmadCycles(unit.chip_, dtype, m, n, k));
    }

    ir::DType dtype;
  };

  CostUnit(const Chip& chip, Cost& cost) : chip_(chip), cost_(cost) {}

  // All passes of these loops cost the same, so one stands for them all.
  int64_t First(int64_t passes) {
    if (passes > 0) weights_.push_back(weights_.back() * passes);
    return 0;
  }
  int64_t Next(int64_t, int64_t passes) {
    weights_.pop_back();
    return passes;
  }

  int64_t Scratch() {
    cost_.uses_scratch = true;
    return StartOfBank(chip_, RoomForTiles(chip_, Memory::kUB));
  }
  void Refuse(const char* why) { cost_.refusal = why; }
  void Stop() {}
  void Finish() {
    // A stream of short instructions goes at the pace at which they are issued.
    if (has_vectors_)
      cost_.cycles = std::max(cost_.cycles, (cost_.issues - 1) * chip_.issue_cycles);
    // The programs of a chip that is not described have no barriers of their own.
    if (!IsDescribed(chip_)) Drain();
    cost_.drains = !computing_;
  }
  void Barrier() {
    Drain();
    Issues(1);
  }
  void BarrierOfAll() {
    Drain();
    cost_.hold = Cost::Hold::kAll;
    Run(chip_.issue_cycles + (std::exchange(in_flight_, false) ? chip_.l2_latency : 0));
  }

  // Between these two, the scalar unit works beside any vector instructions that it issues.
  void BeginScalar() {
    cost_.hold = std::max(cost_.hold, Cost::Hold::kScalar);
    Issues(2);
    if (scalar_depth_ == 0) Drain();
    if (scalar_depth_++ == 0) before_scalar_ = cost_;
  }
  void EndScalar() {
    Issues(2);
    if (--scalar_depth_ > 0) return;
    const int64_t scalar =
        (cost_.issues - before_scalar_.issues) * chip_.issue_cycles + std::exchange(arithmetic_, 0);
    cost_.cycles = std::max(cost_.cycles, before_scalar_.cycles + scalar);
  }
  int64_t Get(int64_t, int64_t) {
    Issues(1);
    arithmetic_ += weights_.back() * (chip_.scalar_access_cycles - chip_.issue_cycles);
    return 0;
  }
  void Put(int64_t at, int64_t size, int64_t) { Get(at, size); }
  void Spend(kiln_tile::ScalarOp op, int64_t count) {
    arithmetic_ += weights_.back() * count *
                   (kiln_tile::Divisions(op) * chip_.scalar_divide_cycles +
                    kiln_tile::Operations(op) * chip_.scalar_cycles);
  }

  void Broadcast(int64_t, int64_t, int64_t, int64_t repeats) {
    Vector(repeats, chip_.vector_move_cycles);
  }
  void MakeOffsets(const kiln_tile::OffsetRule& rule) {
    const bool has_rows = rule.first + rule.count > rule.period;
    const int moves = has_rows ? 6 : 3;
    const int steps = has_rows ? 8 : 3;
    Vector(1, chip_.vector_move_cycles);
    Barrier();
    for (int64_t bit = 1; bit < rule.count; bit *= 2) {
      Vector(RepeatsOf(bit, 4), chip_.vector_move_cycles);
      Barrier();
    }
    for (int i = 0; i < steps; ++i) {
      Vector(RepeatsOf(rule.count, 4), i < moves ? chip_.vector_move_cycles : BinaryCycles(chip_));
      Barrier();
    }
    Scratch();
  }
  void Gather(int64_t size, int64_t, int64_t, int64_t mask, int64_t repeats, int64_t) {
    Vector(repeats > 0 ? repeats : RepeatsOf(mask, size), GatherCycles(chip_, size));
  }
  void Transpose(const kiln_tile::Turns& turns) { Vector(turns.repeats, TransposeCycles(chip_)); }
  void MaskToNumbers(int64_t size, int64_t, int64_t, int64_t count) {
    Vector(RepeatsOf(count, size), chip_.vector_move_cycles);
    Barrier();
    Select(size, 0, 0, 0, count);
  }
  void FindZeroHalves(int64_t, int64_t count) { Op().FindZeros(*this, 0, count); }
  void Select(int64_t size, int64_t, int64_t, int64_t, int64_t count) {
    Vector(RepeatsOf(count, size), BinaryCycles(chip_));
    Scratch();
  }

  void BeginFeed() { Issues(2); }
  void EndFeed() { Issues(2); }
  void FillFactor(bool to_b, int64_t, int64_t fractals, int64_t) {
    Run(FeedCycles(chip_, !to_b, fractals * kiln_tile::kFractalBytes));
  }
  void ClearL1(int64_t, int64_t runs, int64_t blocks, int64_t) {
    Run(BurstCycles(chip_, Route::kToCube, runs, blocks * kiln_tile::kBlock, true));
  }

 private:
  static int64_t RepeatsOf(int64_t count, int64_t size) {
    return CeilDiv(count * size, kiln_tile::kRepeatBytes);
  }
  void Issues(int64_t count) { cost_.issues += weights_.back() * count; }
  void Run(int64_t cycles) {
    cost_.cycles += weights_.back() * cycles;
    Issues(1);
  }
  void Vector(int64_t cycles) {
    computing_ = true;
    has_vectors_ = true;
    Run(cycles);
  }
  void Vector(int64_t repeats, int64_t each) { Vector(VectorCycles(chip_, repeats, each)); }
  void Drain() {
    if (std::exchange(computing_, false)) cost_.cycles += weights_.back() * chip_.vector_startup;
  }
  void Transfer(int64_t cycles) {
    in_flight_ = true;
    Run(cycles);
  }

  const Chip& chip_;
  Cost& cost_;
  absl::InlinedVector<int64_t, 8> weights_ = {1};
  bool in_flight_ = false;  // A transfer since the last barrier of all pipes.
  bool computing_ = false;  // A vector instruction since the last barrier.
  bool has_vectors_ = false;
  int scalar_depth_ = 0;
  Cost before_scalar_;
  int64_t arithmetic_ = 0;
};

}  // namespace kiln::tile

#endif  // KILN_IR_TILE_COST_UNIT_H_
