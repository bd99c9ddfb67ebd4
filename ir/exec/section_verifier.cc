#include "ir/exec/section_verifier.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/exec/access_history.h"
#include "ir/storage.h"

namespace kiln::exec {
namespace {

absl::Status CheckStatic(const ir::TensorType& type) {
  if (!type.is_static()) return Invalid(ir::ToString(type), " is not static");
  return ir::CheckType(type);
}

std::string Label(ValueId id) { return absl::StrCat("%", static_cast<int32_t>(id)); }

class Verifier {
 public:
  Verifier(const Section& section, const Executable& executable)
      : section_(section), executable_(executable) {}

  absl::Status Run() {
    KILN_RETURN_IF_ERROR(CheckDeclarations());
    for (size_t i = 0; i < section_.values.size(); ++i) {
      KILN_RETURN_IF_ERROR(
          Annotate(CheckValue(section_.values[i]), Label(static_cast<ValueId>(i))));
    }
    for (size_t i = 0; i < section_.steps.size(); ++i) {
      KILN_RETURN_IF_ERROR(Annotate(CheckStep(section_.steps[i]), absl::StrCat("step ", i)));
    }
    return CheckDataflow();
  }

 private:
  int64_t BytesOf(ValueId id) const { return ir::StorageBytes(section_[id].type); }

  int64_t BufferBytes(const Place& place) const {
    return place.space == Space::kConstant ? std::ssize(executable_.constants[place.index].bytes())
                                           : sizes_[place.space][place.index];
  }

  absl::Status CheckDeclarations() {
    if (section_.streams < 1 || section_.streams > kMaxStreams) {
      return Invalid("there can be 1 to ", kMaxStreams, " streams, not ", section_.streams);
    }
    if (section_.events < 0 || section_.events > std::ssize(section_.steps)) {
      return Invalid(section_.steps.size(), " steps cannot record ", section_.events, " events");
    }
    for (const auto& [space, ports] : {std::pair(Space::kInput, &section_.inputs),
                                       std::pair(Space::kOutput, &section_.outputs)}) {
      for (const Port& port : *ports) {
        const std::string place = absl::StrCat(NameOf(space), " \"", port.name, "\"");
        KILN_RETURN_IF_ERROR(Annotate(CheckStatic(port.type), place));

        sizes_[space].push_back(ir::StorageBytes(port.type));
      }
    }
    if (section_.arenas.size() > executable_.host.arenas.size())
      return Invalid("there is no arena ", executable_.host.arenas.size());
    for (const Arena& arena : section_.arenas) {
      if (arena.lower_bound < 0 || arena.lower_bound > arena.bytes) {
        return Invalid("an arena of ", arena.bytes, " bytes has the bound ", arena.lower_bound);
      }
      sizes_[Space::kArena].push_back(arena.bytes);
    }

    return absl::OkStatus();
  }

  absl::Status CheckValue(const Value& value) const {
    KILN_RETURN_IF_ERROR(CheckStatic(value.type));
    const int64_t bytes = ir::StorageBytes(value.type);
    const auto [space, index, offset] = value.place;
    if (space == Space::kNowhere) {
      return bytes == 0 ? absl::OkStatus() : Invalid("its ", bytes, " bytes have no place");
    }
    KILN_RETURN_IF_ERROR(CheckIndex(
        NameOf(space), index,
        space == Space::kConstant ? executable_.constants.size() : sizes_[space].size()));
    if (offset < 0 || offset > BufferBytes(value.place) - bytes) {
      return Invalid(bytes, " bytes at offset ", offset, " do not lie inside ", NameOf(space), " ",
                     index, ", which has ", BufferBytes(value.place));
    }
    if (offset % ir::SizeOf(value.type.dtype) != 0) {
      return Invalid("offset ", offset, " is not aligned for ", NameOf(value.type.dtype));
    }
    return absl::OkStatus();
  }

  absl::Status CheckId(ValueId id) const {
    return CheckIndex("value", static_cast<int32_t>(id), section_.values.size());
  }

