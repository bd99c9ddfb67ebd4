// The cube's product, and the fixpipe's stores of its sums.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "base/arithmetic.h"
#include "ir/tile/latency.h"
#include "simulator/ascend_c/calls.h"
#include "simulator/values/gemm.h"
#include "simulator/values/simd.h"

namespace kiln::simulator::ascend_c {
namespace {

constexpr int64_t kRows = tile::kFractalRows;
constexpr int64_t kSumBytes = 4;

struct Product {
  // These count elements. A is Zz, B is Zn and C is Nz.
  int64_t InA(int64_t row, int64_t depth) const {
    return m == 1 ? depth
                  : (row / kRows * a_fractals + depth / width) * kRows * width +
                        row % kRows * width + depth % width;
  }
  int64_t InB(int64_t depth, int64_t column) const {
    return (depth / width * (columns / kRows) + column / kRows) * kRows * width +
           column % kRows * width + depth % width;
  }
  int64_t InC(int64_t row, int64_t column) const {
    return (column / kRows * rows + row) * kRows + column % kRows;
  }

  void operator()() const {
    for (int64_t column = 0; bias.base != nullptr && column < columns; column += kRows) {
      for (int64_t row = 0; row < m; ++row)
        std::memcpy(c.data() + InC(row, column) * kSumBytes, bias.data() + column * kSumBytes,
                    kRows * kSumBytes);
    }
    IsFloat(a.type) ? OnFloats() : OnIntegers();
  }

  // The factors are brought into the layout of Gemm, B a piece at a time so that it stays in the
  // cache.
  void OnFloats() const {
    constexpr int64_t kPiece = 64;
    const int64_t depth = RoundUp(k, kRows);
    const int64_t size = SizeOf(a.type);
    thread_local std::vector<float> left, right;
    left.resize(std::max<size_t>(left.size(), rows * depth + kSimdFloats));
    right.resize(std::max<size_t>(right.size(), kPiece * depth));
    const int64_t height = m == 1 || width != kRows ? 1 : kRows;
    for (int64_t row = 0; row < m; row += height) {
      for (int64_t at = 0; at < k; at += width)
        LoadFloats(a.type, a.data() + InA(row, at) * size,
                   &left[(at / kRows * rows + row) * kRows + at % kRows], height * width);
    }
    for (int64_t first = 0; first < columns; first += kPiece) {
      const int64_t count = std::min(kPiece, columns - first);
      for (int64_t column = 0; column < count; column += kRows) {
        for (int64_t at = 0; at < k; at += width) {
          alignas(64) std::array<float, kRows * kRows> fractal;
          LoadFloats(b.type, b.data() + InB(at, first + column) * size, fractal.data(),
                     kRows * width);
          float* const to = &right[column * depth + at * kRows];
          for (int64_t i = 0; i < width; ++i) {
            for (int64_t j = 0; j < kRows; ++j) to[i * kRows + j] = fractal[j * width + i];
          }
        }
      }
      Gemm({m, count, k, left.data(), rows * kRows,
            reinterpret_cast<const std::byte*>(right.data()), ir::DType::kF32, depth * kRows,
            reinterpret_cast<float*>(c.data()) + InC(0, first), kRows, rows * kRows, accumulate});
    }
  }

  void OnIntegers() const {
    std::vector<int16_t> left(m * k), right(columns * k);
    for (int64_t at = 0; at < k; ++at) {
      for (int64_t row = 0; row < m; ++row)
        left[row * k + at] = static_cast<int16_t>(LoadInteger(a.type, a.data(), InA(row, at)));
      for (int64_t column = 0; column < columns; ++column)
        right[column * k + at] =
            static_cast<int16_t>(LoadInteger(b.type, b.data(), InB(at, column)));
    }
    for (int64_t row = 0; row < m; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        int32_t sum = 0;
        for (int64_t at = 0; at < k; ++at) sum += left[row * k + at] * right[column * k + at];
        StoreInteger(Type::kI32,
                     sum + (accumulate ? LoadInteger(Type::kI32, c.data(), InC(row, column)) : 0),
                     c.data(), InC(row, column));
      }
    }
  }

