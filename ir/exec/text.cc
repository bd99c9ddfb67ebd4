#include "ir/exec/text.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "ir/attribute_text.h"
#include "ir/exec/verifier.h"
#include "ir/scanner.h"
#include "ir/storage.h"
#include "ir/tile/text.h"

namespace kiln::exec {
namespace {

constexpr size_t kLargeConstantBytes = 256;
constexpr absl::string_view kKernelStart = "\nkernel ";

bool IsBuiltinChipName(const std::string& name) {
  return std::ranges::count(tile::BuiltinChipNames(), name) > 0;
}

// The name of a built-in chip that is unchanged, or else the whole description.
std::string ChipText(const tile::Chip& chip) {
  const bool builtin =
      IsBuiltinChipName(chip.name) && tile::LoadChip(chip.name).value_or(tile::Chip()) == chip;
  return builtin ? chip.name : tile::ChipToJson(chip);
}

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

std::string ConstantText(const ir::Tensor& constant, const ir::PrintOptions& options) {
  const std::span<const std::byte> bytes = constant.bytes();
  if (options.elide_large_constants && bytes.size() > kLargeConstantBytes) return "...";
  const absl::string_view raw(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return absl::StrCat("\"", absl::BytesToHexString(raw), "\"");
}

// Reads everything before the kernels.
class Parser {
 public:
  Parser(absl::string_view text, const ir::OpRegistry& registry)
      : scanner_(text), registry_(registry) {}

  absl::StatusOr<Executable> Parse() && {
    KILN_RETURN_IF_ERROR(scanner_.Expect(kFirstWord));
    KILN_RETURN_IF_ERROR(ParseChip());
    KILN_ASSIGN_OR_RETURN(result_.streams, IndexAfter("streams"));
    KILN_ASSIGN_OR_RETURN(result_.events, IndexAfter("events"));
    while (!scanner_.at_end()) KILN_RETURN_IF_ERROR(ParseLine());
    return std::move(result_);
  }

 private:
  absl::Status ParseLine() {
    if (scanner_.TryConsume("input")) return ParsePort(result_.inputs);
    if (scanner_.TryConsume("output")) return ParsePort(result_.outputs);
    if (scanner_.TryConsume("arena")) return ParseArena();
    if (scanner_.TryConsume("constant")) return ParseConstant();
    if (scanner_.TryConsume("%")) return ParseValue();
    if (scanner_.TryConsume("stream")) return ParseStep();
    return scanner_.Expected("input, output, arena, constant, a value, stream or kernel");
  }

  absl::StatusOr<int32_t> Index() {
    const size_t start = scanner_.position();
    KILN_ASSIGN_OR_RETURN(const int64_t index, scanner_.Integer());
    if (index >= 0 && std::in_range<int32_t>(index)) return static_cast<int32_t>(index);
    return scanner_.At(start, Invalid(index, " is out of range"));
  }

  absl::StatusOr<int32_t> IndexAfter(absl::string_view token) {
    KILN_RETURN_IF_ERROR(scanner_.Expect(token));
    return Index();
  }

  absl::StatusOr<int64_t> IntegerAfter(absl::string_view token) {
    KILN_RETURN_IF_ERROR(scanner_.Expect(token));
    return scanner_.Integer();
  }

  // Each kind of declaration is numbered in order.
  absl::Status ExpectNumber(size_t number) {
    const size_t start = scanner_.position();
    KILN_ASSIGN_OR_RETURN(const int32_t found, Index());
    if (std::cmp_equal(found, number)) return absl::OkStatus();
    return scanner_.At(start, Invalid("expected the number ", number, ", but found ", found));
  }

  absl::StatusOr<ir::TensorType> Type() {
    KILN_RETURN_IF_ERROR(scanner_.Expect(":"));
    return ir::ScanType(scanner_);
  }

  absl::StatusOr<ValueId> Id() {
    if (scanner_.TryConsume("_")) return ValueId::kAbsent;
    KILN_ASSIGN_OR_RETURN(const int32_t index, IndexAfter("%"));
    return static_cast<ValueId>(index);
  }

  absl::Status ParseIds(std::vector<ValueId>& ids) {
    return scanner_.List("(", ")", [&]() -> absl::Status {
      KILN_ASSIGN_OR_RETURN(ids.emplace_back(), Id());
      return absl::OkStatus();
    });
  }

  absl::Status ParseChip() {
    KILN_RETURN_IF_ERROR(scanner_.Expect("chip"));
    const size_t start = scanner_.position();
    KILN_ASSIGN_OR_RETURN(const std::string text, scanner_.Name());
    absl::StatusOr<tile::Chip> chip =
        IsBuiltinChipName(text) ? tile::LoadChip(text) : tile::ChipFromJson(text);
    if (!chip.ok()) return scanner_.At(start, chip.status());
    result_.chip = *std::move(chip);
    return absl::OkStatus();
  }

  absl::Status ParsePort(std::vector<Port>& ports) {
    KILN_RETURN_IF_ERROR(ExpectNumber(ports.size()));
    Port& port = ports.emplace_back();
    KILN_ASSIGN_OR_RETURN(port.name, scanner_.Name());
    KILN_ASSIGN_OR_RETURN(port.type, Type());
    return absl::OkStatus();
  }

  absl::Status ParseArena() {
    KILN_RETURN_IF_ERROR(ExpectNumber(result_.arenas.size()));
    Arena& arena = result_.arenas.emplace_back();
    KILN_ASSIGN_OR_RETURN(arena.bytes, IntegerAfter("bytes"));
    KILN_ASSIGN_OR_RETURN(arena.lower_bound, IntegerAfter("bound"));
    return absl::OkStatus();
  }

  absl::Status ParseConstant() {
    KILN_RETURN_IF_ERROR(ExpectNumber(result_.constants.size()));
    KILN_ASSIGN_OR_RETURN(const ir::TensorType type, Type());
    KILN_RETURN_IF_ERROR(scanner_.Expect("="));
    const size_t start = scanner_.position();
    KILN_ASSIGN_OR_RETURN(const std::string hex, scanner_.Name());
    if (!type.is_static() || std::ssize(hex) != 2 * ir::StorageBytes(type) ||
        !std::ranges::all_of(hex, absl::ascii_isxdigit)) {
      return scanner_.At(start,
                         Invalid("expected the bytes of ", ir::ToString(type), " in hexadecimal"));
    }
    KILN_ASSIGN_OR_RETURN(ir::Tensor constant, ir::Tensor::Allocate(type));
    const std::string bytes = absl::HexStringToBytes(hex);
    std::ranges::copy(std::as_bytes(std::span(bytes)), constant.mutable_bytes().begin());
    result_.constants.push_back(std::move(constant));
    return absl::OkStatus();
  }

  absl::Status ParseValue() {
    KILN_RETURN_IF_ERROR(ExpectNumber(result_.values.size()));
    Value& value = result_.values.emplace_back();
    KILN_ASSIGN_OR_RETURN(value.name, scanner_.Name());
    KILN_ASSIGN_OR_RETURN(value.type, Type());
    KILN_RETURN_IF_ERROR(scanner_.Expect("="));
    KILN_ASSIGN_OR_RETURN(value.place.space, scanner_.Enum<Space>());
    if (value.place.space == Space::kNowhere) return absl::OkStatus();
    KILN_ASSIGN_OR_RETURN(value.place.index, Index());
    KILN_ASSIGN_OR_RETURN(value.place.offset, IntegerAfter("+"));
    if (scanner_.TryConsume("root")) {
      KILN_ASSIGN_OR_RETURN(value.root, Index());
    }
    return absl::OkStatus();
  }

  absl::Status ParseStep() {
    Step& step = result_.steps.emplace_back();
    KILN_ASSIGN_OR_RETURN(step.stream, Index());
    if (scanner_.TryConsume("launch")) return ParseLaunch(step.action.emplace<Launch>());
    if (scanner_.TryConsume("copy")) {
      Copy& copy = step.action.emplace<Copy>();
      KILN_ASSIGN_OR_RETURN(copy.source, Id());
      KILN_RETURN_IF_ERROR(scanner_.Expect("->"));
      KILN_ASSIGN_OR_RETURN(copy.target, Id());
    } else if (scanner_.TryConsume("record")) {
      KILN_ASSIGN_OR_RETURN(step.action.emplace<Record>().event, Index());
    } else if (scanner_.TryConsume("wait")) {
      KILN_ASSIGN_OR_RETURN(step.action.emplace<Wait>().event, Index());
    } else {
      return scanner_.Expected("launch, copy, record or wait");
    }
    return absl::OkStatus();
  }

  absl::Status ParseLaunch(Launch& launch) {
    KILN_ASSIGN_OR_RETURN(launch.name, scanner_.Name());
    KILN_RETURN_IF_ERROR(scanner_.Expect("="));
    const size_t start = scanner_.position();
    KILN_ASSIGN_OR_RETURN(const std::string op, scanner_.Name());
    launch.op = registry_.Find(op);
    if (launch.op == nullptr) return scanner_.At(start, Invalid("there is no op \"", op, "\""));
    KILN_RETURN_IF_ERROR(ParseIds(launch.inputs));
    if (scanner_.Peek() == '{') {
      KILN_ASSIGN_OR_RETURN(launch.attributes, ir::ScanAttributes(scanner_, {}));
    }
    KILN_RETURN_IF_ERROR(scanner_.Expect("->"));
    KILN_RETURN_IF_ERROR(ParseIds(launch.outputs));
    if (scanner_.TryConsume("workspace")) {
      KILN_ASSIGN_OR_RETURN(launch.workspace, Id());
    }
    if (scanner_.TryConsume("macs")) {
      KILN_ASSIGN_OR_RETURN(launch.macs, scanner_.Integer());
    }
    if (!scanner_.TryConsume("kernel")) return absl::OkStatus();
    TileCall call;
    KILN_ASSIGN_OR_RETURN(call.program, Index());
    KILN_ASSIGN_OR_RETURN(call.blocks, IntegerAfter("blocks"));
    KILN_RETURN_IF_ERROR(scanner_.Expect("tiling"));
    KILN_ASSIGN_OR_RETURN(const ir::Dims data, ir::ScanIntegers(scanner_));
    call.tiling_data.assign(data.begin(), data.end());
    launch.tile_call = std::move(call);
    return absl::OkStatus();
  }

  ir::Scanner scanner_;
  const ir::OpRegistry& registry_;
  Executable result_;
};

}  // namespace

std::string Print(const Executable& executable, const ir::PrintOptions& options) {
  std::string text =
      absl::StrCat(kFirstWord, "\nchip ", ir::NameToText(ChipText(executable.chip)), "\nstreams ",
                   executable.streams, "\nevents ", executable.events, "\n");
  for (const auto& [word, ports] :
       {std::pair("input ", &executable.inputs), std::pair("output ", &executable.outputs)}) {
    for (size_t i = 0; const Port& port : *ports) {
      absl::StrAppend(&text, word, i++, " ", ir::NameToText(port.name), " : ",
                      ir::ToString(port.type), "\n");
    }
  }
  for (size_t i = 0; const Arena& arena : executable.arenas) {
    absl::StrAppend(&text, "arena ", i++, " bytes ", arena.bytes, " bound ", arena.lower_bound,
                    "\n");
  }
  for (size_t i = 0; const ir::Tensor& constant : executable.constants) {
    absl::StrAppend(&text, "constant ", i++, " : ", ir::ToString(constant.type()), " = ",
                    ConstantText(constant, options), "\n");
  }
  for (size_t i = 0; const Value& value : executable.values) {
    const auto [space, index, offset] = value.place;
    absl::StrAppend(&text, "%", i++, " ", ir::NameToText(value.name), " : ",
                    ir::ToString(value.type), " = ", NameOf(space),
                    space == Space::kNowhere ? "" : absl::StrCat(" ", index, " + ", offset),
                    value.root == 0 ? "" : absl::StrCat(" root ", value.root), "\n");
  }
  for (const Step& step : executable.steps) {
    absl::StrAppend(&text, "stream ", step.stream, " ",
                    std::visit([](const auto& action) { return ActionText(action); }, step.action),
                    "\n");
  }
  for (size_t i = 0; const auto& program : executable.programs) {
    absl::StrAppend(&text, "\n// kernel ", i++, "\n", tile::Print(*program));
  }
  return text;
}

absl::StatusOr<Executable> Parse(absl::string_view text, const ir::OpRegistry& registry) {
  size_t start = text.find(kKernelStart);
  KILN_ASSIGN_OR_RETURN(Executable executable, Parser(text.substr(0, start), registry).Parse());
  while (start != absl::string_view::npos) {
    const size_t end = text.find(kKernelStart, ++start);
    absl::StatusOr<tile::Program> program = tile::Parse(text.substr(start, end - start));
    if (!program.ok()) {
      const auto line = std::ranges::count(text.substr(0, start), '\n') + 1;
      return Annotate(program.status(), absl::StrCat("in the kernel that starts at line ", line));
    }
    executable.programs.push_back(std::make_shared<const tile::Program>(*std::move(program)));
    start = end;
  }
  KILN_RETURN_IF_ERROR(Verify(executable));
  return executable;
}

}  // namespace kiln::exec