  absl::Status CheckStep(const Step& step) const {
    KILN_RETURN_IF_ERROR(CheckIndex("stream", step.stream, section_.streams));
    const Accesses accesses = AccessesOf(step);
    for (const ValueId id : accesses.reads) KILN_RETURN_IF_ERROR(CheckId(id));
    for (const ValueId id : accesses.writes) KILN_RETURN_IF_ERROR(CheckId(id));
    KILN_RETURN_IF_ERROR(
        std::visit([&](const auto& action) { return CheckAction(action); }, step.action));
    const auto* launch = std::get_if<Launch>(&step.action);
    return CheckWrites(accesses, launch != nullptr && launch->op->traits.in_place);
  }

  bool Overlap(ValueId a, ValueId b) const {
    const Place& first = section_[a].place;
    const Place& second = section_[b].place;
    return first.space == second.space && first.index == second.index &&
           std::max(first.offset, second.offset) <
               std::min(first.offset + BytesOf(a), second.offset + BytesOf(b));
  }

  absl::Status CheckWrites(const Accesses& accesses, bool may_work_in_place) const {
    for (size_t i = 0; i < accesses.writes.size(); ++i) {
      const ValueId target = accesses.writes[i];
      const Place& place = section_[target].place;
      if (place.space == Space::kInput || place.space == Space::kConstant) {
        return Invalid("it writes ", Label(target), ", which lies in ", NameOf(place.space), " ",
                       place.index);
      }
      const auto clashes = [&](ValueId other) {
        const bool in_place = may_work_in_place && section_[other].place == place &&
                              BytesOf(other) == BytesOf(target);
        return Overlap(target, other) && !in_place;
      };
      if (std::ranges::any_of(accesses.reads, clashes) ||
          std::ranges::any_of(std::span(accesses.writes).first(i), clashes)) {
        return Invalid("it writes ", Label(target), ", which overlaps another of its values");
      }
    }
    return absl::OkStatus();
  }

  absl::Status CheckAction(const Record& record) const {
    return CheckIndex("event", record.event, section_.events);
  }

  absl::Status CheckAction(const Wait& wait) const {
    return CheckIndex("event", wait.event, section_.events);
  }

  absl::Status CheckAction(const Copy& copy) const {
    if (BytesOf(copy.source) == BytesOf(copy.target)) return absl::OkStatus();
    return Invalid("it copies ", BytesOf(copy.source), " bytes to ", BytesOf(copy.target));
  }

  absl::Status CheckAction(const Launch& launch) const {
    absl::Status status = CheckCall(launch);
    if (status.ok() && launch.tile_call) status = CheckTileCall(launch, *launch.tile_call);
    return Annotate(status, Describe(launch));
  }

  absl::Status CheckCall(const Launch& launch) const {
    if (launch.op->traits.updates_first_input)
      return Invalid("only the host program may update a tensor in place");
    std::vector<ir::Operand> operands(launch.inputs.size());
    std::vector<std::optional<ir::Tensor>> host_values(launch.inputs.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      const ValueId id = launch.inputs[i];
      if (id == ValueId::kAbsent) continue;
      KILN_RETURN_IF_ERROR(CheckId(id));
      const Value& value = section_[id];
      operands[i].type = &value.type;
      if (!launch.op->IsHostInput(i)) continue;
      if (value.place.space != Space::kConstant || BytesOf(id) != BufferBytes(value.place)) {
        return Invalid("the host input ", Label(id), " is not a whole constant");
      }
      operands[i].value = &host_values[i].emplace(executable_.HostValue(value));
    }
    KILN_ASSIGN_OR_RETURN(const auto types, launch.op->infer({launch.attributes, operands}));
    if (types.size() != launch.outputs.size()) {
      return Invalid("the op has ", types.size(), " outputs, not ", launch.outputs.size());
    }
    for (size_t i = 0; i < types.size(); ++i) {
      const ir::TensorType& type = section_[launch.outputs[i]].type;
      if (type == types[i]) continue;
      return Invalid("the op gives ", ir::ToString(types[i]), ", not ", ir::ToString(type));
    }
    if (launch.macs < 0) return Invalid("macs is negative");
    return absl::OkStatus();
  }

