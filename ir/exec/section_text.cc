#include "ir/exec/section_text.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "ir/attribute_text.h"

namespace kiln::exec {
namespace {

std::string IdText(ValueId id) {
  return id == ValueId::kAbsent ? "_" : absl::StrCat("%", static_cast<int32_t>(id));
}

std::string IdsText(const std::vector<ValueId>& ids) {
  const auto append = [](std::string* out, ValueId id) { out->append(IdText(id)); };
  return absl::StrCat("(", absl::StrJoin(ids, ", ", append), ")");
}

std::string ActionText(const Launch& launch) {
  std::string text = absl::StrCat("launch ", ir::NameToText(launch.name), " = ",
                                  ir::NameToText(launch.op->name), IdsText(launch.inputs));
  if (!launch.attributes.empty())
    absl::StrAppend(&text, " ", ir::PrintAttributes(launch.attributes));
  absl::StrAppend(&text, " -> ", IdsText(launch.outputs));
  if (launch.workspace != ValueId::kAbsent) {
    absl::StrAppend(&text, " workspace ", IdText(launch.workspace));
  }
  if (launch.macs != 0) absl::StrAppend(&text, " macs ", launch.macs);
  if (const std::optional<TileCall>& call = launch.tile_call) {
    absl::StrAppend(&text, " kernel ", call->program, " blocks ", call->blocks, " tiling [",
                    absl::StrJoin(call->tiling_data, ", "), "]");
  }
  return text;
}
std::string ActionText(const Copy& copy) {
  return absl::StrCat("copy ", IdText(copy.source), " -> ", IdText(copy.target));
}
std::string ActionText(const Record& record) { return absl::StrCat("record ", record.event); }
std::string ActionText(const Wait& wait) { return absl::StrCat("wait ", wait.event); }

class Parser {
 public:
  explicit Parser(Reader& reader) : reader_(reader) {}

  absl::StatusOr<Section> Parse() && {
    KILN_ASSIGN_OR_RETURN(result_.streams, reader_.IndexAfter("streams"));
    KILN_ASSIGN_OR_RETURN(result_.events, reader_.IndexAfter("events"));
    KILN_RETURN_IF_ERROR(reader_.Ports("input", result_.inputs));
    KILN_RETURN_IF_ERROR(reader_.Ports("output", result_.outputs));
    while (reader_.TryConsume("arena")) KILN_RETURN_IF_ERROR(ParseArena());
    while (reader_.TryConsume("%")) KILN_RETURN_IF_ERROR(ParseValue());
    while (reader_.TryConsume("stream")) KILN_RETURN_IF_ERROR(ParseStep());
    return std::move(result_);
  }

 private:
  absl::StatusOr<ValueId> Id() {
    if (reader_.TryConsume("_")) return ValueId::kAbsent;
    KILN_ASSIGN_OR_RETURN(const int32_t index, reader_.IndexAfter("%"));
    return static_cast<ValueId>(index);
  }

  absl::Status ParseIds(std::vector<ValueId>& ids) {
    return reader_.List("(", ")", [&]() -> absl::Status {
      KILN_ASSIGN_OR_RETURN(ids.emplace_back(), Id());
      return absl::OkStatus();
    });
  }

  absl::Status ParseArena() {
    KILN_RETURN_IF_ERROR(reader_.ExpectNumber(result_.arenas.size()));
    Arena& arena = result_.arenas.emplace_back();
    KILN_ASSIGN_OR_RETURN(arena.bytes, reader_.IntegerAfter("bytes"));
    KILN_ASSIGN_OR_RETURN(arena.lower_bound, reader_.IntegerAfter("bound"));
    return absl::OkStatus();
  }

  absl::Status ParseValue() {
    KILN_RETURN_IF_ERROR(reader_.ExpectNumber(result_.values.size()));
    Value& value = result_.values.emplace_back();
    KILN_ASSIGN_OR_RETURN(value.name, reader_.Name());
    KILN_ASSIGN_OR_RETURN(value.type, reader_.Type());
    KILN_RETURN_IF_ERROR(reader_.Expect("="));
    KILN_ASSIGN_OR_RETURN(value.place.space, reader_.Enum<Space>());
    if (value.place.space == Space::kNowhere) return absl::OkStatus();
    KILN_ASSIGN_OR_RETURN(value.place.index, reader_.Index());
    KILN_ASSIGN_OR_RETURN(value.place.offset, reader_.IntegerAfter("+"));
    if (reader_.TryConsume("root")) {
      KILN_ASSIGN_OR_RETURN(value.root, reader_.Index());
    }
    return absl::OkStatus();
  }

