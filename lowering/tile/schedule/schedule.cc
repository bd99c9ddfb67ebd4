#include "lowering/tile/schedule/schedule.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "base/status.h"
#include "ir/tile/banks.h"
#include "ir/tile/isa.h"
#include "ir/tile/legality.h"
#include "ir/tile/verifier.h"
#include "lowering/tile/schedule/block_usage.h"
#include "lowering/tile/schedule/insert_flags.h"
#include "lowering/tile/schedule/list_scheduler.h"

namespace kiln::lowering {
namespace {

absl::Status CheckAllVirtual(const tile::Program& program) {
  constexpr absl::string_view kRule =
      "; either give every tile an address and write the flags, or leave both to the scheduler";
  for (const tile::Tile& tile : program.tiles) {
    if (!tile.addresses.empty()) {
      return Invalid("tile \"", tile.name, "\" has an address, but others have none", kRule);
    }
  }
  for (const tile::Argument& argument : program.arguments) {
    if (argument.role == tile::Argument::Role::kSpill) {
      return Invalid("the spill area \"", argument.name, "\" is for the scheduler to declare");
    }
  }
  absl::Status status;
  ForEachStatement(program.body, [&](const tile::Statement& statement) {
    if (statement.As<tile::Flag>() || statement.As<tile::Barrier>()) {
      status.Update(Invalid(statement.line > 0 ? absl::StrCat("line ", statement.line, ": ") : "",
                            "there is a flag or a barrier, but the tiles have no addresses",
                            kRule));
    }
  });
  return status;
}

// Places UB's tiles as if their sizes were whole periods of its banks. They then start in the same
// group, where an instruction's writes do not conflict with its reads. Gives nullopt if no tile is
// large enough to gain, or if the padding would cost a second buffer or a move.
std::optional<tile::Program> PlacedInStep(const tile::Program& given, tile::Chip chip) {
  constexpr int64_t kLargeBytes = 8 * tile::kBankPeriod;
  const auto is_large = [](const tile::Tile& tile) {
    return tile.memory == tile::Memory::kUB && tile.bytes() >= kLargeBytes;
  };
  if (chip.ub_bank_bytes == 0 || std::ranges::none_of(given.tiles, is_large)) return std::nullopt;
  tile::Program padded = given;
  for (tile::Tile& tile : padded.tiles) {
    if (tile.memory == tile::Memory::kUB)
      tile.shape = {RoundUp(tile.bytes(), tile::kBankPeriod) / ir::SizeOf(tile.dtype)};
  }
  chip.ub_bytes = RoundDown(chip.ub_bytes, tile::kBankPeriod);
  const BlockUsage usage(padded, padded.body, false);
  if (usage.Peak(tile::Memory::kUB, std::vector<bool>(usage.locals.size()), &Demand::pipelined) >
      chip.ub_bytes)
    return std::nullopt;
  Draft draft(padded);
  if (!PlaceAndOrder(draft, chip, false).ok() || padded.tiles.size() != given.tiles.size())
    return std::nullopt;
  for (size_t i = 0; i < given.tiles.size(); ++i) padded.tiles[i].shape = given.tiles[i].shape;
  return padded;
}

absl::StatusOr<tile::Program> Attempt(tile::Program program, const tile::Chip& chip,
                                      bool in_order) {
  std::optional<tile::Program> placed = in_order ? std::nullopt : PlacedInStep(program, chip);
  const bool is_placed = placed.has_value();
  if (is_placed) program = *std::move(placed);
  Draft draft(program);
  if (!is_placed) KILN_RETURN_IF_ERROR(PlaceAndOrder(draft, chip, in_order));
  // A product keeps one id for its bias.
  const int64_t ids = !IsDescribed(chip)
                          ? chip.event_ids
                          : FeedEventId(chip) + (program.core == tile::CoreKind::kCube ? 0 : 1);
  InsertFlags(draft, static_cast<int>(std::max<int64_t>(ids, 1)));
  KILN_RETURN_IF_ERROR(Annotate(Verify(program), "the scheduler broke the program"));
  return program;
}

bool Spills(const tile::Program& program) {
  return !program.arguments.empty() &&
         program.arguments.back().role == tile::Argument::Role::kSpill;
}

absl::StatusOr<tile::Program> Fit(const tile::Program& program, const tile::Chip& chip,
                                  bool in_order, bool mixed) {
  absl::StatusOr<tile::Program> result = Attempt(program, chip, in_order);
  // Running ahead can fragment a memory that has no way to spill or compact, and a mixed kernel
  // cannot spill at all.
  if (!in_order && (!result.ok() || (mixed && Spills(*result))))
    return Attempt(program, chip, true);
  return result;
}

// The chip without the bytes that the program must leave alone to be legal.
tile::Chip WithoutReserves(const tile::Program& program, tile::Chip chip, bool mixed) {
  const bool needs_scratch = HasStatement(program, [&](const tile::Statement& statement) {
    return statement.As<tile::Instruction>() &&
           MayNeedScratch(program, *statement.As<tile::Instruction>());
  });
  // See tile::BytesReadPast.
  const bool may_read_past = HasStatement(program, [&](const tile::Statement& statement) {
    const auto* load = statement.As<tile::Instruction>();
    return load != nullptr && load->opcode == tile::Opcode::kLoad && load->operands[1].tile() &&
           (load->parameters.contains(tile::Parameter::kTranspose) ||
            TypeOf(program, *load, 1) == ir::DType::kI8);
  });
  if (mixed || may_read_past) chip.l1_bytes = RoomForTiles(chip, tile::Memory::kL1);
  if (mixed || needs_scratch) chip.ub_bytes = RoomForTiles(chip, tile::Memory::kUB);
  return chip;
}

// Schedules a kernel that has no partner, or one of the two programs of a mixed kernel.
absl::StatusOr<tile::Program> ScheduleCore(tile::Program program, const tile::Chip& chip,
                                           ScheduleOptions options, bool mixed) {
  if (!IsScheduled(program)) {
    KILN_RETURN_IF_ERROR(CheckAllVirtual(program));
    const tile::Chip smaller = WithoutReserves(program, chip, mixed);
    absl::StatusOr<tile::Program> result = Fit(program, smaller, options.in_order, mixed);
    // A program that needs all of the memory still runs, though only on the simulator.
    if (smaller != chip && (!result.ok() || (mixed && Spills(*result))))
      result = Fit(program, chip, options.in_order, mixed);
    KILN_ASSIGN_OR_RETURN(program, std::move(result));
  }
  KILN_RETURN_IF_ERROR(VerifyFits(program, chip));
  return program;
}

}  // namespace

absl::StatusOr<tile::Program> Schedule(tile::Program program, const tile::Chip& chip,
                                       ScheduleOptions options) {
  const std::shared_ptr<const tile::Program> partner = std::exchange(program.partner, nullptr);
  if (partner == nullptr) return ScheduleCore(std::move(program), chip, options, /*mixed=*/false);
  KILN_ASSIGN_OR_RETURN(tile::Program vector,
                        ScheduleCore(*partner, chip, options, /*mixed=*/true));
  KILN_ASSIGN_OR_RETURN(program, ScheduleCore(std::move(program), chip, options, /*mixed=*/true));
  program.partner = std::make_shared<const tile::Program>(std::move(vector));
  KILN_RETURN_IF_ERROR(Verify(program));
  return program;
}

}  // namespace kiln::lowering
