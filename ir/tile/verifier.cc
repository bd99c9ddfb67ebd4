#include "ir/tile/verifier.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "ir/tile/instruction_rules.h"
#include "ir/tile/names.h"

namespace kiln::tile {
namespace {

constexpr int64_t kMaxTileElements = int64_t{1} << 30;

template <typename Id, typename Items>
bool Indexes(const Items& items, Id id) {
  return static_cast<size_t>(id) < items.size();
}

// The expression's size is bounded.
absl::Status VerifyInteger(const Program& program, const Expr& expr) {
  if (program.IsFloat(expr))
    return Invalid("\"", program[expr.variable()],
                   "\" is a float, which can only be a whole operand of an instruction on floats; "
                   "expressions are on integers");
  for (const Expr& operand : expr.operands()) KILN_RETURN_IF_ERROR(VerifyInteger(program, operand));
  return absl::OkStatus();
}

absl::Status VerifyFloatsAreOperands(const Program& program, const Statement& statement) {
  const std::span<const Operand> operands = OperandsOf(statement);
  const auto* instruction = statement.As<Instruction>();
  for (const Expr* expr : ExprsOf(statement)) {
    const auto own = std::ranges::find(operands, expr, &Operand::scalar);
    const bool may_be_float = own != operands.end() &&
                              (instruction == nullptr ||
                               ir::IsFloat(TypeOf(program, *instruction, own - operands.begin())));
    if (expr->size() <= Expr::kMaxSize && !(may_be_float && program.IsFloat(*expr)))
      KILN_RETURN_IF_ERROR(VerifyInteger(program, *expr));
  }
  return absl::OkStatus();
}

absl::Status VerifyScalarAccess(const Program& program, const Statement& statement) {
  const Operand& operand = OperandsOf(statement)[0];
  if (operand.tile()) {
    if (program[*operand.tile()].memory == Memory::kUB) return absl::OkStatus();
    return Invalid("the scalar unit cannot reach ", NameOf(program[*operand.tile()].memory),
                   ", only ub");
  }
  if (statement.As<Show>())
    return operand.scalar() ? absl::OkStatus() : Invalid("print takes a scalar or a tile in ub");
  if (!operand.argument()) return Invalid("read takes an element of an input or of a tile in ub");
  const Argument& argument = program[*operand.argument()];
  if (argument.role == Argument::Role::kIn) return absl::OkStatus();
  return Invalid("a workspace or an output, such as \"", argument.name,
                 "\", cannot be read as a scalar, as the scalar unit's cache would miss what "
                 "transfers write; copy it to a tile, and read that");
}

// Checks that each variable and tile is defined once, and is used only where it is in scope.
class ScopeChecker {
 public:
  explicit ScopeChecker(const Program& program)
      : program_(program), variables_(program.variables.size()), tiles_(program.tiles.size()) {}

  absl::Status Run() {
    for (int i = 0; i < program_.tiling_fields(); ++i) {
      KILN_RETURN_IF_ERROR(Define(static_cast<VariableId>(i)));
    }
    for (const Argument& argument : program_.arguments) {
      for (const Expr& dim : argument.shape.value_or(std::vector<Expr>())) {
        KILN_RETURN_IF_ERROR(Annotate(Use(dim), argument.name));
        KILN_RETURN_IF_ERROR(VerifyInteger(program_, dim));
      }
    }
    KILN_RETURN_IF_ERROR(Visit(program_.body, 0));
    if (std::find(tiles_.begin(), tiles_.end(), State::kUndefined) != tiles_.end()) {
      return Invalid("a tile is declared in no block");
    }
    return absl::OkStatus();
  }

 private:
  enum class State : uint8_t { kUndefined, kInScope, kOutOfScope };

  absl::Status Define(VariableId id) {
    if (!Indexes(variables_, id) || variables_[static_cast<size_t>(id)] != State::kUndefined) {
      return Invalid("a variable is unknown or defined twice");
    }
    variables_[static_cast<size_t>(id)] = State::kInScope;
    defined_.push_back(id);
    return absl::OkStatus();
  }

  absl::Status Use(const Expr& expr) const {
    if (expr.size() > Expr::kMaxSize) {
      return Invalid("an expression has over ", Expr::kMaxSize, " parts; name some with let");
    }
    if (expr.op() == ExprOp::kVariable) {
      const VariableId id = expr.variable();
      if (!Indexes(variables_, id)) return Invalid("a variable is unknown");
      if (variables_[static_cast<size_t>(id)] != State::kInScope) {
        return Invalid("\"", program_[id], "\" is not defined here");
      }
    }
    for (const Expr& operand : expr.operands()) KILN_RETURN_IF_ERROR(Use(operand));
    return absl::OkStatus();
  }

  absl::Status Declare(TileId id) {
    if (!Indexes(tiles_, id) || tiles_[static_cast<size_t>(id)] != State::kUndefined) {
      return Invalid("a tile is unknown or declared twice");
    }
    tiles_[static_cast<size_t>(id)] = State::kInScope;
    KILN_RETURN_IF_ERROR(VerifyTile(program_.core, program_[id]));
    return Annotate(Use(program_[id].slot), absl::StrCat("the slot of tile \"", program_[id].name,
                                                         "\" is chosen on entering its block"));
  }

