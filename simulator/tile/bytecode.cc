#include "simulator/tile/bytecode.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/elements.h"
#include "ir/tile/isa.h"
#include "ir/tile/scalar_work.h"
#include "simulator/machine/operation.h"

namespace kiln::simulator {
namespace {

using tile::Expr;
using tile::ExprOp;
using Op = Code::Op;

// For each tile, whether another lies on any of its bytes.
std::vector<bool> SharedTiles(const tile::Program& program) {
  std::vector<std::tuple<tile::Memory, int64_t, size_t>> places;
  for (size_t i = 0; i < program.tiles.size(); ++i) {
    for (const int64_t address : program.tiles[i].addresses) {
      places.emplace_back(program.tiles[i].memory, address, i);
    }
  }
  std::sort(places.begin(), places.end());
  std::vector<bool> shared(program.tiles.size());
  EnumArray<tile::Memory, std::pair<int64_t, size_t>> furthest{};  // An end so far, and its tile.
  for (const auto& [memory, address, index] : places) {
    if (address < furthest[memory].first) shared[index] = shared[furthest[memory].second] = true;
    furthest[memory] = std::max(furthest[memory], {address + program.tiles[index].bytes(), index});
  }
  return shared;
}

// For each tile, the one whose data it holds. That is itself, unless nothing writes it and it lies
// exactly on a tile of another type, whose bits it then reinterprets.
std::vector<RegionId> RegionsOf(const tile::Program& program) {
  std::vector<bool> written(program.tiles.size());
  ForEachStatement(program.body, [&](const tile::Statement& statement) {
    const auto* instruction = statement.As<tile::Instruction>();
    if (instruction != nullptr && instruction->operands[0].tile() != nullptr)
      written[static_cast<size_t>(*instruction->operands[0].tile())] = true;
  });
  std::vector<RegionId> regions;
  for (size_t i = 0; i < program.tiles.size(); ++i) {
    const tile::Tile& view = program.tiles[i];
    size_t holder = i;
    for (size_t j = 0; j < program.tiles.size() && !written[holder]; ++j) {
      const tile::Tile& other = program.tiles[j];
      if (written[j] && other.memory == view.memory && other.addresses == view.addresses &&
          other.bytes() == view.bytes() && other.dtype != view.dtype)
        holder = j;
    }
    regions.push_back(static_cast<RegionId>(holder));
  }
  return regions;
}

class Assembler {
 public:
  Assembler(std::shared_ptr<const tile::Program> program, const tile::Chip& chip, bool mixed,
            int32_t first_site)
      : result_{.program = std::move(program), .first_site = first_site},
        program_(*result_.program),
        mixed_(mixed),
        scalar_cycles_(ScalarCycles(program_, chip)),
        shared_(SharedTiles(program_)),
        regions_(RegionsOf(program_)),
        variables_(program_.variables.size()),
        levels_(1) {
    result_.legality = CheckLegality(program_, chip, mixed);
    result_.placed_by_hand = HasOwnFlags(program_);
    if (!IsDescribed(chip)) result_.legality.obstacles.clear();
  }

  Bytecode Run() && {
    Constant(0);
    Constant(1);
    NewRegister(0);  // kBlock
    NewRegister(0);  // kBlocks
    for (int i = 0; i < program_.tiling_fields(); ++i) {
      variables_[i] = NewRegister(0);
      levels_[0].push_back({.op = Op::kField, .out = variables_[i], .a = Constant(i)});
    }
    AddBlock(program_.body, SiteId::kNone);
    result_.code = std::move(levels_[0]);
    result_.code.push_back({.op = Op::kEnd});
    return std::move(result_);
  }

 private:
  // `level` is the depth of the innermost region in which it changes.
  Register NewRegister(size_t level, int64_t value = 0) {
    result_.registers.push_back(value);
    level_of_.push_back(level);
    return static_cast<Register>(level_of_.size() - 1);
  }

  Register Constant(int64_t value) {
    const auto [entry, added] = constants_.try_emplace(value);
    if (added) {
      entry->second = NewRegister(0, value);
      constant_registers_.insert(entry->second);
    }
    return entry->second;
  }

