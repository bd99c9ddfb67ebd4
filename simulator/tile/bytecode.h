// A tile program in the form that the simulator runs: flat code over integer registers. Each
// expression is computed once, outside every loop that it does not depend on.
#ifndef KILN_SIMULATOR_TILE_BYTECODE_H_
#define KILN_SIMULATOR_TILE_BYTECODE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "ir/tile/issue.h"
#include "ir/tile/legality.h"
#include "ir/tile/program.h"
#include "simulator/machine/step.h"

namespace kiln::simulator {

using Register = int32_t;
inline constexpr Register kZero = 0;
inline constexpr Register kOne = 1;
inline constexpr Register kBlock = 2;
inline constexpr Register kBlocks = 3;

// An instruction's form, and the registers that hold the numbers of each issue.
struct DecodedInstruction {
  struct Operand {
    Register address = kZero;  // Of a tile.
    Register offset = kZero;   // Or the value of an immediate expression.
    std::array<Register, tile::kMaxExtents> strides{};
  };
  Form form;
  std::array<Register, tile::kMaxExtents> extents = {kOne, kOne, kOne, kOne};
  std::array<Operand, tile::kMaxOperands> operands;
  EnumArray<tile::Parameter, Register> parameters{};
  // The registers above, each once, but for addresses, offsets and those that cannot change an
  // issue's footprints or cost: kFirstColumn, and kAccumulate but for whether it is 0.
  std::vector<Register> shape;
};

struct DecodedFlag {
  Step::Kind kind;
  tile::Pipe from;
  tile::Pipe to;
};

struct Code {
  enum class Op : uint8_t {
    kBinary,  // out = a `binary` b
    kField,   // out = tiling data[a], which came with the launch.
    kTiling,  // out = tiling data[a], which lies in global memory.
    kRead,    // out = the statement's argument[a]
    kPeek,    // out = element a of the statement's tile, which lies at b. Its region is `target`.
    kShow,    // Prints the scalar a, or c elements as for kPeek.
    kWork,    // The scalar unit spends `target` cycles.
    kCheck,   // b <= a < c
    kEnterLoop,    // out = a; go to `target` unless out < b. The step is c.
    kRepeatLoop,   // out += c; go to `target` if out < b.
    kSkipUnless,   // Go to `target` if a is 0.
    kInstruction,  // instructions[target]
    kFlag,         // flags[target], with id a.
    kStep,         // steps[target]
    kExpire,       // A pass begins, and the tiles of steps[target] hold nothing yet.
    kEnd,
  };

  Op op = Op::kEnd;
  tile::ExprOp binary = tile::ExprOp::kAdd;
  Register out = kZero;
  Register a = kZero;
  Register b = kZero;
  Register c = kZero;
  int32_t target = 0;  // A jump is relative to the next code.
  SiteId site = SiteId::kNone;
};

struct Bytecode {
  std::shared_ptr<const tile::Program> program;
  std::vector<Code> code;
  std::vector<DecodedInstruction> instructions;
  std::vector<DecodedFlag> flags;
  std::vector<int64_t> registers;  // Their values at the start.
  std::vector<Step> steps;         // Those that are the same each time.
  tile::Legality legality;
  std::vector<std::pair<SiteId, const tile::Legality::Obstacle*>> obstacles;
  bool placed_by_hand = false;
  bool has_atomics = false;
  // Sites are numbered from `first_site` on, in the order of these statements.
  int32_t first_site = 0;
  std::vector<const tile::Statement*> statements;

  const tile::Statement& operator[](SiteId site) const {
    return *statements[static_cast<int32_t>(site) - first_site];
  }
};

// The program must be verified and scheduled.
Bytecode Assemble(std::shared_ptr<const tile::Program> program, const tile::Chip& chip, bool mixed,
                  int32_t first_site);

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_TILE_BYTECODE_H_