  absl::Status VisitHead(const Statement& statement) {
    KILN_RETURN_IF_ERROR(VerifyStatement(program_, statement));
    for (const Expr* expr : ExprsOf(statement)) KILN_RETURN_IF_ERROR(Use(*expr));
    for (const Operand& operand : OperandsOf(statement)) {
      const TileId* id = operand.tile();
      if (id && tiles_[static_cast<size_t>(*id)] != State::kInScope) {
        return Invalid("tile \"", program_[*id].name, "\" is not declared here");
      }
    }
    if (const auto* let = statement.As<Let>()) return Define(let->variable);
    if (const auto* read = statement.As<Read>()) return Define(read->variable);
    if (const auto* region = statement.As<Region>()) {
      if (region->loop()) KILN_RETURN_IF_ERROR(Define(region->loop()->variable));
      if (region->count) return Define(*region->count);
    }
    return absl::OkStatus();
  }

  absl::Status Visit(const Block& block, int depth) {
    if (depth > kMaxNesting) {
      return Invalid("loops and conditionals nest more than ", kMaxNesting, " deep");
    }
    for (const TileId id : block.tiles) KILN_RETURN_IF_ERROR(Declare(id));
    for (const Statement& statement : block.statements) {
      const size_t outer = defined_.size();
      if (absl::Status status = VisitHead(statement); !status.ok()) {
        return statement.line == 0 ? status
                                   : Annotate(status, absl::StrCat("line ", statement.line));
      }
      if (const auto* region = statement.As<Region>()) {
        KILN_RETURN_IF_ERROR(Visit(region->body, depth + 1));
        for (; defined_.size() > outer; defined_.pop_back()) {
          variables_[static_cast<size_t>(defined_.back())] = State::kOutOfScope;
        }
      }
    }
    for (const TileId id : block.tiles) tiles_[static_cast<size_t>(id)] = State::kOutOfScope;
    return absl::OkStatus();
  }