  Register Define(tile::VariableId id, size_t level) {
    return variables_[static_cast<size_t>(id)] = NewRegister(level);
  }

  // No scalar op can fail, so one may move out of a region that never runs.
  Register Pure(ExprOp op, Register a, Register b) {
    const auto [entry, added] = computed_.try_emplace(std::tuple(op, a, b));
    if (added) {
      const size_t level = std::max(level_of_[a], level_of_[b]);
      entry->second = NewRegister(level);
      levels_[level].push_back(
          {op == ExprOp::kTiling ? Op::kTiling : Op::kBinary, op, entry->second, a, b});
    }
    return entry->second;
  }

  Register Value(const Expr& expr) {
    switch (expr.op()) {
      case ExprOp::kConstant:
        return Constant(*expr.constant());
      case ExprOp::kVariable:
        return variables_[static_cast<size_t>(expr.variable())];
      case ExprOp::kBlock:
        return kBlock;
      case ExprOp::kBlocks:
        return kBlocks;
      default:
        const Register a = Value(expr.operands().front());
        return Pure(expr.op(), a, Value(expr.operands().back()));
    }
  }

  Register AddressOf(const tile::Tile& tile) {
    const auto count = static_cast<int64_t>(tile.addresses.size());
    Register address = Constant(tile.addresses[0]);
    for (int64_t i = 1; i < count; ++i) {
      const Expr chosen = Equal((tile.slot % count + count) % count, i);
      address =
          Pure(ExprOp::kAdd, address, Value(chosen * (tile.addresses[i] - tile.addresses[0])));
    }
    return address;
  }

  DecodedInstruction Decode(const tile::Instruction& instruction) {
    DecodedInstruction decoded{{.signature = result_.legality.SignatureFor(program_, instruction),
                                .negative_slope = instruction.negative_slope}};
    for (size_t i = 0; i < instruction.extents.size(); ++i) {
      decoded.extents[i] = Value(instruction.extents[i]);
    }
    for (const auto& [parameter, value] : instruction.parameters) {
      decoded.parameters[parameter] = Value(value);
    }
    result_.has_atomics |= instruction.parameters.contains(tile::Parameter::kAtomic);
    for (size_t i = 0; i < instruction.operands.size(); ++i) {
      const tile::Operand& from = instruction.operands[i];
      DecodedInstruction::Operand& to = decoded.operands[i];
      Form::Operand& form = decoded.form.operands[i];
      to.offset = Value(from.scalar() ? *from.scalar() : from.offset);
      for (size_t axis = 0; axis < from.strides.size(); ++axis) {
        to.strides[axis] = Value(from.strides[axis]);
      }
      if (from.argument()) form.argument = static_cast<int>(*from.argument());
      if (from.tile()) {
        to.address = AddressOf(program_[*from.tile()]);
        form.region = regions_[static_cast<size_t>(*from.tile())];
        form.bytes = program_[*from.tile()].bytes();
        form.shared = shared_[static_cast<size_t>(*from.tile())];
      }
      if (!from.literal()) continue;
      std::visit(
          [&](auto number) {
            ir::StoreElements<decltype(number)>(
                {&number, 1}, decoded.form.signature.operands[i].dtype,
                reinterpret_cast<std::byte*>(&form.literal.emplace()));
          },
          *from.literal());
    }
    return decoded;
  }

  void AddExpiry(const tile::Block& block) {
    if (block.tiles.empty()) return;
    const auto operation = std::make_shared<Operation>();
    for (const tile::TileId id : block.tiles) {
      const tile::Tile& tile = program_[id];
      for (const int64_t address : tile.addresses) {
        operation->operands.push_back({.memory = tile.memory,
                                       .region = static_cast<RegionId>(id),
                                       .shared = shared_[static_cast<size_t>(id)],
                                       .bytes = AsFootprint({address, address + tile.bytes()})});
      }
    }
    AddStep({.kind = Step::Kind::kExpire, .operation = operation});
  }

  void AddStep(Step step) {
    levels_.back().push_back({.op = step.kind == Step::Kind::kExpire ? Op::kExpire : Op::kStep,
                              .target = static_cast<int32_t>(result_.steps.size())});
    result_.steps.push_back(std::move(step));
  }

