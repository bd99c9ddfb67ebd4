// The instructions that move data between memories, but for the fixpipe's.
#include <algorithm>

#include "base/arithmetic.h"
#include "ir/tile/latency.h"
#include "simulator/ascend_c/calls.h"
#include "simulator/ascend_c/lanes.h"
#include "simulator/ascend_c/moves.h"

namespace kiln::simulator::ascend_c {
namespace {

constexpr int64_t kRows = tile::kFractalRows;

void Spread(std::byte* to, int64_t bytes, const abi::Ref& value) {
  const int64_t size = std::max<int64_t>(SizeOf(value.type), 1);
  for (int64_t at = 0; at < bytes; at += size)
    std::memcpy(to + at, &value.address, std::min(size, bytes - at));
}

tile::Route RouteTo(Space target) {
  if (target == Space::kGlobal) return tile::Route::kFromCore;
  return target == Space::kUB ? tile::Route::kToUb : tile::Route::kToCube;
}

int64_t GlobalCycles(const NativeCore& core, const abi::Copy& call) {
  return BurstCycles(core.chip, RouteTo(call.target.space), call.runs, call.bytes,
                     call.source_pitch != call.bytes || call.target_pitch != call.bytes);
}

int64_t FeedCycles(const NativeCore& core, Space target, int64_t bytes) {
  return FeedCycles(core.chip, target == Space::kL0A, bytes);
}

std::optional<Pipe> PipeOf(Space target, Space source) {
  const auto is_staging = [](Space space) { return space == Space::kUB || space == Space::kL1; };
  if (source == Space::kGlobal && is_staging(target)) return Pipe::kMte2;
  if (target == Space::kGlobal && is_staging(source)) return Pipe::kMte3;
  if (source == Space::kUB && target == Space::kUB) return Pipe::kVector;
  if (source == Space::kL1 && target == Space::kBias) return Pipe::kMte1;
  if (source == Space::kL1 && target == Space::kScales) return Pipe::kFixpipe;
  return std::nullopt;
}

// Each run lands after its left padding, and the right padding goes on to the end of its block.
void LoadRagged(NativeCore& core, Operation& operation, const abi::Copy& call, const Place& target,
                const Place& source) {
  core.NeedAtMost(std::max(call.left, call.right), core.launch.isa.most_padding_bytes,
                  "the padding, in bytes,");
  const int64_t whole = RoundUp(call.left + call.bytes + call.right, kBlockBytes);
  const abi::Ref padding = call.left + call.right == 0          ? abi::Ref()
                           : call.padding.space != Space::kNone ? call.padding
                                                                : core.registers.padding;
  core.Writes(target, 0, whole, {{call.runs, call.target_pitch}});
  core.Reads(source, 0, call.bytes, {{call.runs, call.source_pitch}});
  operation.pads = padding.space == Space::kNone && whole > call.bytes;
  core.Issue(
      GlobalCycles(core, call),
      [=] {
        for (int64_t run = 0; run < call.runs; ++run) {
          std::byte* const to = target.data() + run * call.target_pitch;
          const std::byte* const from = source.data() + run * call.source_pitch;
          // Without a value of its own, the padding repeats the run's first element.
          abi::Ref value = padding.space != Space::kNone ? padding : abi::Ref{.type = target.type};
          if (padding.space == Space::kNone)
            std::memcpy(&value.address, from, std::min(SizeOf(target.type), call.bytes));
          Spread(to, call.left, value);
          std::memcpy(to + call.left, from, call.bytes);
          Spread(to + call.left + call.bytes, whole - call.left - call.bytes, value);
        }
      },
      [=, pads = operation.pads](Flow& flow) {
        for (int64_t run = 0; run < call.runs; ++run) {
          const ByteRange all = target.Range(run * call.target_pitch, whole);
          if (pads) flow.Pad(0, {all.begin, all.begin + call.left});
          flow.Move(0, all.begin + call.left, 1, source.Range(run * call.source_pitch, call.bytes));
          if (pads) flow.Pad(0, {all.begin + call.left + call.bytes, all.end});
        }
      });
}

// The rows of a convolution's matrix are the windows, and its columns run over the blocks of
// channels, the kernel's rows, its columns and a block's channels.
struct Windows {
  // Where the source has this piece of a row, or -1 for padding. A piece is one pixel of one plane.
  int64_t Find(int64_t row, int64_t piece) const {
    const int64_t taps = call.kernel[0] * call.kernel[1];
    const int64_t y = row / out_width * call.stride[0] +
                      piece % taps / call.kernel[1] * call.dilation[0] - image.top;
    const int64_t x =
        row % out_width * call.stride[1] + piece % call.kernel[1] * call.dilation[1] - image.left;
    if (y < 0 || y >= image.height || x < 0 || x >= image.width || piece / taps >= groups)
      return -1;
    return ((piece / taps * image.height + y) * image.width + x) * pixel_bytes;
  }

