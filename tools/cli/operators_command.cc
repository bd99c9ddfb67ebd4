#include <iostream>
#include <span>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/enum_names.h"
#include "base/status.h"
#include "ir/onnx/operators.h"
#include "kernels/tilings.h"
#include "nlohmann/json.hpp"
#include "tools/cli/command.h"
#include "tools/cli/json_report.h"

namespace kiln::tools {
namespace {

constexpr absl::string_view kIntroduction = R"(# Operators

`kiln operators` prints this page. Kiln reads these ONNX operators from opset 6 on, those of
onnxruntime's domain `com.microsoft` that are listed, and model-local functions made of them. It
has [every type](graph.md#types) but strings and complex numbers. Sequences and optionals exist
only while compiling, so a model's inputs and outputs must be tensors.

The second column says where the work is done when it does not fold at compile time:

- **cube**, **vector**: tile kernels on those cores. **mixed**: one kernel on both.
- **control CPU**: on the device, but slowly. A run's report gives each launch's engine.
- **host**: control flow. **no launch**: a view of the input, or a constant.

| Operator | Runs on | Limits |
|---|---|---|
)";

absl::StatusOr<ExitStatus> ListOperators(std::span<const std::string> /*operands*/) {
  std::string page(kIntroduction);
  Json report = Json::array();
  ir::OperatorTable operators = ir::CustomOperators(kernels::BuiltinOps());
  operators.merge(ir::AllOperators());
  for (const auto& [name, entry] : operators) {
    const std::string runs(NameOf(entry.runs));
    absl::StrAppend(&page, "| ", name, " | ", runs, " | ", entry.limits, " |\n");
    report.push_back(
        {{"name", std::string(name)}, {"runs_on", runs}, {"limits", std::string(entry.limits)}});
  }
  KILN_RETURN_IF_ERROR(WriteJsonReport({{"operators", report}}));
  std::cout << page;
  return ExitStatus::kSuccess;
}

}  // namespace

Command OperatorsCommand() {
  return {.name = "operators",
          .summary = "List the ONNX operators that Kiln reads, where each runs and its limits.",
          .example = "kiln operators",
          .run = ListOperators};
}

}  // namespace kiln::tools