  // The operands are C, A, B, and then the bias or C's earlier sums.
  void Trace(Flow& flow) const {
    const int64_t bits = BitsOf(a.type);
    std::vector<Taint> of_rows(m), of_columns(columns);
    for (int64_t at = 0; at < k; at += width) {
      const int64_t bytes = CeilDiv(std::min(width, k - at) * bits, 8);
      for (int64_t row = 0; row < m; ++row)
        of_rows[row] = std::max(of_rows[row], flow.Of(1, a.Range(InA(row, at) * bits / 8, bytes)));
      for (int64_t j = 0; j < columns; ++j)
        of_columns[j] = std::max(of_columns[j], flow.Of(2, b.Range(InB(at, j) * bits / 8, bytes)));
    }
    for (int64_t column = 0; column < columns; column += kRows) {
      for (int64_t row = 0; row < m; ++row) {
        for (int64_t j = column; j < column + kRows; ++j) {
          const ByteRange sum = c.Range(InC(row, j) * kSumBytes, kSumBytes);
          const Taint start =
              !accumulate
                  ? 0
                  : flow.Of(3, bias.base != nullptr ? bias.Range(j * kSumBytes, kSumBytes) : sum);
          flow.Put(0, sum, std::max({of_rows[row], of_columns[j], start}));
        }
      }
    }
  }

  Place c, a, b, bias;
  int64_t m, k;
  int64_t rows, columns;  // In whole fractals.
  int64_t width;          // Of a factor's fractal.
  int64_t a_fractals;     // In one row of them.
  bool accumulate;
};

// A scale is a float of which 10 bits of mantissa count, a shift, an offset and a bit for the sign.
void Quantize(Type from, const std::byte* sum, uint64_t word, bool relu, Type to,
              std::byte* result) {
  const auto scale = std::bit_cast<float>(static_cast<uint32_t>(word) & 0xFFFFE000);
  auto value = static_cast<float>(LoadNumber(from, sum, 0));
  if (from == Type::kI32 && (word >> 36 & 1) != 0)
    value = static_cast<float>(std::clamp<int64_t>(
        LoadInteger(from, sum, 0) >> ((word >> 32 & 0xF) + 1), INT16_MIN, INT16_MAX));
  value = relu && value < 0 ? 0 : value * scale;
  if (IsFloat(to)) return StoreNumber(to, value, abi::Rounding::kRint, result, 0);
  const int64_t offset = static_cast<int64_t>(word << 18) >> 55;
  StoreNumber((word >> 46 & 1) != 0 ? Type::kI8 : Type::kU8,
              std::clamp(std::rint(value), -256.0F, 255.0F) + static_cast<float>(offset),
              abi::Rounding::kRint, result, 0);
}

struct Store {
  // Calls visit(to, from, column, count) for each piece of a row. The offsets count bytes.
  void ForEachPiece(auto&& visit) const {
    const int64_t size = SizeOf(target.type);
    const int64_t step = std::min(width, kRows);
    for (int64_t matrix = 0; matrix < call.matrices; ++matrix) {
      for (int64_t row = 0; row < call.m; ++row) {
        for (int64_t column = 0; column < call.n; column += step) {
          const int64_t block = column / width;
          const int64_t to =
              call.row_major
                  ? (matrix * call.target_matrix_stride + row * call.target_stride + column) * size
                  : block * call.target_stride * kBlockBytes +
                        (row * std::min(width, call.n - block * width) + column % width) * size;
          const int64_t from = (matrix * call.source_matrix_stride * kRows +
                                column / kRows * call.source_stride + row) *
                                   kRows +
                               column % kRows;
          visit(to, from * kSumBytes, column, std::min(step, call.n - column));
        }
      }
    }
  }

  void operator()() const {
    ForEachPiece([&](int64_t to, int64_t from, int64_t column, int64_t count) {
      alignas(64) std::array<std::byte, kRows * kSumBytes> converted;
      std::byte* const out = atomic != 0 ? converted.data() : target.data() + to;
      const std::byte* const sums = source.data() + from;
      if (call.scale >= abi::Fixpipe::Scale::kScalar) {
        for (int64_t i = 0; i < count; ++i) {
          const uint64_t word = scales.base != nullptr
                                    ? LoadInteger(Type::kU64, scales.data(), column + i)
                                    : call.scalar;
          Quantize(source.type, sums + i * kSumBytes, word, call.relu, target.type,
                   out + i * SizeOf(target.type));
        }
      } else if (source.type == Type::kI32) {
        for (int64_t i = 0; i < count; ++i)
          StoreInteger(
              Type::kI32,
              std::max<int64_t>(LoadInteger(Type::kI32, sums, i), call.relu ? 0 : INT32_MIN), out,
              i);
      } else {
        alignas(64) std::array<float, kRows> values{};
        std::memcpy(values.data(), sums, count * kSumBytes);
        for (int64_t i = 0; call.relu && i < count; ++i) values[i] = values[i] <= 0 ? 0 : values[i];
        StoreFloats(target.type, values.data(), out, count);
      }
      if (atomic != 0) ApplyAtomically(atomic, target.type, target.data() + to, out, count);
    });
  }

