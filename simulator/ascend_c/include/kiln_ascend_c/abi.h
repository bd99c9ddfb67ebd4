// What compiled Ascend C and the simulator say to one another. The headers turn each call into one
// of these structs, and the simulator does the rest, so a kernel compiles quickly. Both sides
// include this file, and it needs no library.
#ifndef KILN_ASCEND_C_ABI_H_
#define KILN_ASCEND_C_ABI_H_

#include <cstddef>
#include <cstdint>

namespace kiln::abi {

// As a default argument, this is the caller's place.
struct Site {
  explicit constexpr Site(const char* in = __builtin_FILE(), int at = __builtin_LINE())
      : file(in), line(at) {}
  const char* file;
  int line;
};

enum class Type : uint8_t {
  kF32,
  kF16,
  kBF16,
  kI4,
  kI8,
  kU8,
  kI16,
  kU16,
  kI32,
  kU32,
  kI64,
  kU64,
  kF64
};

constexpr int BitsOf(Type type) {
  constexpr int kBits[] = {32, 16, 16, 4, 8, 8, 16, 16, 32, 32, 64, 64, 64};
  return kBits[static_cast<int>(type)];
}

// The first five are those of tile::Memory, in its order.
enum class Space : uint8_t {
  kUB,
  kL1,
  kL0A,
  kL0B,
  kL0C,
  kBias,
  kScales,
  kGlobal,
  kImmediate,
  kNone
};

// These are those of tile::Pipe, in its order, and then all of them.
enum class Pipe : uint8_t { kScalar, kVector, kCube, kMte1, kMte2, kMte3, kFixpipe, kAll };

// The start of an operand. An on-chip address is an offset, or a host address within that memory.
// An immediate's address holds its bits.
struct Ref {
  uint64_t address = 0;
  int32_t region = 0;  // 0 if it did not come from a buffer.
  Space space = Space::kNone;
  Type type = Type::kU8;
  bool bypasses_l2 = false;
};

struct Strided {
  static constexpr int kDense = -1;

  Ref ref;
  int block = 1;  // These count blocks of 32 bytes, unless an instruction says otherwise.
  int repeat = kDense;
};

// Which lanes of how many repeats a vector instruction computes.
struct Lanes {
  enum class Kind : uint8_t {
    kRegister,  // Those that the mask register names.
    kLeading,   // The first `low`. This and the next also set the register.
    kBits,
    kTotal,  // `low` elements in a row. The register is then reset.
  };
  Kind kind = Kind::kRegister;
  uint64_t low = 0;
  uint64_t high = 0;
  int64_t repeats = 1;
};

enum class VectorOp : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMax,
  kMin,
  kAnd,
  kOr,
  kNot,
  kShiftLeft,
  kShiftRight,
  kAbs,
  kExp,
  kLn,
  kSqrt,
  kRsqrt,
  kReciprocal,
  kRelu,
  kLeakyRelu,
  kAxpy,
  kMulAddDst,
  kFusedMulAdd,
  kFusedMulAddRelu,
  kAddRelu,
  kSubRelu,
  kDuplicate,
  kCopy,
  kIndex,
  kCast,
};
enum class Rounding : uint8_t { kNone, kRint, kFloor, kCeil, kRound, kTrunc, kOdd };
enum class Comparison : uint8_t { kLess, kGreater, kEqual, kLessEqual, kGreaterEqual, kNotEqual };

struct Elementwise {
  VectorOp op;
  Lanes lanes;
  Strided target, a, b;
  Rounding rounding = Rounding::kNone;  // A right shift rounds with anything else.
};

// Without a target, the bits go to the comparison register.
struct Compare {
  Comparison comparison;
  Lanes lanes;
  Ref target;
  Strided a, b;
};

// Without `bits` or `b`, the comparison register gives them, or their address.
struct Select {
  bool reuses_bits;
  Lanes lanes;
  Ref bits;
  Strided target, a, b;
};

