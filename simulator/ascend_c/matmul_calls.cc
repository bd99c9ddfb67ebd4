// The Matmul class, as loads, products and stores on the cube core.
#include <algorithm>
#include <optional>
#include <tuple>

#include "base/arithmetic.h"
#include "simulator/ascend_c/calls.h"

namespace kiln::simulator::ascend_c {
namespace {

using abi::Ref;
using Action = abi::Matmul::Action;

constexpr int64_t kRows = tile::kFractalRows;
// Mailboxes, by vector core.
constexpr int kRequestId = 24;
constexpr int kAnswerId = 25;
// Each vector core has this much of the system's workspace for each of A, B, the bias and C.
constexpr int64_t kStagingBytes = int64_t{256} << 10;

Ref Offset(Ref ref, int64_t elements) {
  ref.address += elements * SizeOf(ref.type);
  return ref;
}

// One block of the result.
struct Block {
  Block(const abi::MatmulShape& s, int64_t index) {
    const int64_t down = CeilDiv(s.single_m, s.base_m);
    const int64_t across = CeilDiv(s.single_n, s.base_n);
    row = (s.rows_first ? index % down : index / across) * s.base_m;
    column = (s.rows_first ? index / down : index % across) * s.base_n;
    m = std::min(s.base_m, s.single_m - row);
    n = std::min(s.base_n, s.single_n - column);
  }

  int64_t row, column, m, n;
};

int64_t BlocksOf(const abi::MatmulShape& s) {
  return CeilDiv(s.single_m, s.base_m) * CeilDiv(s.single_n, s.base_n);
}

}  // namespace

// Each memory on the way has two buffers where they fit, so that loads, products and stores
// overlap.
class MatmulEngine {
 public:
  explicit MatmulEngine(NativeCore& core) : core_(core), l1_(FreeBytes(core, Space::kL1)) {}

  void Run(abi::Matmul& call) {
    if (call.action == Action::kEnd) return Forget();
    if (call.action == Action::kMultiply) return Multiply(call);
    if (call.action == Action::kStore) return Store(call);
    for (call.block = 0; call.block < BlocksOf(call.shape); ++call.block) {
      call.accumulate = false;
      Multiply(call);
      Store(call);
    }
    Forget();
  }

  // What L1 holds may no longer be what global memory does.
  void Forget() {
    for (Ring* ring : {&a_, &b_}) ring->holds = {};
  }

  void Drain() {
    for (Ring* ring : {&a_, &b_, &extra_, &factors_, &sums_}) {
      for (int slot = 0; slot < 2; ++slot) Acquire(*ring, slot);
    }
    Forget();
  }

 private:
  using Layout = std::array<int64_t, 7>;
  using Panel = std::tuple<uint64_t, int64_t, int64_t>;  // Its start, rows and columns.

  // Buffers that one pipe fills and another empties.
  struct Ring {
    Pipe producer, consumer;
    int first_id;
    int turn = 0;
    std::array<bool, 2> released = {};  // Its flag is set.
    std::array<Panel, 2> holds = {};
  };

  void Acquire(Ring& ring, int slot) {
    if (std::exchange(ring.released[slot], false))
      core_.Wait(ring.consumer, ring.producer, ring.first_id + slot);
  }
  void Release(Ring& ring, int slot) {
    // A buffer that is used again without being filled keeps only its last flag.
    if (ring.released[slot]) Acquire(ring, slot);
    core_.Set(ring.consumer, ring.producer, ring.first_id + slot);
    ring.released[slot] = true;
  }
  int Next(Ring& ring, int slots) {
    const int slot = ring.turn++ % slots;
    Acquire(ring, slot);
    return slot;
  }

  Ref Buffer(Space space, int64_t start, int64_t bytes, Type type) {
    const int64_t begin = core_.RangeOf(space).begin + start;
    return {static_cast<uint64_t>(start),
            core_.launch.RegionOf({space, {begin, begin + bytes}, site_}), space, type};
  }