  // Calls visit(to, from, bytes), where `from` is -1 for padding.
  void ForEachPiece(auto size, auto&& visit) const {
    constexpr int64_t kWidth = kBlockBytes / size;
    for (int64_t block = 0; block < blocks; ++block) {
      for (int64_t row = 0; row < rows; ++row) {
        if (pixel_bytes < kBlockBytes) {
          const int64_t pieces = kBlockBytes / pixel_bytes;
          for (int64_t i = 0; i < pieces; ++i)
            visit((row / kRows * blocks + block) * kFractalBytes + row % kRows * kBlockBytes +
                      i * pixel_bytes,
                  row < call.rows ? Find(call.first_row + row, (first_block + block) * pieces + i)
                                  : -1,
                  pixel_bytes);
          continue;
        }
        const int64_t from = row < call.rows
                                 ? (plain ? ((first_block + block) * image.height * image.width +
                                             call.first_row + row) *
                                                kBlockBytes
                                          : Find(call.first_row + row, first_block + block))
                                 : -1;
        if (!transposes) {
          visit((row / kRows * blocks + block) * kFractalBytes + row % kRows * kBlockBytes, from,
                Fixed<kBlockBytes>());
          continue;
        }
        // The source's rows are the depth of the product, and its columns those of B or the rows of
        // A.
        const int64_t along = row / kWidth * depth_stride + row % kWidth * size;
        for (int64_t i = 0; i < kWidth; ++i) {
          const int64_t column = block * kWidth + i;
          visit(along + column / kRows * column_stride + column % kRows * kBlockBytes,
                from < 0 ? -1 : from + i * size, size);
        }
      }
    }
  }