  absl::Status ParseStep() {
    Step& step = result_.steps.emplace_back();
    KILN_ASSIGN_OR_RETURN(step.stream, reader_.Index());
    if (reader_.TryConsume("launch")) return ParseLaunch(step.action.emplace<Launch>());
    if (reader_.TryConsume("copy")) {
      Copy& copy = step.action.emplace<Copy>();
      KILN_ASSIGN_OR_RETURN(copy.source, Id());
      KILN_RETURN_IF_ERROR(reader_.Expect("->"));
      KILN_ASSIGN_OR_RETURN(copy.target, Id());
    } else if (reader_.TryConsume("record")) {
      KILN_ASSIGN_OR_RETURN(step.action.emplace<Record>().event, reader_.Index());
    } else if (reader_.TryConsume("wait")) {
      KILN_ASSIGN_OR_RETURN(step.action.emplace<Wait>().event, reader_.Index());
    } else {
      return reader_.Expected("launch, copy, record or wait");
    }
    return absl::OkStatus();
  }

  absl::Status ParseLaunch(Launch& launch) {
    KILN_ASSIGN_OR_RETURN(launch.name, reader_.Name());
    KILN_ASSIGN_OR_RETURN(launch.op, reader_.Op());
    KILN_RETURN_IF_ERROR(ParseIds(launch.inputs));
    if (reader_.Peek() == '{') {
      KILN_ASSIGN_OR_RETURN(launch.attributes, ir::ScanAttributes(reader_, {}));
    }
    KILN_RETURN_IF_ERROR(reader_.Expect("->"));
    KILN_RETURN_IF_ERROR(ParseIds(launch.outputs));
    if (reader_.TryConsume("workspace")) {
      KILN_ASSIGN_OR_RETURN(launch.workspace, Id());
    }
    if (reader_.TryConsume("macs")) {
      KILN_ASSIGN_OR_RETURN(launch.macs, reader_.Integer());
    }
    if (!reader_.TryConsume("kernel")) return absl::OkStatus();
    TileCall call;
    KILN_ASSIGN_OR_RETURN(call.program, reader_.Index());
    KILN_ASSIGN_OR_RETURN(call.blocks, reader_.IntegerAfter("blocks"));
    KILN_RETURN_IF_ERROR(reader_.Expect("tiling"));
    KILN_ASSIGN_OR_RETURN(const ir::Dims data, ir::ScanIntegers(reader_));
    call.tiling_data.assign(data.begin(), data.end());
    launch.tile_call = std::move(call);
    return absl::OkStatus();
  }

  Reader& reader_;
  Section result_;
};

}  // namespace

std::string PrintSection(const Section& section) {
  std::string text =
      absl::StrCat("streams ", section.streams, "\nevents ", section.events, "\n",
                   PortsText("input", section.inputs), PortsText("output", section.outputs));
  for (size_t i = 0; const Arena& arena : section.arenas)
    absl::StrAppend(&text, "arena ", i++, " bytes ", arena.bytes, " bound ", arena.lower_bound,
                    "\n");
  for (size_t i = 0; const Value& value : section.values) {
    const auto [space, index, offset] = value.place;
    absl::StrAppend(&text, "%", i++, " ", ir::NameToText(value.name), " : ",
                    ir::ToString(value.type), " = ", NameOf(space),
                    space == Space::kNowhere ? "" : absl::StrCat(" ", index, " + ", offset),
                    value.root == 0 ? "" : absl::StrCat(" root ", value.root), "\n");
  }
  for (const Step& step : section.steps) {
    absl::StrAppend(&text, "stream ", step.stream, " ",
                    std::visit([](const auto& action) { return ActionText(action); }, step.action),
                    "\n");
  }
  return text;
}

absl::StatusOr<Section> ParseSection(Reader& reader) { return Parser(reader).Parse(); }

}  // namespace kiln::exec