  // Brings rows and columns of a matrix to L1, unless they are there, and gives their buffer.
  std::pair<Ref, int> Stage(Ring& ring, int64_t start, int64_t bytes,
                            const abi::MatmulOperand& matrix, int64_t whole_rows,
                            int64_t whole_columns, int64_t row, int64_t column, int64_t rows,
                            int64_t columns) {
    const int64_t width = kBlockBytes / SizeOf(matrix.ref.type);
    const int64_t height = RoundUp(whole_rows, kRows);
    const Ref source = Offset(
        matrix.ref, matrix.nz ? column * height + row * width : row * whole_columns + column);
    const Panel panel = {source.address, rows, columns};
    const auto known = std::ranges::find(ring.holds, panel);
    const int slot = known != ring.holds.end() ? static_cast<int>(known - ring.holds.begin())
                                               : Next(ring, l1_slots_);
    const Ref target = Buffer(Space::kL1, start + slot * bytes, bytes, matrix.ref.type);
    if (known != ring.holds.end()) return {target, slot};
    ring.holds[slot] = panel;
    const int64_t pitch = RoundUp(rows, kRows);
    if (matrix.nz) {
      ascend_c::Run(core_, abi::Copy{target, source, CeilDiv(columns, width), pitch * kBlockBytes,
                                     pitch * kBlockBytes, height * kBlockBytes});
    } else {
      ascend_c::Run(core_,
                    abi::NdToNz{target, source, 1, rows, columns, 0, whole_columns, pitch, 1, 0});
    }
    return {target, slot};
  }

  // Loads a part of a panel with these rows and columns into L0.
  void Feed(const Ref& target, const Ref& panel, int64_t rows, int64_t columns, bool transposes,
            int64_t row, int64_t column, int64_t height, int64_t length) {
    const int64_t width = kBlockBytes / SizeOf(panel.type);
    const abi::Image image = {1, RoundUp(rows, kRows)};
    if (target.space == Space::kL0A || transposes) {
      // Bytes are transposed in whole squares.
      return LoadWindowsOfAnyType(core_, {target, panel, RoundUp(columns, width), height,
                                          width > kRows ? RoundUp(length, width) : length, row,
                                          column, transposes, &image, Immediate(panel.type, 0)});
    }
    for (int64_t block = 0; block < CeilDiv(length, width); ++block) {
      ascend_c::Run(core_, abi::LoadFractals{Offset(target, block * RoundUp(height, kRows) * width),
                                             panel, (column / width + block) * image.width / kRows,
                                             CeilDiv(height, kRows), 1, 1});
    }
  }

  // Brings a row of biases or scales to L1. Its user releases the buffer.
  Ref StageRow(const Ref& source, int64_t count) {
    Acquire(extra_, 0);
    const Ref target = Buffer(Space::kL1, l1_.end - kExtraBytes, kExtraBytes, source.type);
    ascend_c::Run(core_, abi::NdToNz{target, source, 1, 1, count, 0, count, 1, 1, 0});
    core_.Order(Pipe::kMte2, Pipe::kMte1);
    return target;
  }