  void AddOrder(SiteId site, tile::Pipe from, tile::Pipe to) {
    AddStep({.kind = Step::Kind::kSet, .pipe = from, .site = site, .flag = {from, to}});
    AddStep({.kind = Step::Kind::kWait, .pipe = to, .site = site, .flag = {from, to}});
  }

  // In a mixed kernel, each cube core waits for its vector cores, joins the others, and lets them
  // go.
  void AddSync(SiteId site) {
    constexpr int kJoin = 16;  // These ids lie past those of the program's own signals.
    const auto add = [&](Step::Kind kind, Channel::Scope scope, int id) {
      AddStep({.kind = kind, .site = site, .channel = {scope, id}});
    };
    AddStep({.kind = Step::Kind::kBarrier, .site = site});
    const bool is_lane = mixed_ && program_.core == tile::CoreKind::kVector;
    if (is_lane) add(Step::Kind::kSignal, Channel::Scope::kBlock, kJoin + 1);
    if (mixed_) add(Step::Kind::kAwait, Channel::Scope::kKind, kJoin + 1);
    if (is_lane) return;
    add(Step::Kind::kSignal, Channel::Scope::kKind, kJoin);
    add(Step::Kind::kAwait, Channel::Scope::kKind, kJoin);
    if (mixed_) add(Step::Kind::kSignal, Channel::Scope::kBlock, kJoin + 1);
  }

  // For a read or a print.
  Code ScalarAccess(Op op, const tile::Operand& operand, SiteId site) {
    Code code = {.op = op,
                 .a = Value(operand.scalar() ? *operand.scalar() : operand.offset),
                 .c = kOne,
                 .site = site};
    if (const tile::TileId* id = operand.tile()) {
      code.b = AddressOf(program_[*id]);
      code.target = static_cast<int32_t>(regions_[static_cast<size_t>(*id)]);
    }
    return code;
  }

  void AddRead(const tile::Read& read, SiteId site) {
    const bool in_ub = read.element.tile() != nullptr;
    Code code = ScalarAccess(in_ub ? Op::kPeek : Op::kRead, read.element, site);
    code.out = Define(read.variable, levels_.size() - 1);
    if (in_ub) AddOrder(site, tile::Pipe::kVector, tile::Pipe::kScalar);
    levels_.back().push_back(code);
    if (in_ub) AddOrder(site, tile::Pipe::kScalar, tile::Pipe::kVector);
  }

  void AddRegion(const tile::Region& region, SiteId site) {
    const size_t level = levels_.size();
    Code head{.op = Op::kSkipUnless, .site = site};
    if (const tile::Region::Loop* loop = region.loop()) {
      head.op = Op::kEnterLoop;
      head.a = Value(loop->begin);
      head.b = Value(loop->end);
      head.c = Value(loop->step);
      head.out = Define(loop->variable, level);
    } else {
      head.a = Value(std::get<Expr>(region.control));
    }
    const Register count = region.count ? Define(*region.count, level) : kZero;
    levels_.emplace_back();
    AddExpiry(region.body);
    AddBlock(region.body, site);
    std::vector<Code> body = std::move(levels_.back());
    levels_.pop_back();

    if (region.count) body.push_back({Op::kBinary, ExprOp::kAdd, count, count, kOne});
    if (region.loop()) {
      body.push_back(head);
      body.back().op = Op::kRepeatLoop;
      body.back().target = -static_cast<int32_t>(body.size());
    }
    head.target = static_cast<int32_t>(body.size());
    levels_.back().push_back(head);
    levels_.back().insert(levels_.back().end(), body.begin(), body.end());
  }