struct Reduce {
  enum class Over : uint8_t { kPair, kBlock, kRepeat, kAll };
  enum class Result : uint8_t { kValueIndex, kIndexValue, kValue, kIndex };
  VectorOp op;
  Over over;
  Lanes lanes;
  Strided target;  // Its repeat stride counts the results of one repeat.
  Strided source;
  Result result = Result::kValue;
};

struct Gather {
  bool blocks;  // It gathers 8 blocks to a repeat, and has no mask.
  Lanes lanes;
  Strided target;
  Ref source, offsets;
  uint64_t base = 0;
};

struct GatherMask {
  Ref target;
  Strided source;
  Strided pattern;  // An immediate names a built-in one.
  int64_t count;    // Of a repeat; or -1 for a whole one; or -2 if the mask register decides.
  int64_t repeats;
  uint64_t kept = 0;
};

struct BroadcastBlocks {
  Strided target;
  Ref source;
  int64_t repeats;
};

// Sixteen blocks become sixteen others.
struct TransposeBlocks {
  Ref targets[16], sources[16];
  int64_t repeats = 1, target_stride = 0, source_stride = 0;
  bool target_high = false, source_high = false;
};

struct Sort32 {
  Ref target, scores, indices;
  int64_t repeats;
};

struct MergeSort {
  Ref target, sources[4];
  int64_t lengths[4];
  int lists;
  bool stops_early;
  int64_t repeats;
};

// All in bytes. A pitch is from the start of one run to that of the next.
struct Copy {
  Ref target, source;
  int64_t runs = 1, bytes = 0, target_pitch = 0, source_pitch = 0;
  bool ragged = false;
  int64_t left = 0, right = 0;  // The padding of a ragged load.
  Ref padding = {};             // Its value, if it has one.
};

// The strides in global memory count elements, and those on chip blocks, but for the matrix stride.
struct NdToNz {
  Ref target, source;
  int64_t matrices, rows, columns, source_matrix_stride, source_row_stride, target_block_stride,
      target_row_stride, target_matrix_stride;
};

// Strides count fractals, or squares of them in the source.
struct LoadFractals {
  enum class Turn : uint8_t { kNone, kFractals, kSquares };
  Ref target, source;
  int64_t first, repeats, source_stride, target_stride;
  Turn turn = Turn::kNone;
  int64_t fractal_stride = 1;  // Between the fractals of one square in the target.
};

struct Image {
  int64_t height = 0, width = 0, left = 0, right = 0, top = 0, bottom = 0;
};

// Without an image or a padding, the registers give them.
struct LoadWindows {
  Ref target, source;
  int64_t channels, rows, columns, first_row = 0, first_column = 0;
  bool transpose = false;
  const Image* image = nullptr;
  Ref padding = {};
  int64_t kernel[2] = {1, 1}, stride[2] = {1, 1}, dilation[2] = {1, 1};  // Height, then width.
};

// The lengths count blocks in L1, and fractals in L0.
struct FillBlocks {
  Ref target, value;
  int64_t repeats, length, gap;
};

struct Mmad {
  Ref c, a, b;
  int64_t m, n, k;
  bool accumulate = false;
  Ref bias = {};
  bool align_k = false;
  int unit_flag = 0;
};

struct Fixpipe {
  enum class Scale : uint8_t { kNone, kCast, kScalar, kVector };
  Ref target, source;
  int64_t m, n, source_stride, target_stride;
  bool row_major = true;
  Scale scale = Scale::kNone;
  uint64_t scalar = 0;
  Ref scales = {};
  bool relu = false, split_channels = false;
  int unit_flag = 0;
  int64_t matrices = 1, source_matrix_stride = 0, target_matrix_stride = 0;
  bool from_registers = false;  // They give the scales and the matrices.
};

