// What the host does for one run: statements in SSA form over registers. For a static model they
// come down to one call of a section:
//
//   main(%0) {
//     %1 = destination 0()
//     %2 = describe() : f32[1,10]
//     %3 = claim(%1, %2)
//     call 0(%0, %3)
//     deliver(%1, %3)
//   }
#ifndef KILN_IR_EXEC_HOST_PROGRAM_H_
#define KILN_IR_EXEC_HOST_PROGRAM_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/enum_names.h"
#include "ir/attributes.h"
#include "ir/exec/section.h"
#include "ir/op_schema.h"

namespace kiln::exec {

enum class Register : int32_t { kAbsent = -1 };

// A tensor has a type, and may have its elements on the host, memory on the device, or both. Device
// memory goes back to the allocator once no register holds it. All device work is ordered on the
// first stream, from which a section forks any others.
enum class Verb : uint8_t {
  // Statement                       Gives
  kConstant,     // N() : type       constant N, on the host.
  kWeight,       // N() : type       constant N, on the host and on the device.
  kDescribe,     // () : type        a type alone.
  kGear,         // ()               the index of the gear that takes the run's inputs.
  kAllocator,    // ()               the session's allocator.
  kDestination,  // N()              where the caller wants output N.
  kInfer,        // N(inputs)        the types of operation N's results.
  kCompute,      // N(inputs)        operation N's results, computed on the host.
  kTile,         // N(inputs, outputs)   its tiling, whose type is that of the workspace.
  kFetch,        // (x)              x on the host. If it is not there yet, the host waits.
  kUpload,       // (allocator, x)   x on the device.
  kAllocate,     // (allocator, type, destination?)   memory; the caller's, if that suits.
  kClaim,        // (destination, type)   the caller's memory; an error if it does not suit.
  kView,         // (x, type)        x under another type of the same size.
  kLaunch,       // N(tiling?, workspace?, inputs, outputs)   nothing.
  kCall,         // N(inputs, outputs)   nothing. It queues section N.
  kCase,         // (selector, destinations) blocks   what the block that ops::ChooseBranch picks
                 //                  yields. Each block takes the destinations as its arguments.
  kLoop,         // (allocator?, count?, go?, carried) block : scanned types   as ops::kLoop does.
  kDeliver,      // (destination, x)   nothing. It copies x, unless x is there already.
  kFree,         // (x)              nothing. The register is empty from then on.
  kState,        // N()              what the session holds as state N.
  kExtend,  // (x, type)        x's bytes at the start of memory for that type. If x is a state,
            //                  that is its own memory.
  kKeep,    // N(x)             nothing. x is state N in the next run, and is copied there unless
            //                  it has that state's memory.
};
constexpr auto EnumNames(Verb) {
  return std::array{"constant", "weight",  "describe", "gear",   "allocator", "destination",
                    "infer",    "compute", "tile",     "fetch",  "upload",    "allocate",
                    "claim",    "view",    "launch",   "call",   "case",      "loop",
                    "deliver",  "free",    "state",    "extend", "keep"};
}

// Whether a statement with this verb has an N.
bool IsNumbered(Verb verb);

// Where the lists start among the operands.
inline constexpr size_t kLaunchInputs = 2;
inline constexpr size_t kLoopCarried = 3;

struct Statement;

// It may use the registers of the blocks around it. Its own are emptied when it ends.
struct Block {
  std::vector<Register> arguments;
  std::vector<Statement> statements;
  std::vector<Register> results;
};

struct Statement {
  Verb verb = Verb::kFree;
  int32_t index = 0;
  std::vector<Register> operands;
  std::vector<Register> results;
  std::vector<ir::TensorType> types;
  std::vector<Block> blocks;
  std::string node;  // For errors: the name of the node that a case, a loop or memory is for.
};

// A tiling function, and the tile program for each key that it can give.
struct Kernels {
  std::string tiling;
  int64_t version = 0;
  std::map<int64_t, int32_t> programs;  // Indices into Executable::programs.
  // If so, kTile only sizes the workspace at its maximum, and kLaunch queues the tiling function
  // first.
  bool on_device = false;
};

// A node whose shapes, or whose values on the host, only a run decides.
struct Operation {
  std::string name;
  const ir::OpSchema* op = nullptr;
  ir::Attributes attributes;
  int32_t inputs = 0;  // With those that are left out.
  int32_t outputs = 0;
  std::string result;              // For people: the name of its first output.
  std::optional<Kernels> kernels;  // Without them, the device runs the op in its own way.

  // For a board to be asked about the op before any run: none, or each input's type, with open
  // sizes.
  std::vector<std::optional<ir::TensorType>> input_types;

  bool tiles_on_device() const { return kernels && kernels->on_device; }
};

// One listed set of input shapes.
struct Gear {
  std::vector<ir::TensorType> inputs;
  std::vector<ir::TensorType> outputs;
};
inline constexpr size_t kMaxGears = 100;

// Whether producers write into the caller's buffers: never, where those suit, or without a
// fallback.
enum class ZeroCopy : uint8_t { kOff, kAuto, kAlways };
constexpr auto EnumNames(ZeroCopy) { return std::array{"off", "auto", "always"}; }

struct HostProgram {
  std::vector<Port> inputs;  // Their types may be open.
  std::vector<Port> outputs;
  // The tensors that a session carries from run to run, which start as zeros. Only the first size
  // may be open. An open size starts as 0, and the rows that it counts lie in room for
  // `state_capacity` of them.
  std::vector<Port> states;
  int64_t state_capacity = 0;
  ZeroCopy zero_copy = ZeroCopy::kOff;
  int64_t determinism = 0;                // For tiling functions.
  std::map<int32_t, std::string> copied;  // The outputs that are, at least in some runs, and why.
  std::vector<Gear> gears;                // If any, main has one case, with a block for each.
  std::vector<ir::MemoryKind> arenas;     // Only one section runs at a time, so all share them.
  std::vector<Operation> operations;
  int32_t registers = 0;
  Block main;  // Its arguments are the inputs, on the host and on the device.
};

// node "stem/conv" (conv)
std::string Describe(const Operation& operation);

// Visits the statements of a block and of those inside it, each before its own blocks.
void ForEachStatement(const Block& block, absl::FunctionRef<void(const Statement&)> visit);

// The type of one of the states, if it has this many rows or else has a fixed number.
ir::TensorType StateType(const Port& state, int64_t rows);

// What runs for one gear: its block, or without gears all of main.
const Block& BlockOfGear(const HostProgram& program, size_t gear);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_HOST_PROGRAM_H_