  void Multiply(abi::Matmul& call) {
    const abi::MatmulShape& s = call.shape;
    const tile::Chip& chip = core_.chip;
    const Type type = call.a.ref.type;
    const int64_t size = SizeOf(type);
    core_.NeedType("mmad", type);
    const int64_t unit = size == 1 ? 32 : kRows;
    const int64_t base_m = RoundUp(s.base_m, unit);
    const int64_t base_n = RoundUp(s.base_n, unit);
    if (size == 0 || s.base_k % (kBlockBytes / size) != 0)
      core_.Fail(HazardKind::kBadOperand,
                 "Kiln's Matmul needs elements of whole bytes, and a baseK of whole blocks");
    const int64_t base_k = RoundUp(s.base_k, unit);
    const bool has_rows = call.bias.space != Space::kNone || call.scales.space == Space::kGlobal;
    const int64_t room = (l1_.size() - (has_rows ? kExtraBytes : 0)) / (base_k * size);
    const int64_t sum_bytes = RoundUp(s.base_m, kRows) * base_n * 4;
    if (room < base_m + base_n || base_m * base_k * size > chip.l0a_bytes ||
        base_n * base_k * size > chip.l0b_bytes || sum_bytes > chip.l0c_bytes)
      core_.Fail(HazardKind::kNotOnChip, "a block of ", s.base_m, " x ", s.base_n, " x ", s.base_k,
                 " does not fit in the cube's memories");
    // Another object's tiling cuts the memories elsewhere.
    if (const Layout layout = {base_m, base_n, base_k, s.step_ka, s.step_kb, size, has_rows};
        std::exchange(layout_, layout) != layout) {
      Drain();
      site_ = core_.site;
    }
    l1_slots_ = room >= 2 * (base_m + base_n) ? 2 : 1;
    int64_t a_steps = std::min(s.step_ka, room);
    int64_t b_steps = std::min(s.step_kb, room);
    while (l1_slots_ * (a_steps * base_m + b_steps * base_n) > room) {
      int64_t& longer = a_steps > b_steps ? a_steps : b_steps;
      longer = CeilDiv(longer, 2);
    }
    const int64_t a_bytes = base_m * base_k * a_steps * size;
    const int64_t b_bytes = base_n * base_k * b_steps * size;
    const int l0_slots = 2 * std::max(base_m, base_n) * base_k * size <= chip.l0a_bytes ? 2 : 1;
    if (!call.accumulate) call.sums = Next(sums_, 2 * sum_bytes <= chip.l0c_bytes ? 2 : 1);
    if (call.accumulate) Acquire(sums_, call.sums);
    const Ref sums = SumsOf(call);
    const Block block(s, call.block);
    const int64_t n = PaddedColumns(call, block);

    Ref bias;
    if (call.bias.space != Space::kNone && !call.accumulate) {
      const Ref row = StageRow(Offset(call.bias, block.column), block.n);
      bias = Buffer(Space::kBias, 0, core_.launch.isa.bias_table_bytes, sums.type);
      core_.Order(Pipe::kCube, Pipe::kMte1);
      ascend_c::Run(core_,
                    abi::Copy{bias, row, 1, RoundUp(block.n * SizeOf(row.type), kBlockBytes)});
      Release(extra_, 0);
    }
    const bool ta = call.a.transposed;
    const bool tb = call.b.transposed;
    const int64_t b_start = l1_.begin + l1_slots_ * a_bytes;
    // The part of a factor that L1 holds.
    struct Held {
      std::pair<Ref, int> buffer;
      int64_t first = 0;
      int64_t depth = 0;
    } a, b;
    for (int64_t at = 0; at < s.single_k; at += s.base_k) {
      const bool loads_a = at == a.first + a.depth;
      const bool loads_b = at == b.first + b.depth;
      if (loads_a) {
        a = {.first = at, .depth = std::min(a_steps * s.base_k, s.single_k - at)};
        a.buffer =
            ta ? Stage(a_, l1_.begin, a_bytes, call.a, s.ka, s.m, at, block.row, a.depth, block.m)
               : Stage(a_, l1_.begin, a_bytes, call.a, s.m, s.ka, block.row, at, block.m, a.depth);
      }
      if (loads_b) {
        b = {.first = at, .depth = std::min(b_steps * s.base_k, s.single_k - at)};
        b.buffer =
            tb ? Stage(b_, b_start, b_bytes, call.b, s.n, s.kb, block.column, at, block.n, b.depth)
               : Stage(b_, b_start, b_bytes, call.b, s.kb, s.n, at, block.column, b.depth, block.n);
      }
      if (loads_a || loads_b) core_.Order(Pipe::kMte2, Pipe::kMte1);
      const int64_t k = std::min(s.base_k, s.single_k - at);
      const int slot = Next(factors_, l0_slots);
      const Ref left =
          Buffer(Space::kL0A, slot * chip.l0a_bytes / 2, chip.l0a_bytes / l0_slots, type);
      const Ref right =
          Buffer(Space::kL0B, slot * chip.l0b_bytes / 2, chip.l0b_bytes / l0_slots, type);
      ta ? Feed(left, a.buffer.first, a.depth, block.m, true, at - a.first, 0, k, block.m)
         : Feed(left, a.buffer.first, block.m, a.depth, false, 0, at - a.first, block.m, k);
      tb ? Feed(right, b.buffer.first, block.n, b.depth, false, 0, at - b.first, block.n, k)
         : Feed(right, b.buffer.first, b.depth, block.n, true, at - b.first, 0, k, block.n);
      core_.Order(Pipe::kMte1, Pipe::kCube);
      const bool starts = at == 0 && !call.accumulate;
      // With one row, the cube would read A as a plain vector.
      ascend_c::Run(core_, abi::Mmad{sums, left, right, std::max<int64_t>(block.m, 2), n, k,
                                     !starts, starts ? bias : Ref(), ta});
      core_.Barrier(Pipe::kCube);
      Release(factors_, slot);
      if (at + k == a.first + a.depth) Release(a_, a.buffer.second);
      if (at + k == b.first + b.depth) Release(b_, b.buffer.second);
    }
  }

  static int64_t PaddedColumns(const abi::Matmul& call, const Block& block) {
    return SizeOf(call.b.ref.type) == 1 && !call.b.transposed ? RoundUp(block.n, 32) : block.n;
  }

  Ref SumsOf(const abi::Matmul& call) {
    const int64_t start = (call.sums & 1) * core_.chip.l0c_bytes / 2;
    return Buffer(Space::kL0C, start, core_.chip.l0c_bytes - start,
                  IsFloat(call.a.ref.type) ? Type::kF32 : Type::kI32);
  }