  abi::LoadWindows call;
  abi::Image image;
  int64_t out_width, groups, first_block, blocks, rows;
  bool plain;  // The matrix is the source itself.
  bool transposes;
  int64_t depth_stride = 0, column_stride = 0;  // Between the fractals of a transposed target.
  int64_t pixel_bytes = kBlockBytes;            // Less for an image with few channels.
};

}  // namespace

void Run(NativeCore& core, const abi::Copy& call) {
  const Space near = call.source.space == Space::kGlobal ? call.target.space : call.source.space;
  if ((near < Space::kGlobal && !core.Has(NativeCore::KindOf(near))) || call.runs == 0 ||
      call.bytes == 0)
    return;
  if (near == Space::kNone && core.job.core == tile::CoreKind::kCube && core.job.lanes > 0) return;
  const std::optional<Pipe> pipe = PipeOf(call.target.space, call.source.space);
  Operation& operation = core.Begin("copy", pipe.value_or(Pipe::kScalar));
  const Place target =
      core.Find(call.target, {call.target.space}, call.target.space == Space::kBias ? 64 : 0);
  const Place source = core.Find(call.source, {call.source.space});
  if (!pipe || (call.ragged && near != Space::kUB))
    core.Fail(HazardKind::kNotOnChip, core.chip.name,
              " has no such copy between these two memories");
  core.NeedAtMost(call.runs, core.launch.isa.most_runs, "the count of runs");
  if (call.ragged && pipe == Pipe::kMte2) return LoadRagged(core, operation, call, target, source);

  const int atomic = pipe == Pipe::kMte3 ? core.registers.atomic : 0;
  const int64_t widening = BitsOf(target.type) / BitsOf(source.type);
  // The tables take whole units.
  const int64_t bytes =
      target.space == Space::kBias ? RoundUp(call.bytes * widening, 64) / widening : call.bytes;
  core.Touches(target, atomic != 0 ? Access::kAtomicAdd : Access::kWrite, 0, bytes * widening,
               {{call.runs, call.target_pitch}});
  core.Reads(source, 0, bytes, {{call.runs, call.source_pitch}});
  operation.whole_blocks = !call.ragged;
  const int64_t cycles = pipe == Pipe::kVector
                             ? VectorCycles(core.chip, CeilDiv(call.runs * bytes, kRepeatBytes),
                                            core.chip.vector_move_cycles)
                         : pipe == Pipe::kMte2 || pipe == Pipe::kMte3
                             ? GlobalCycles(core, call)
                             : FeedCycles(core, target.space, call.runs * bytes);
  const auto pieces = [runs = call.runs, to = call.target_pitch, from = call.source_pitch,
                       bytes](auto&& visit) {
    for (int64_t run = 0; run < runs; ++run) visit(run * to, run * from, bytes);
  };
  if (atomic == 0 && widening == 1) return IssueMoves(core, cycles, target, 0, source, 1, pieces);
  const Type type = core.registers.atomic_type;
  if (atomic != 0) core.NeedType("atomic", type);
  core.Issue(
      cycles,
      [=] {
        pieces([&](int64_t to, int64_t from, int64_t length) {
          if (atomic != 0)
            return ApplyAtomically(atomic, type, target.data() + to, source.data() + from,
                                   length / SizeOf(type));
          LoadFloats(source.type, source.data() + from,
                     reinterpret_cast<float*>(target.data() + to), length / 2);
        });
      },
      [=](Flow& flow) {
        pieces([&](int64_t to, int64_t from, int64_t length) {
          for (int64_t at = 0; at + 2 <= length; at += 2)
            flow.Put(0, target.Range(to + at * widening, 2 * widening),
                     flow.Of(1, source.Range(from + at, 2)));
        });
      });
}

void Run(NativeCore& core, const abi::NdToNz& call) {
  if (!core.Has(NativeCore::KindOf(call.target.space)) ||
      call.matrices * call.rows * call.columns == 0)
    return;
  core.Begin("nd2nz", Pipe::kMte2);
  const Place target = core.Find(call.target, {Space::kL1, Space::kUB});
  const Place source = core.Find(call.source, {Space::kGlobal});
  const int64_t size = std::max<int64_t>(SizeOf(source.type), 1);
  const int64_t bytes = call.columns * size;
  const int64_t blocks = CeilDiv(bytes, kBlockBytes);
  core.Writes(target, 0, kBlockBytes,
              {{call.rows, call.target_row_stride * kBlockBytes},
               {blocks, call.target_block_stride * kBlockBytes},
               {call.matrices, call.target_matrix_stride * size}});
  core.Reads(source, 0, bytes,
             {{call.rows, call.source_row_stride * size},
              {call.matrices, call.source_matrix_stride * size}});
  const auto pieces = [=](auto&& visit) {
    for (int64_t matrix = 0; matrix < call.matrices; ++matrix) {
      for (int64_t row = 0; row < call.rows; ++row) {
        int64_t to =
            matrix * call.target_matrix_stride * size + row * call.target_row_stride * kBlockBytes;
        const int64_t from =
            (matrix * call.source_matrix_stride + row * call.source_row_stride) * size;
        for (int64_t at = 0; at < bytes;
             at += kBlockBytes, to += call.target_block_stride * kBlockBytes)
          visit(to, from + at, std::min(kBlockBytes, bytes - at));
      }
    }
  };
  core.Issue(
      BurstCycles(core.chip, RouteTo(target.space), call.matrices * call.rows, bytes,
                  call.source_row_stride != call.columns),
      [=] {
        pieces(
            [to = target.data(), from = source.data()](int64_t at, int64_t offset, int64_t length) {
              if (length == kBlockBytes)
                return void(std::memcpy(to + at, from + offset, kBlockBytes));
              std::memset(to + at, 0, kBlockBytes);
              std::memcpy(to + at, from + offset, length);
            });
      },
      [=](Flow& flow) {
        pieces([&](int64_t at, int64_t offset, int64_t length) {
          flow.Move(0, target.offset + at, 1, source.Range(offset, length));
        });
      });
}

void Run(NativeCore& core, const abi::LoadFractals& call) {
  using Turn = abi::LoadFractals::Turn;
  if (!core.Has(tile::CoreKind::kCube) || call.repeats == 0) return;
  const bool from_global = call.source.space == Space::kGlobal;
  core.Begin("load2d", from_global ? Pipe::kMte2 : Pipe::kMte1);
  const Place target = from_global ? core.Find(call.target, {Space::kL1, Space::kL0A, Space::kL0B})
                                   : core.Find(call.target, {Space::kL0A, Space::kL0B});
  const Place source = core.Find(call.source, {Space::kL1, Space::kGlobal});
  if (call.turn != Turn::kNone) {
    if (from_global)
      core.Fail(HazardKind::kNotOnChip, core.chip.name, " transposes only what it loads from l1");
    core.NeedType(call.turn == Turn::kFractals ? "load_transposed" : "load_squares", source.type);
  }
  const int64_t fractals = call.turn == Turn::kNone || SizeOf(source.type) == 2 ? 1
                           : source.type == Type::kI4                           ? 4
                                                                                : 2;
  const int64_t unit = fractals * kFractalBytes;
  core.Writes(target, 0, kFractalBytes,
              {{fractals, call.fractal_stride * kFractalBytes},
               {call.repeats, call.target_stride * kFractalBytes}});
  core.Reads(source, call.first * unit, unit, {{call.repeats, call.source_stride * unit}});
  const int64_t cycles = from_global ? BurstCycles(core.chip, RouteTo(target.space), call.repeats,
                                                   unit, call.source_stride != 1)
                                     : FeedCycles(core, target.space, call.repeats * unit);
  const auto each = [=](auto&& visit) {
    for (int64_t repeat = 0; repeat < call.repeats; ++repeat)
      visit(repeat * call.target_stride * kFractalBytes,
            (call.first + repeat * call.source_stride) * unit);
  };
  if (call.turn == Turn::kNone)
    return IssueMoves(core, cycles, target, 0, source, 1, [=](auto&& visit) {
      each([&](int64_t to, int64_t from) { visit(to, from, Fixed<kFractalBytes>()); });
    });
  if (source.type == Type::kI4) {
    return core.Issue(cycles, [=] {
      constexpr int64_t kSide = 64;
      each([&](int64_t to, int64_t from) {
        for (int64_t i = 0; i < kSide * kSide; ++i) {
          StoreInteger(Type::kI4,
                       LoadInteger(Type::kI4, source.data() + from, i % kSide * kSide + i / kSide),
                       target.data() + to + i / kSide / kRows * call.fractal_stride * kFractalBytes,
                       i % (kSide * kRows));
        }
      });
    });
  }
  // Two fractals make a square: one above the other for 8 bits, and side by side for 32.
  WithSize(SizeOf(source.type), [&](auto size) {
    IssueMoves(core, cycles, target, 0, source, 1, [=](auto&& visit) {
      constexpr int64_t kWidth = kBlockBytes / decltype(size)::value;
      constexpr int64_t kSide = std::max(kWidth, kRows);
      const auto at = [](int64_t row, int64_t column, int64_t stride) {
        return (row / kRows + column / kWidth) * stride + row % kRows * kBlockBytes +
               column % kWidth * (kBlockBytes / kWidth);
      };
      const int64_t stride = call.fractal_stride * kFractalBytes;
      each([&](int64_t to, int64_t from) {
        for (int64_t row = 0; row < kSide; ++row) {
          for (int64_t column = 0; column < kSide; ++column)
            visit(to + at(row, column, stride), from + at(column, row, kFractalBytes), size);
        }
      });
    });
  });
}

void Run(NativeCore& core, const abi::LoadWindows& call) {
  if (!core.Has(tile::CoreKind::kCube)) return;
  core.NeedType(call.transpose || call.target.space == Space::kL0B ? "load_windows_transposed"
                                                                   : "load_windows",
                call.source.type);
  LoadWindowsOfAnyType(core, call);
}

void LoadWindowsOfAnyType(NativeCore& core, const abi::LoadWindows& call) {
  if (call.image != nullptr) core.registers.image = *call.image;
  if (call.padding.space != Space::kNone) core.registers.load_padding = call.padding;
  const abi::Image image = core.registers.image;
  if (image.height * image.width * call.channels * call.rows * call.columns * call.kernel[0] *
          call.kernel[1] ==
      0)
    return;
  core.Begin("load3d", Pipe::kMte1);
  const Place target = core.Find(call.target, {Space::kL0A, Space::kL0B});
  const Place source = core.Find(call.source, {Space::kL1});
  const int64_t width = kBlockBytes * 8 / BitsOf(source.type);
  const bool is_narrow = call.channels < width && call.channels >= 4 &&
                         width % call.channels == 0 && !call.transpose &&
                         target.space == Space::kL0A;
  if (call.channels % width != 0 && !is_narrow)
    core.Fail(HazardKind::kBadOperand, "Kiln lacks LoadData with a channelSize, here ",
              call.channels, ", that is neither a multiple of ", width,
              " nor, with no transposing, a divisor of it");
  if (call.first_column % width != 0)
    core.Fail(HazardKind::kNotOnChip, "kStartPt must be a multiple of ", width);
  const int64_t reach =
      image.width + image.left + image.right - call.dilation[1] * (call.kernel[1] - 1);
  if (reach < 1 || call.stride[0] * call.stride[1] == 0)
    core.Fail(HazardKind::kBadOperand, "the kernel is wider than the image, or a stride is 0");
  const bool transposes = call.transpose || target.space == Space::kL0B;
  const int64_t pixels = image.height * image.width;
  Windows windows = {call,
                     image,
                     CeilDiv(reach, call.stride[1]),
                     CeilDiv(call.channels, width),
                     call.first_column / width,
                     CeilDiv(call.columns, width),
                     RoundUp(call.rows, !transposes                   ? kRows
                                        : target.space == Space::kL0B ? width
                                                                      : std::max(width, kRows)),
                     false,
                     transposes};
  if (is_narrow) windows.pixel_bytes = call.channels * kBlockBytes / width;
  windows.plain = !is_narrow &&
                  call.kernel[0] * call.kernel[1] * call.stride[0] * call.stride[1] == 1 &&
                  image.left + image.right + image.top + image.bottom == 0 &&
                  call.first_row + call.rows <= pixels &&
                  windows.first_block + windows.blocks <= windows.groups;
  const int64_t depth_fractals = windows.rows / width;
  const int64_t column_fractals = CeilDiv(call.columns, kRows);
  windows.depth_stride = (target.space == Space::kL0B ? column_fractals : 1) * kFractalBytes;
  windows.column_stride = (target.space == Space::kL0B ? 1 : depth_fractals) * kFractalBytes;
  const int64_t bytes =
      (transposes ? depth_fractals * column_fractals : windows.rows / kRows * windows.blocks) *
      kFractalBytes;
  if (transposes && windows.blocks * width > column_fractals * kRows)
    core.Fail(HazardKind::kBadOperand, "a transposed load takes whole blocks of columns");
  core.Writes(target, 0, bytes);
  if (windows.plain) {
    core.Reads(source, (windows.first_block * pixels + call.first_row) * kBlockBytes,
               call.rows * kBlockBytes, {{windows.blocks, pixels * kBlockBytes}});
  } else {
    core.Reads(source, 0, windows.groups * pixels * windows.pixel_bytes);
  }
  std::array<std::byte, kBlockBytes> padding{};
  Spread(padding.data(), kBlockBytes, core.registers.load_padding);
  WithSize(std::max<int64_t>(SizeOf(source.type), 1), [&](auto size) {
    core.Issue(
        FeedCycles(core, target.space, bytes),
        [=] {
          windows.ForEachPiece(size, [&, to = target.data(), from = source.data()](
                                         int64_t at, int64_t offset, auto length) {
            std::memcpy(to + at, offset < 0 ? padding.data() : from + offset, length);
          });
        },
        [=](Flow& flow) {
          windows.ForEachPiece(size, [&](int64_t at, int64_t offset, int64_t length) {
            if (offset >= 0) flow.Move(0, target.offset + at, 1, source.Range(offset, length));
          });
        });
  });
}

void Run(NativeCore& core, const abi::FillBlocks& call) {
  if (!core.Has(tile::CoreKind::kCube) || call.repeats * call.length == 0) return;
  const bool in_l1 = call.target.space == Space::kL1;
  core.Begin("fill", in_l1 ? Pipe::kMte2 : Pipe::kMte1);
  core.NeedType("fill", call.value.type);
  const Place target = core.Find(call.target, {Space::kL1, Space::kL0A, Space::kL0B});
  const int64_t unit = in_l1 ? kBlockBytes : kFractalBytes;
  core.Writes(target, 0, call.length * unit, {{call.repeats, (call.length + call.gap) * unit}});
  core.Issue(in_l1 ? TransferCycles(core.chip, RateOf(core.chip, tile::Route::kToCube),
                                    call.repeats, call.length * unit)
                   : FeedCycles(core, target.space, call.repeats * call.length * unit),
             [=] {
               for (int64_t repeat = 0; repeat < call.repeats; ++repeat)
                 Spread(target.data() + repeat * (call.length + call.gap) * unit,
                        call.length * unit, call.value);
             });
}

}  // namespace kiln::simulator::ascend_c
