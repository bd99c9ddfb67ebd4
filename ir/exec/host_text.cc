#include "ir/exec/host_text.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "ir/attribute_text.h"
#include "ir/graph.h"

namespace kiln::exec {
namespace {

std::string TypesText(const std::vector<ir::TensorType>& types) {
  return absl::StrJoin(types, ", ", [](std::string* out, const ir::TensorType& type) {
    out->append(ir::ToString(type));
  });
}

std::string OperationText(const Operation& operation) {
  std::string text =
      absl::StrCat(ir::NameToText(operation.name), " = ", ir::NameToText(operation.op->name));
  if (!operation.attributes.empty())
    absl::StrAppend(&text, " ", ir::PrintAttributes(operation.attributes));
  absl::StrAppend(&text, " inputs ", operation.inputs, " outputs ", operation.outputs);
  if (!operation.result.empty())
    absl::StrAppend(&text, " gives ", ir::NameToText(operation.result));
  if (!operation.input_types.empty()) {
    const auto append = [](std::string* out, const std::optional<ir::TensorType>& type) {
      out->append(type ? ir::ToString(*type) : "_");
    };
    absl::StrAppend(&text, " takes (", absl::StrJoin(operation.input_types, ", ", append), ")");
  }
  if (const std::optional<Kernels>& kernels = operation.kernels) {
    absl::StrAppend(&text, " tiling ", ir::NameToText(kernels->tiling), " version ",
                    kernels->version, " kernels [",
                    absl::StrJoin(kernels->programs, ", ", absl::PairFormatter(": ")),
                    kernels->on_device ? "] on_device" : "]");
  }
  return text;
}

class BlockPrinter {
 public:
  std::string Print(const Block& block, const std::string& indent) {
    std::string text = absl::StrCat("(", List(block.arguments), ") {\n");
    const std::string inner = indent + "  ";
    for (const Statement& statement : block.statements) {
      text += inner;
      if (!statement.results.empty()) absl::StrAppend(&text, List(statement.results), " = ");
      absl::StrAppend(&text, NameOf(statement.verb),
                      IsNumbered(statement.verb) ? absl::StrCat(" ", statement.index) : "", "(",
                      List(statement.operands), ")");
      if (!statement.types.empty()) absl::StrAppend(&text, " : ", TypesText(statement.types));
      if (!statement.node.empty()) absl::StrAppend(&text, " @", ir::NameToText(statement.node));
      for (const Block& nested : statement.blocks)
        absl::StrAppend(&text, " block", Print(nested, inner));
      text += "\n";
    }
    if (!block.results.empty()) absl::StrAppend(&text, inner, "yield(", List(block.results), ")\n");
    return absl::StrCat(text, indent, "}");
  }

 private:
  std::string List(const std::vector<Register>& registers) {
    return absl::StrJoin(registers, ", ", [&](std::string* out, Register id) {
      out->append(id == Register::kAbsent
                      ? "_"
                      : absl::StrCat("%", numbers_.try_emplace(id, numbers_.size()).first->second));
    });
  }

  absl::flat_hash_map<Register, size_t> numbers_;
};

class Parser {
 public:
  explicit Parser(Reader& reader) : reader_(reader) {}