  void Store(const abi::Matmul& call) {
    using Scale = abi::Fixpipe::Scale;
    const abi::MatmulShape& s = call.shape;
    const Block block(s, call.block);
    const Ref sums = SumsOf(call);
    const Type type = call.c.ref.type;
    abi::Fixpipe store = {call.c.ref, sums,      block.m, block.n, RoundUp(block.m, kRows),
                          block.n,    !call.c.nz};
    store.scale = type == sums.type                        ? Scale::kNone
                  : call.scales.space == Space::kNone      ? Scale::kCast
                  : call.scales.space == Space::kImmediate ? Scale::kScalar
                                                           : Scale::kVector;
    store.scalar = call.scales.address;
    if (call.c.nz) {
      const int64_t height = call.sequential ? block.m : s.m;
      store.n = RoundUp(block.n, kRows);
      store.target_stride = height * kRows * SizeOf(type) / kBlockBytes;
      if (!call.sequential)
        store.target = Offset(store.target, block.column * height + block.row * kRows);
    } else if (!call.sequential) {
      store.target_stride = s.c_columns;
      store.target = Offset(store.target, block.row * s.c_columns + block.column);
    }
    if (store.scale == Scale::kVector) {
      // Scales that came after the product have no room of their own yet.
      if (layout_.back() == 0) Drain();
      store.scales = StageRow(Offset(call.scales, block.column), block.n);
      core_.Order(Pipe::kMte2, Pipe::kFixpipe);
    }
    core_.Order(Pipe::kCube, Pipe::kFixpipe);
    const int atomic = core_.registers.atomic;
    if (call.atomic != 0) core_.registers.atomic = call.atomic;
    ascend_c::Run(core_, store);
    core_.registers.atomic = atomic;
    if (store.scale == Scale::kVector) core_.Order(Pipe::kFixpipe, Pipe::kMte2);
    Release(sums_, call.sums & 1);
  }

  static constexpr int64_t kExtraBytes = 4096;