  const Program& program_;
  std::vector<State> variables_;
  std::vector<State> tiles_;
  std::vector<VariableId> defined_;  // Those in scope, in order.
};

bool IsIdentifier(absl::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) &&
         std::all_of(name.begin(), name.end(),
                     [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

absl::Status VerifyNames(const Program& program) {
  std::vector<absl::string_view> all(program.variables.begin(), program.variables.end());
  for (const Argument& argument : program.arguments) all.emplace_back(argument.name);
  for (const Tile& tile : program.tiles) all.emplace_back(tile.name);
  Names names;
  for (const absl::string_view name : all) {
    if (!IsIdentifier(name)) return Invalid("\"", name, "\" is not a valid name");
    if (names.Claim(name) != name) return Invalid("the name \"", name, "\" is taken");
  }
  if (!IsIdentifier(program.name)) return Invalid("\"", program.name, "\" is not a valid name");
  return absl::OkStatus();
}

absl::Status VerifyPartner(const Program& cube, const Program& vector) {
  if (cube.core != CoreKind::kCube || vector.core != CoreKind::kVector || vector.partner)
    return Invalid("a mixed kernel is one cube program with one vector program");
  const auto same = [](const Argument& a, const Argument& b) {
    return a.role == b.role && a.dtype == b.dtype && a.in_place == b.in_place &&
           a.role != Argument::Role::kSpill;
  };
  if (!std::ranges::equal(cube.arguments, vector.arguments, same) ||
      cube.tiling_fields() != vector.tiling_fields() ||
      std::ranges::any_of(std::views::iota(0, cube.tiling_fields()), [&](int field) {
        return cube.floats.contains(VariableId{field}) != vector.floats.contains(VariableId{field});
      }))
    return Invalid(
        "the programs of a mixed kernel need the same fields and arguments, and cannot spill");
  return Verify(vector);
}

absl::Status VerifyUnits(const Program& program, const Statement& statement, const Chip& chip) {
  std::vector<Pipe> pipes;
  if (const auto* flag = statement.As<Flag>()) pipes = {flag->from, flag->to};
  if (const auto* barrier = statement.As<Barrier>(); barrier != nullptr && barrier->pipe)
    pipes.push_back(*barrier->pipe);
  if (const auto* instruction = statement.As<Instruction>()) {
    pipes.push_back(PipeOf(program, *instruction));
    if (instruction->opcode == Opcode::kMmad)
      return chip.CheckCubeType(TypeOf(program, *instruction, 1));
  }
  for (const Pipe pipe : pipes) {
    if (chip.Has(program.core, pipe)) continue;
    return Unsupported(
        "a ", NameOf(program.core), " core of ", chip.name, " has no pipe ", NameOf(pipe),
        pipe == Pipe::kFixpipe ? "; store to a tile in ub, and copy from there" : "");
  }
  return absl::OkStatus();
}

absl::Status VerifyArguments(const Program& program) {
  Argument::Role last = Argument::Role::kIn;
  for (const Argument& argument : program.arguments) {
    if (argument.role < last) {
      return Invalid("argument \"", argument.name, "\" is out of order; the order is ",
                     ListNames<Argument::Role>());
    }
    last = argument.role;
    if (!IsCoreType(argument.dtype))
      return Invalid("argument \"", argument.name, "\" is ", NameOf(argument.dtype),
                     ", which no core has");
    if (argument.role >= Argument::Role::kWorkspace && !argument.shape) {
      return Invalid(NameOf(argument.role), " \"", argument.name, "\" needs a shape");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status VerifyTile(CoreKind core, const Tile& tile) {
  const std::string subject = absl::StrCat("tile \"", tile.name, "\"");
  if (!IsCoreType(tile.dtype))
    return Invalid(subject, " is ", NameOf(tile.dtype), ", which no core has");
  if (core == CoreKind::kVector && tile.memory != Memory::kUB) {
    return Invalid(subject, " is in ", NameOf(tile.memory), ", which a ", NameOf(core),
                   " core lacks");
  }
  if (tile.shape.empty() || tile.shape.size() > kMaxExtents) {
    return Invalid(subject, " needs a rank of 1 to ", kMaxExtents);
  }
  int64_t elements = 1;
  for (const int64_t dim : tile.shape) {
    if (dim < 1 || dim > kMaxTileElements / elements) {
      return Invalid(subject, " needs 1 to ", kMaxTileElements, " elements");
    }
    elements *= dim;
  }
  for (const int64_t address : tile.addresses) {
    if (address < 0 || address % kOnChipAlignment != 0) {
      return Invalid(subject, " is misaligned: its address ", address, " must be a multiple of ",
                     kOnChipAlignment, ", from 0 up");
    }
  }
  return absl::OkStatus();
}

absl::Status VerifyStatement(const Program& program, const Statement& statement) {
  for (const Operand& operand : OperandsOf(statement)) {
    if ((operand.tile() && !Indexes(program.tiles, *operand.tile())) ||
        (operand.argument() && !Indexes(program.arguments, *operand.argument()))) {
      return Invalid("an operand belongs to another program");
    }
  }
  if (const auto* instruction = statement.As<Instruction>())
    KILN_RETURN_IF_ERROR(VerifyInstruction(program, *instruction));
  if (statement.As<Read>() || statement.As<Show>())
    KILN_RETURN_IF_ERROR(VerifyScalarAccess(program, statement));
  if (!program.floats.empty()) KILN_RETURN_IF_ERROR(VerifyFloatsAreOperands(program, statement));
  if (const auto* barrier = statement.As<Barrier>();
      barrier != nullptr && barrier->pipe == Pipe::kScalar)
    return Invalid("the scalar pipe needs no barrier");
  if (const auto* flag = statement.As<Flag>()) {
    for (const Pipe pipe : {flag->from, flag->to}) {
      // Whether a cube core has a vector pipe and a fixpipe is up to the chip.
      if (pipe == Pipe::kScalar ||
          (program.core == CoreKind::kVector && !Chip().Has(program.core, pipe))) {
        return Invalid("a ", NameOf(program.core), " core has no flags for ", NameOf(pipe));
      }
    }
    if (flag->from == flag->to) return Invalid("a flag goes between two different pipes");
  }
  return absl::OkStatus();
}

absl::Status Verify(const Program& program) {
  KILN_RETURN_IF_ERROR(VerifyNames(program));
  KILN_RETURN_IF_ERROR(VerifyArguments(program));
  if (program.partner) KILN_RETURN_IF_ERROR(VerifyPartner(program, *program.partner));
  return ScopeChecker(program).Run();
}

absl::Status VerifyFits(const Program& program, const Chip& chip) {
  if (program.partner) {
    if (!chip.split_cores)
      return Unsupported("a mixed kernel needs split cores, which ", chip.name, " lacks");
    KILN_RETURN_IF_ERROR(VerifyFits(*program.partner, chip));
  }
  for (const Tile& tile : program.tiles) {
    if (!chip.Has(program.core, tile.memory)) {
      return Unsupported("tile \"", tile.name, "\" is in ", NameOf(tile.memory), ", which a ",
                         NameOf(program.core), " core of ", chip.name, " lacks");
    }
    if (tile.addresses.empty()) {
      return Invalid("kernel \"", program.name, "\" is not scheduled: tile \"", tile.name,
                     "\" has no address");
    }
    for (const int64_t address : tile.addresses) {
      if (address > chip.Capacity(tile.memory) - tile.bytes()) {
        return Invalid("tile \"", tile.name, "\" (", tile.bytes(), " bytes at ", address,
                       ") is out of bounds: ", NameOf(tile.memory), " has ",
                       chip.Capacity(tile.memory), " bytes");
      }
    }
  }
  absl::Status status;
  ForEachStatement(program.body, [&](const Statement& statement) {
    status.Update(VerifyUnits(program, statement, chip));
  });
  return status;
}

}  // namespace kiln::tile