  absl::StatusOr<HostProgram> Parse() && {
    KILN_RETURN_IF_ERROR(reader_.Ports("input", result_.inputs));
    KILN_RETURN_IF_ERROR(reader_.Ports("output", result_.outputs));
    KILN_RETURN_IF_ERROR(reader_.Ports("state", result_.states));
    if (!result_.states.empty()) {
      KILN_ASSIGN_OR_RETURN(result_.state_capacity, reader_.IntegerAfter("capacity"));
    }
    KILN_RETURN_IF_ERROR(reader_.Expect("zero_copy"));
    KILN_ASSIGN_OR_RETURN(result_.zero_copy, reader_.Enum<ZeroCopy>());
    if (reader_.TryConsume("deterministic")) {
      KILN_ASSIGN_OR_RETURN(result_.determinism, reader_.Integer());
    }
    while (reader_.TryConsume("copied")) {
      KILN_ASSIGN_OR_RETURN(const int32_t output, reader_.Index());
      KILN_ASSIGN_OR_RETURN(result_.copied[output], reader_.Name());
    }
    while (reader_.TryConsume("gear")) KILN_RETURN_IF_ERROR(ParseGear());
    while (reader_.TryConsume("arena")) {
      KILN_RETURN_IF_ERROR(reader_.ExpectNumber(result_.arenas.size()));
      KILN_ASSIGN_OR_RETURN(result_.arenas.emplace_back(), reader_.Enum<ir::MemoryKind>());
    }
    while (reader_.TryConsume("operation")) KILN_RETURN_IF_ERROR(ParseOperation());
    KILN_RETURN_IF_ERROR(reader_.Expect("main"));
    KILN_RETURN_IF_ERROR(ParseBlock(result_.main, 0));
    result_.registers = static_cast<int32_t>(registers_.size());
    return std::move(result_);
  }

 private:
  absl::Status ParseType(std::vector<ir::TensorType>& types) {
    KILN_ASSIGN_OR_RETURN(types.emplace_back(), ir::ScanType(reader_));
    return absl::OkStatus();
  }

  absl::Status ParseGear() {
    KILN_RETURN_IF_ERROR(reader_.ExpectNumber(result_.gears.size()));
    Gear& gear = result_.gears.emplace_back();
    KILN_RETURN_IF_ERROR(reader_.List("(", ")", [&] { return ParseType(gear.inputs); }));
    KILN_RETURN_IF_ERROR(reader_.Expect("->"));
    return reader_.List("(", ")", [&] { return ParseType(gear.outputs); });
  }

  absl::Status ParseOperation() {
    KILN_RETURN_IF_ERROR(reader_.ExpectNumber(result_.operations.size()));
    Operation& operation = result_.operations.emplace_back();
    KILN_ASSIGN_OR_RETURN(operation.name, reader_.Name());
    KILN_ASSIGN_OR_RETURN(operation.op, reader_.Op());
    if (reader_.Peek() == '{') {
      KILN_ASSIGN_OR_RETURN(operation.attributes, ir::ScanAttributes(reader_, {}));
    }
    KILN_ASSIGN_OR_RETURN(operation.inputs, reader_.IndexAfter("inputs"));
    KILN_ASSIGN_OR_RETURN(operation.outputs, reader_.IndexAfter("outputs"));
    if (reader_.TryConsume("gives")) {
      KILN_ASSIGN_OR_RETURN(operation.result, reader_.Name());
    }
    if (reader_.TryConsume("takes")) {
      KILN_RETURN_IF_ERROR(reader_.List("(", ")", [&]() -> absl::Status {
        std::optional<ir::TensorType>& type = operation.input_types.emplace_back();
        if (reader_.TryConsume("_")) return absl::OkStatus();
        KILN_ASSIGN_OR_RETURN(type, ir::ScanType(reader_));
        return absl::OkStatus();
      }));
    }
    if (!reader_.TryConsume("tiling")) return absl::OkStatus();
    Kernels& kernels = operation.kernels.emplace();
    KILN_ASSIGN_OR_RETURN(kernels.tiling, reader_.Name());
    KILN_ASSIGN_OR_RETURN(kernels.version, reader_.IntegerAfter("version"));
    KILN_RETURN_IF_ERROR(reader_.Expect("kernels"));
    KILN_RETURN_IF_ERROR(reader_.List("[", "]", [&]() -> absl::Status {
      KILN_ASSIGN_OR_RETURN(const int64_t key, reader_.Integer());
      KILN_ASSIGN_OR_RETURN(kernels.programs[key], reader_.IndexAfter(":"));
      return absl::OkStatus();
    }));
    kernels.on_device = reader_.TryConsume("on_device");
    return absl::OkStatus();
  }