  NativeCore& core_;
  ByteRange l1_;
  SiteId site_ = SiteId::kNone;
  Layout layout_{};
  int l1_slots_ = 1;
  Ring a_ = {Pipe::kMte2, Pipe::kMte1, kFirstOwnFlag};
  Ring b_ = {Pipe::kMte2, Pipe::kMte1, kFirstOwnFlag + 2};
  Ring extra_ = {Pipe::kMte2, Pipe::kMte1, kFirstOwnFlag + 4};
  Ring factors_ = {Pipe::kMte1, Pipe::kCube, kFirstOwnFlag};
  Ring sums_ = {Pipe::kCube, Pipe::kFixpipe, kFirstOwnFlag};
};

namespace {

MatmulEngine& EngineOf(NativeCore& core) {
  if (core.matmul == nullptr) core.matmul = std::make_shared<MatmulEngine>(core);
  return *core.matmul;
}

void Serve(NativeCore& core) {
  Launch::Requests& requests = core.launch.requests[core.index];
  requests.served = true;
  while (!requests.queue.empty() || requests.ended < core.job.lanes) {
    if (requests.queue.empty()) {
      core.Yield();
      continue;
    }
    const auto [asker, work] = std::move(requests.queue.front());
    requests.queue.pop_front();
    core.Await({Channel::Scope::kMailbox, kRequestId, asker});
    work(core);
    core.Signal(Pipe::kFixpipe, {Channel::Scope::kMailbox, kAnswerId, asker});
  }
}

// The cube reaches no UB, so what lies there passes through the system's workspace. Two vector
// cores share the cube's sums, so a block is multiplied and stored in one request.
void Ask(NativeCore& core, abi::Matmul& call) {
  if (call.action == Action::kMultiply && call.accumulate)
    core.Fail(HazardKind::kBadOperand, "Kiln lacks Iterate with partial sums on vector cores");
  if (call.action == Action::kMultiply || call.action == Action::kEnd) return;
  const abi::MatmulShape& s = call.shape;
  const auto is_packed = [](const abi::MatmulOperand& x, bool same_rows, bool same_columns) {
    return x.ref.space != Space::kUB || (x.nz != x.transposed ? same_rows : same_columns);
  };
  if (!is_packed(call.a, s.m == s.single_m, s.ka == s.single_k) ||
      !is_packed(call.b, s.kb == s.single_k, s.n == s.single_n))
    core.Fail(HazardKind::kBadOperand,
              "Kiln lacks a factor in ub that is a slice of a larger matrix; give its own sizes to "
              "SetOrgShape");
  abi::Matmul request = call;
  int part = 0;
  const auto staging = [&](Type type) {
    return Ref{reinterpret_cast<uintptr_t>(core.launch.system_workspace) +
                   (core.index * 4 + part++) * kStagingBytes,
               0, Space::kGlobal, type};
  };
  const auto rounded = [](const abi::MatmulOperand& x, int64_t rows, int64_t columns) {
    return x.nz ? RoundUp(rows, kRows) * RoundUp(columns, kRows) : rows * columns;
  };
  for (const auto& [ref, count] :
       {std::pair(&request.a.ref, rounded(call.a, s.single_m, s.single_k)),
        {&request.b.ref, rounded(call.b, s.single_k, s.single_n)},
        {&request.bias, s.single_n}}) {
    const Ref staged = staging(ref->type);
    if (ref->space != Space::kUB) continue;
    core.Order(Pipe::kVector, Pipe::kMte3);
    core.Order(Pipe::kMte2, Pipe::kMte3);
    Run(core, abi::Copy{.target = staged,
                        .source = std::exchange(*ref, staged),
                        .bytes = count * SizeOf(staged.type),
                        .ragged = true});
  }
  const bool to_ub = call.c.ref.space == Space::kUB;
  if (to_ub) {
    request.c.ref = staging(call.c.ref.type);
    request.sequential = call.action == Action::kStore;
    request.shape.c_columns = s.single_n;
    core.Order(Pipe::kMte2, Pipe::kMte3);
  }
  const auto asker = static_cast<int>(core.index);
  core.launch.requests[core.index / core.job.lanes].queue.emplace_back(
      asker, [request, site = core.site](NativeCore& cube) mutable {
        cube.site = site;
        MatmulEngine& engine = EngineOf(cube);
        if (request.action == Action::kStore) {
          request.action = Action::kMultiply;
          if (request.block == 0) engine.Forget();
          engine.Run(request);
          request.action = Action::kStore;
        }
        engine.Run(request);
      });
  core.Signal(Pipe::kMte3, {Channel::Scope::kMailbox, kRequestId, asker});
  core.Await({Channel::Scope::kMailbox, kAnswerId, asker});
  if (!to_ub) return;
  const Block block(s, call.block);
  const auto [m, n] = call.action == Action::kStore ? std::pair(block.m, block.n)
                                                    : std::pair(s.single_m, s.single_n);
  const int64_t size = SizeOf(call.c.ref.type);
  const int64_t bytes = m * (call.c.nz ? RoundUp(n, kRows) : n) * size;
  // The rows of a block come one after another, or else lie as they do in the whole result.
  const bool spread = call.action == Action::kStore && !call.sequential && !call.c.nz;
  Run(core,
      spread ? abi::Copy{Offset(call.c.ref, block.row * s.single_n + block.column), request.c.ref,
                         m, n * size, s.single_n * size, n * size, true}
             : abi::Copy{
                   .target = call.c.ref, .source = request.c.ref, .bytes = bytes, .ragged = true});
  core.Order(Pipe::kMte2, Pipe::kVector);
  core.Order(Pipe::kMte2, Pipe::kMte3);
}

}  // namespace

void Run(NativeCore& core, abi::Matmul& call) {
  if (call.action == Action::kServe) {
    call.sums = core.job.lanes > 0 ? 1 : 0;
    if (core.job.lanes > 0) Serve(core);
    return;
  }
  const abi::MatmulShape& s = call.shape;
  if (call.action != Action::kEnd) {
    if (std::min({s.base_m, s.base_n, s.base_k}) < 1 ||
        std::min({s.single_m, s.single_n, s.single_k}) < 0)
      core.Fail(HazardKind::kBadOperand, "the Matmul object has no valid tiling");
    if (s.single_m * s.single_n * s.single_k == 0) return;
  }
  if (core.job.core == tile::CoreKind::kCube) return EngineOf(core).Run(call);
  // Where no cube core serves, it runs the same calls itself.
  core.Has(tile::CoreKind::kCube);
  if (core.launch.requests[core.index / core.job.lanes].served) Ask(core, call);
}

void EndMatmuls(NativeCore& core) {
  if (core.matmul != nullptr) core.matmul->Drain();
  if (core.job.core == tile::CoreKind::kVector && core.job.lanes > 0)
    ++core.launch.requests[core.index / core.job.lanes].ended;
}

}  // namespace kiln::simulator::ascend_c