  abi::Fixpipe call;
  Place target, source, scales;
  int64_t width;  // Of a block of columns in the target.
  int atomic;
};

bool Converts(Type from, Type to, abi::Fixpipe::Scale scale) {
  if (from != Type::kF32 && from != Type::kI32) return false;
  if (scale == abi::Fixpipe::Scale::kNone) return from == to;
  if (scale == abi::Fixpipe::Scale::kCast)
    return from == Type::kF32 && (to == Type::kF16 || to == Type::kBF16);
  return to == Type::kI8 || to == Type::kU8 || (from == Type::kI32 && to == Type::kF16);
}

}  // namespace

void Run(NativeCore& core, const abi::Mmad& call) {
  if (!core.Has(tile::CoreKind::kCube) || call.m * call.n * call.k == 0) return;
  const tile::Isa& isa = core.launch.isa;
  const Type type = call.a.type;
  core.NeedType("mmad", type);
  if (call.b.type != type || call.c.type != (IsFloat(type) ? Type::kF32 : Type::kI32))
    core.Fail(HazardKind::kNotOnChip, core.chip.name,
              " multiplies two factors of one type, into f32 or for integers i32");
  core.NeedAtMost(std::max({call.m, call.n, call.k}), isa.largest_product, "a size of the product");
  const int64_t width = kBlockBytes * 8 / BitsOf(type);
  const bool has_bias = call.bias.space != Space::kNone;
  const Product product = {core.Find(call.c, {Space::kL0C}, isa.sum_alignment),
                           core.Find(call.a, {Space::kL0A}),
                           core.Find(call.b, {Space::kL0B}),
                           has_bias ? core.Find(call.bias, {Space::kBias}, 64) : Place(),
                           call.m,
                           call.k,
                           RoundUp(call.m, kRows),
                           RoundUp(call.n, kRows),
                           width,
                           CeilDiv(call.align_k ? RoundUp(call.k, kRows) : call.k, width),
                           call.accumulate || has_bias};
  const int64_t bytes = product.rows * product.columns * kSumBytes;
  for (auto store = core.unit_stores.begin();
       call.unit_flag != 0 && store != core.unit_stores.end();) {
    if (!store->first.Overlaps(product.c.Range(0, bytes))) {
      ++store;
      continue;
    }
    core.Wait(Pipe::kFixpipe, Pipe::kCube, store->second);
    store = core.unit_stores.erase(store);
  }
  // A product of few fractals is still in the cube's pipeline when the next one starts.
  constexpr int64_t kFractalsInFlight = 10;
  core.Begin("mmad", Pipe::kCube).overtakes =
      product.rows * product.columns < kFractalsInFlight * kRows * kRows;
  const int64_t depth = CeilDiv(call.k, width);
  core.Writes(product.c, 0, bytes);
  call.m == 1 ? core.Reads(product.a, 0, depth * kBlockBytes)
              : core.Reads(product.a, 0, depth * kFractalBytes,
                           {{product.rows / kRows, product.a_fractals * kFractalBytes}});
  core.Reads(product.b, 0, depth * product.columns * kBlockBytes);
  if (product.accumulate)
    has_bias ? core.Reads(product.bias, 0, product.columns * kSumBytes)
             : core.Reads(product.c, 0, bytes);
  const ir::DType timed = type == Type::kF32 ? ir::DType::kF32
                          : IsFloat(type)    ? ir::DType::kF16
                                             : ir::DType::kI8;
  core.Issue(
      MmadCycles(core.chip, timed, call.m, call.n, type == Type::kI4 ? CeilDiv(call.k, 2) : call.k),
      product, [product](Flow& flow) { product.Trace(flow); });
}