// Writes or reads one of a core's registers.
struct Register {
  enum class Name : uint8_t {
    kMaskMode,
    kMask,
    kAtomicOp,
    kAtomicType,
    kDequantScale,
    kPadding,
    kLoadPadding,
    kImage,
    kFixpipeScalar,
    kFixpipeScales,
    kFixpipeMatrices,
    kLoadComparison,
    kStoreComparison,
    kReduction,
    kMerged,
    kSystemCycle,
    kScalarWork,  // Cycles, operations and divisions.
  };
  Name name;
  uint64_t values[4] = {};
  Ref ref = {};
  Image image = {};
};

struct Flag {
  enum class Action : uint8_t { kSet, kWait, kBarrier, kTakeId, kReturnId, kPeekId };
  Action action;
  Pipe from, to;
  int64_t id = 0;
};

struct CrossCore {
  enum class Action : uint8_t { kSet, kWait, kJoinVectors, kJoinAll, kPost, kCollect };
  Action action;
  Pipe pipe = Pipe::kScalar;
  int64_t id = 0;
  int64_t number = 0;  // The mode of a set, how many cores join, or the mailbox.
};

// Checks and times a scalar access, and gives where the bytes are.
struct Scalar {
  enum class Action : uint8_t { kRead, kWrite, kReference, kAddress };
  Action action;
  Ref ref;
  int64_t bytes;
  void* host = nullptr;
};

// A pool is a range of one memory that buffers are taken from. Pool 0 is the TPipe.
struct Buffers {
  enum class Action : uint8_t {
    kOpenPipe,
    kClosePipe,
    kLeavePipe,
    kReset,
    kNewPool,
    kNewQueue,
    kNewBuffer,
    kNewTensor,
    kRest,
  };
  Action action;
  int pool = 0;
  Ref ref = {};
  int64_t bytes = 0;
  int count = 1, depth = 0;
  Pipe producer = Pipe::kAll, consumer = Pipe::kAll;
  int handle =
      0;  // Of the new pool or queue. A new pool first names one that it shares bytes with.
};

struct Queue {
  enum class Action : uint8_t { kAllocate, kEnqueue, kDequeue, kFree, kWaitForFreed, kCount };
  Action action;
  int handle;
  Ref ref = {};
  Pipe producer = Pipe::kAll, consumer = Pipe::kAll;  // If they are not the queue's own.
  int64_t bytes = 0;
  int queued = 0, idle = 0;
};

// A function that is a sequence of vector instructions.
struct Composed {
  enum class Function : uint8_t {
    kSigmoid,
    kTanh,
    kLog2,
    kLog10,
    kFloor,
    kCeil,
    kRound,
    kTrunc,
    kFrac,
    kSign,
    kErf,
    kSin,
    kCos,
    kPower,
    kSwish,
    kSwiGlu,
    kGelu,
    kFasterGeluV2,
    kXor,
  };
  Function function;
  Ref target, a, b;
  int64_t count;
  Ref scratch = {};
  int64_t scratch_bytes = 0;
  float scalar = 1;
};

// A matrix of one row or of one column becomes a whole one.
struct Broadcast {
  Ref target, source;
  int64_t rows, columns;
  bool along_rows;  // Each source element fills a row.
  Ref scratch = {};
  int64_t scratch_bytes = 0;
};

struct FillGlobal {
  Ref target, value;
  int64_t count;
};

struct MatmulShape {
  int64_t m = 0, n = 0, ka = 0, kb = 0, c_columns = 0;  // Of the whole matrices.
  int64_t single_m = 0, single_n = 0, single_k = 0;     // Of this core's part.
  int64_t base_m = 0, base_n = 0, base_k = 0;
  int64_t step_ka = 1, step_kb = 1;  // The blocks of each factor that one load brings.
  bool rows_first = true;            // The order in which the blocks of the result come.
};

struct MatmulOperand {
  Ref ref;
  bool nz = false, transposed = false;
};