  absl::Status CheckTileCall(const Launch& launch, const TileCall& call) const {
    KILN_RETURN_IF_ERROR(CheckIndex("kernel", call.program, executable_.programs.size()));
    const tile::Program& program = *executable_.programs[call.program];
    if (call.blocks < 1) return Invalid("it has ", call.blocks, " blocks");
    if (std::ssize(call.tiling_data) < program.tiling_fields()) {
      return Invalid("the kernel needs ", program.tiling_fields(), " words of tiling data, not ",
                     call.tiling_data.size());
    }
    const bool has_workspace = launch.workspace != ValueId::kAbsent;
    const int64_t tensors = std::ssize(ArgumentsOf(launch)) - (has_workspace ? 1 : 0);
    const int64_t needed = std::ranges::count_if(program.arguments, [](const tile::Argument& a) {
      return a.role == tile::Argument::Role::kIn || a.role == tile::Argument::Role::kOut;
    });
    if (tensors != needed) return Invalid("the kernel takes ", needed, " tensors, not ", tensors);
    KILN_ASSIGN_OR_RETURN(const tile::WorkspaceLayout layout,
                          tile::LayOutWorkspace(program, call.tiling_data, call.blocks));
    if (layout.bytes > (has_workspace ? BytesOf(launch.workspace) : 0)) {
      return Invalid("the kernel needs a workspace of ", layout.bytes, " bytes");
    }
    return absl::OkStatus();
  }

  absl::Status CheckDataflow() const {
    AccessHistory history(executable_, section_);
    StreamOrder order(section_.streams);
    std::vector<std::vector<StepIndex>> recorded(section_.events);
    for (StepIndex index = 0; index < std::ssize(section_.steps); ++index) {
      const Step& step = section_.steps[index];
      if (const auto* record = std::get_if<Record>(&step.action)) {
        if (!recorded[record->event].empty()) {
          return Invalid("step ", index, " records event ", record->event, " again");
        }
        recorded[record->event] = order.Done(step.stream);
      } else if (const auto* wait = std::get_if<Wait>(&step.action)) {
        if (recorded[wait->event].empty()) {
          return Invalid("step ", index, " waits for event ", wait->event, " before its record");
        }
        order.Wait(step.stream, recorded[wait->event]);
      }
      for (const ValueId id : AccessesOf(step).reads) {
        if (history.IsWritten(section_[id].place, BytesOf(id))) continue;
        return Invalid("step ", index, " reads ", Label(id), " before it is written");
      }
      const std::vector<StepIndex> needed = history.Add(index);
      for (int stream = 0; stream < section_.streams; ++stream) {
        if (needed[stream] <= order.Done(step.stream)[stream]) continue;
        return Invalid("steps ", needed[stream], " and ", index,
                       " use the same memory, but no event orders them");
      }
      order.Run(step.stream, index);
    }
    for (int32_t i = 0; i < std::ssize(section_.outputs); ++i) {
      if (history.IsWritten({Space::kOutput, i}, sizes_[Space::kOutput][i])) continue;
      return Invalid("not all of output \"", section_.outputs[i].name, "\" is written");
    }
    return absl::OkStatus();
  }

  const Section& section_;
  const Executable& executable_;
  EnumArray<Space, std::vector<int64_t>> sizes_;  // Of each buffer but the constants.
};

}  // namespace

absl::Status VerifySection(const Section& section, const Executable& executable) {
  return Verifier(section, executable).Run();
}

absl::Status CheckIndex(absl::string_view what, int64_t index, size_t count) {
  if (index >= 0 && index < static_cast<int64_t>(count)) return absl::OkStatus();
  return Invalid("there is no ", what, " ", index);
}

}  // namespace kiln::exec