void Run(NativeCore& core, const abi::Fixpipe& given) {
  if (!core.Has(tile::CoreKind::kCube)) return;
  abi::Fixpipe call = given;
  const Registers& registers = core.registers;
  if (call.from_registers) {
    call.scalar = registers.scale;
    call.scales = registers.scales;
    call.matrices = static_cast<int64_t>(registers.matrices[0]);
    call.source_matrix_stride = static_cast<int64_t>(registers.matrices[1]);
    call.target_matrix_stride = static_cast<int64_t>(registers.matrices[2]);
  }
  if (!call.row_major) call.matrices = 1;
  if (call.m * call.n * call.matrices == 0) return;
  if (call.unit_flag != 0) core.Order(Pipe::kCube, Pipe::kFixpipe);
  Operation& operation = core.Begin("fixpipe", Pipe::kFixpipe);
  core.NeedAtMost(call.n, core.launch.isa.largest_product, "nSize");
  if (!Converts(call.source.type, call.target.type, call.scale))
    core.Fail(HazardKind::kNotOnChip, "with this quantPre, ", core.chip.name, " does not store ",
              NameOf(call.source.type), " as ", NameOf(call.target.type));
  const int64_t size = SizeOf(call.target.type);
  const int64_t width = call.row_major        ? kRows
                        : size == 1           ? 2 * kRows
                        : call.split_channels ? kRows / 2
                                              : kRows;
  const Store store = {call,
                       core.Find(call.target, {Space::kGlobal, Space::kL1}),
                       core.Find(call.source, {Space::kL0C}),
                       call.scale == abi::Fixpipe::Scale::kVector
                           ? core.Find(call.scales, {Space::kL1, Space::kScales})
                           : Place(),
                       width,
                       call.target.space == Space::kGlobal ? registers.atomic : 0};
  const Access access = store.atomic != 0 ? Access::kAtomicAdd : Access::kWrite;
  if (call.row_major) {
    core.Touches(
        store.target, access, 0, call.n * size,
        {{call.m, call.target_stride * size}, {call.matrices, call.target_matrix_stride * size}});
  } else {
    const int64_t stride = call.target_stride * kBlockBytes;
    if (call.n >= width)
      core.Touches(store.target, access, 0, call.m * width * size, {{call.n / width, stride}});
    if (call.n % width != 0)
      core.Touches(store.target, access, call.n / width * stride, call.m * (call.n % width) * size,
                   {});
  }
  constexpr int64_t kRowBytes = kRows * kSumBytes;
  const int read = core.Reads(store.source, 0, call.m * kRowBytes,
                              {{CeilDiv(call.n, kRows), call.source_stride * kRowBytes},
                               {call.matrices, call.source_matrix_stride * kRows * kRowBytes}});
  const int scales = store.scales.base != nullptr ? core.Reads(store.scales, 0, call.n * 8) : -1;
  const ByteRange sums = operation.operands[read].bytes.bounds;
  const tile::Footprint& bursts = operation.operands[0].bytes;
  core.Issue(
      std::max(BurstCycles(core.chip, tile::Route::kFromSums, bursts.runs(), bursts.run, true),
               SumCycles(core.chip, call.matrices * RoundUp(call.m, kRows), call.n)),
      store, [=](Flow& flow) {
        store.ForEachPiece([&](int64_t to, int64_t from, int64_t column, int64_t count) {
          for (int64_t i = 0; i < count; ++i) {
            const Taint scale =
                scales < 0 ? 0 : flow.Of(scales, store.scales.Range((column + i) * 8, 8));
            flow.Put(0, store.target.Range(to + i * size, size),
                     std::max(scale,
                              flow.Of(read, store.source.Range(from + i * kSumBytes, kSumBytes))));
          }
        });
      });
  if (call.unit_flag == 0) return;
  // Ids 10 to 14 are for these. With all of them taken, the cube waits for the oldest store.
  constexpr size_t kIds = 5;
  auto& stores = core.unit_stores;
  if (stores.size() == kIds) {
    core.Wait(Pipe::kFixpipe, Pipe::kCube, stores.front().second);
    stores.erase(stores.begin());
  }
  int id = kFirstOwnFlag + 2;
  while (std::ranges::count(stores, id, &std::pair<ByteRange, int>::second) > 0) ++id;
  core.Set(Pipe::kFixpipe, Pipe::kCube, id);
  stores.emplace_back(sums, id);
}

}  // namespace kiln::simulator::ascend_c