  // `head` is the site of the region whose body it is.
  void AddBlock(const tile::Block& block, SiteId head) {
    if (const int64_t cycles = scalar_cycles_.at(&block); cycles > 0)
      levels_.back().push_back(
          {.op = Op::kWork,
           .target = static_cast<int32_t>(std::min<int64_t>(cycles, INT32_MAX)),
           .site = head});
    for (const tile::Statement& statement : block.statements) {
      Code code{.site = static_cast<SiteId>(result_.first_site + result_.statements.size())};
      result_.statements.push_back(&statement);
      const std::vector<tile::Legality::Obstacle>& obstacles = result_.legality.obstacles;
      if (const size_t next = result_.obstacles.size();
          next < obstacles.size() && obstacles[next].statement == &statement)
        result_.obstacles.emplace_back(code.site, &obstacles[next]);
      if (const auto* let = statement.As<tile::Let>()) {
        variables_[static_cast<size_t>(let->variable)] = Value(let->value);
      } else if (const auto* region = statement.As<tile::Region>()) {
        AddRegion(*region, code.site);
      } else if (const auto* read = statement.As<tile::Read>()) {
        AddRead(*read, code.site);
      } else if (const auto* barrier = statement.As<tile::Barrier>()) {
        AddStep({barrier->pipe ? Step::Kind::kPipeBarrier : Step::Kind::kBarrier,
                 barrier->pipe.value_or(tile::Pipe::kScalar), code.site});
      } else if (statement.As<tile::SyncAll>()) {
        AddSync(code.site);
      } else if (const auto* show = statement.As<tile::Show>()) {
        if (show->first.tile()) AddStep({.kind = Step::Kind::kBarrier, .site = code.site});
        code = ScalarAccess(Op::kShow, show->first, code.site);
        code.c = Value(show->count);
      } else if (const auto* check = statement.As<tile::Check>()) {
        code.op = Op::kCheck;
        code.a = Value(check->index);
        code.b = Value(check->begin);
        code.c = Value(check->end);
      } else if (const auto* flag = statement.As<tile::Flag>()) {
        code.op = Op::kFlag;
        code.a = Value(flag->id);
        code.target = static_cast<int32_t>(result_.flags.size());
        result_.flags.push_back(
            {flag->action == tile::Flag::Action::kSet ? Step::Kind::kSet : Step::Kind::kWait,
             flag->from, flag->to});
      } else if (const auto* instruction = statement.As<tile::Instruction>()) {
        code.op = Op::kInstruction;
        code.target = static_cast<int32_t>(result_.instructions.size());
        ListShapeRegisters(result_.instructions.emplace_back(Decode(*instruction)));
      }
      if (code.op != Op::kEnd) levels_.back().push_back(code);
    }
  }

  void ListShapeRegisters(DecodedInstruction& decoded) {
    std::set<Register> names(decoded.extents.begin(), decoded.extents.end());
    if (const Register accumulates = decoded.parameters[tile::Parameter::kAccumulate];
        accumulates != kZero)
      names.insert(Pure(ExprOp::kEqual, accumulates, kZero));
    for (const DecodedInstruction::Operand& operand : decoded.operands)
      names.insert(operand.strides.begin(), operand.strides.end());
    for (const tile::Parameter parameter : AllOf<tile::Parameter>()) {
      if (parameter != tile::Parameter::kAccumulate && parameter != tile::Parameter::kFirstColumn)
        names.insert(decoded.parameters[parameter]);
    }
    std::erase_if(names, [&](Register name) { return constant_registers_.contains(name); });
    decoded.shape.assign(names.begin(), names.end());
  }

  Bytecode result_;
  const tile::Program& program_;
  bool mixed_;
  absl::flat_hash_map<const tile::Block*, int64_t> scalar_cycles_;
  std::vector<bool> shared_;
  std::vector<RegionId> regions_;
  std::vector<Register> variables_;
  std::vector<std::vector<Code>> levels_;  // The code so far of each open region, outermost first.
  std::vector<size_t> level_of_;
  absl::flat_hash_map<int64_t, Register> constants_;
  absl::flat_hash_set<Register> constant_registers_;
  absl::flat_hash_map<std::tuple<ExprOp, Register, Register>, Register> computed_;
};

}  // namespace

Bytecode Assemble(std::shared_ptr<const tile::Program> program, const tile::Chip& chip, bool mixed,
                  int32_t first_site) {
  return Assembler(std::move(program), chip, mixed, first_site).Run();
}

}  // namespace kiln::simulator
