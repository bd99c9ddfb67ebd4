// Which memories, types and parameters each instruction takes.
#ifndef KILN_IR_TILE_INSTRUCTION_RULES_H_
#define KILN_IR_TILE_INSTRUCTION_RULES_H_

#include "absl/status/status.h"
#include "ir/tile/program.h"

namespace kiln::tile {

// The instruction's operands must name tiles and arguments of the program.
absl::Status VerifyInstruction(const Program& program, const Instruction& instruction);

}  // namespace kiln::tile

#endif  // KILN_IR_TILE_INSTRUCTION_RULES_H_