struct Matmul {
  enum class Action : uint8_t { kServe, kMultiply, kStore, kAll, kEnd };
  Action action;
  MatmulShape shape = {};
  MatmulOperand a = {}, b = {}, c = {};
  Ref bias = {}, scales = {};  // An immediate is one scale for all columns.
  int64_t block = 0;           // Of the result.
  bool accumulate = false, sequential = false;
  int atomic = 0;
  int sums = 0;  // Where in L0C a multiplication left them. kServe sets it if it served.
};

struct Dump {
  Ref ref;
  int64_t count;
  uint32_t label;
  int64_t columns = 0;
};

struct Abort {
  const char* message;
};

// The rest is for the host code of a whole program.

// A kernel's type, as the cube cores and the vector cores of one block.
struct Cores {
  int cube = 0, vector = 0;
};

struct Context;

struct Launch {
  Context* context;
  int64_t blocks;
  void (*run)(void* closure);
  void* closure;
};

struct Host {
  enum class Action : uint8_t {
    kAllocate,
    kAllocateShared,
    kFree,
    kCopy,
    kFill,
    kSetTilingKey,
    kSetCores,
    kDescribeChip,
  };
  Action action;
  void* target = nullptr;
  const void* source = nullptr;
  uint64_t number = 0;
  Cores cores = {};
  const char* name = nullptr;
  bool failed = false;
};

struct ChipFacts {
  const char* name;
  int64_t cube_cores, vector_cores, memory_bytes[5], l2_bytes, dram_bytes;
};

template <typename... Call>
struct List {
  template <typename Wanted>
  static constexpr int IndexOf() {
    int index = 0;
    (void)((__is_same(Call, Wanted) || (++index, false)) || ...);
    return index;
  }
};
using CoreCalls = List<Elementwise, Compare, Select, Reduce, Gather, GatherMask, BroadcastBlocks,
                       TransposeBlocks, Sort32, MergeSort, Copy, NdToNz, LoadFractals, LoadWindows,
                       FillBlocks, Mmad, Fixpipe, Register, Flag, CrossCore, Scalar, Buffers, Queue,
                       Composed, Broadcast, FillGlobal, Matmul, Dump, Abort>;

// What a kernel says of itself when it is called with `probing` set, in place of running.
struct Probe {
  static constexpr int kUsesCube = 1, kUsesVector = 2;
  static constexpr int kCompiledByCore = 4;  // It tests which kind of core it is compiled for.

  const char* name = nullptr;
  Cores cores = {};  // None if its type is not stated.
  int uses = 0;      // By any kernel of its source file.
};

// A field of a tiling struct, or a kernel's parameter.
struct Field {
  enum class Kind : uint8_t { kMissing, kNumber, kPointer, kStruct };
  Kind kind = Kind::kMissing;
  Type type = Type::kU8;
  int64_t offset = 0;
  int64_t bytes = 0;  // An array of numbers has those of all.
};

// Each compiled module has one of these. The simulator fills it in whenever it changes cores.
struct Context {
  void (*call)(int index, const Site& site, void* arguments) = nullptr;  // Null outside a kernel.
  void (*touch)(uintptr_t address, size_t bytes, bool writes) = nullptr;
  uintptr_t stack = 0, stack_bytes = 0;
  int64_t block = 0, blocks = 0, lane = 0, lanes = 1;
  int32_t core_type = 0;
  uint64_t tiling_key = 0;
  bool tested_key = false, matched_key = false;
  uint8_t* system_workspace = nullptr;
  void* pipe = nullptr;

  bool probing = false;
  Probe probe;
  // While probing, this is told of each struct that may be the kernel's tiling data.
  void (*describe)(void* listener, const char* name, const void* blank, size_t bytes,
                   const Field* fields) = nullptr;
  void* listener = nullptr;
};

// What a module that `kiln sim` compiled offers.
struct Entry {
  Context* context;
  void (*run)(void* const* arguments);
  int parameter_count;
  const Field* parameters;
};

}  // namespace kiln::abi

#endif  // KILN_ASCEND_C_ABI_H_