  absl::Status ParseRegister(std::vector<Register>& registers) {
    Register& id = registers.emplace_back(Register::kAbsent);
    if (reader_.TryConsume("_")) return absl::OkStatus();
    KILN_ASSIGN_OR_RETURN(const int32_t number, reader_.IndexAfter("%"));
    id = registers_.try_emplace(number, static_cast<Register>(registers_.size())).first->second;
    return absl::OkStatus();
  }

  absl::Status ParseRegisters(std::vector<Register>& registers) {
    return reader_.List("(", ")", [&] { return ParseRegister(registers); });
  }

  absl::Status ParseBlock(Block& block, int depth) {
    // The gears' case adds a level.
    if (depth > ir::kMaxSubgraphDepth + 1)
      return reader_.At(reader_.position(), Exhausted("blocks nest too deep"));
    KILN_RETURN_IF_ERROR(ParseRegisters(block.arguments));
    KILN_RETURN_IF_ERROR(reader_.Expect("{"));
    while (reader_.Peek() != '}' && reader_.PeekWord() != "yield")
      KILN_RETURN_IF_ERROR(ParseStatement(block.statements.emplace_back(), depth));
    if (reader_.TryConsume("yield")) KILN_RETURN_IF_ERROR(ParseRegisters(block.results));
    return reader_.Expect("}");
  }

  absl::Status ParseStatement(Statement& statement, int depth) {
    if (reader_.Peek() == '%') {
      do {
        KILN_RETURN_IF_ERROR(ParseRegister(statement.results));
      } while (reader_.TryConsume(","));
      KILN_RETURN_IF_ERROR(reader_.Expect("="));
    }
    KILN_ASSIGN_OR_RETURN(statement.verb, reader_.Enum<Verb>());
    if (IsNumbered(statement.verb)) {
      KILN_ASSIGN_OR_RETURN(statement.index, reader_.Index());
    }
    KILN_RETURN_IF_ERROR(ParseRegisters(statement.operands));
    while (reader_.TryConsume(statement.types.empty() ? ":" : ","))
      KILN_RETURN_IF_ERROR(ParseType(statement.types));
    if (reader_.TryConsume("@")) {
      KILN_ASSIGN_OR_RETURN(statement.node, reader_.Name());
    }
    while (reader_.TryConsume("block"))
      KILN_RETURN_IF_ERROR(ParseBlock(statement.blocks.emplace_back(), depth + 1));
    return absl::OkStatus();
  }

  Reader& reader_;
  HostProgram result_;
  absl::flat_hash_map<int32_t, Register> registers_;  // By their numbers in the text.
};

}  // namespace

std::string PrintHostProgram(const HostProgram& program) {
  std::string text = absl::StrCat(
      PortsText("input", program.inputs), PortsText("output", program.outputs),
      PortsText("state", program.states),
      program.states.empty() ? "" : absl::StrCat("capacity ", program.state_capacity, "\n"),
      "zero_copy ", NameOf(program.zero_copy), "\n");
  if (program.determinism != 0) absl::StrAppend(&text, "deterministic ", program.determinism, "\n");
  for (const auto& [output, reason] : program.copied)
    absl::StrAppend(&text, "copied ", output, " ", ir::NameToText(reason), "\n");
  for (size_t i = 0; const Gear& gear : program.gears)
    absl::StrAppend(&text, "gear ", i++, " (", TypesText(gear.inputs), ") -> (",
                    TypesText(gear.outputs), ")\n");
  for (size_t i = 0; const ir::MemoryKind kind : program.arenas)
    absl::StrAppend(&text, "arena ", i++, " ", NameOf(kind), "\n");
  for (size_t i = 0; const Operation& operation : program.operations)
    absl::StrAppend(&text, "operation ", i++, " ", OperationText(operation), "\n");
  return absl::StrCat(text, "main", BlockPrinter().Print(program.main, ""), "\n");
}

absl::StatusOr<HostProgram> ParseHostProgram(Reader& reader) { return Parser(reader).Parse(); }

}  // namespace kiln::exec
