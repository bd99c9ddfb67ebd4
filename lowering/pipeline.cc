#include "lowering/pipeline.h"

#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/file.h"
#include "base/status.h"
#include "ir/exec/footprint.h"
#include "ir/exec/text.h"
#include "ir/exec/verifier.h"
#include "ir/text.h"
#include "ir/verifier.h"
#include "lowering/exec/lower.h"
#include "lowering/exec/sharing.h"

namespace kiln::lowering {
namespace {

constexpr absl::string_view kLowerPass = "lower_to_exec";
constexpr size_t kMostDumpedConstantBytes = size_t{16} << 20;

absl::Status Blame(absl::string_view pass, const absl::Status& verdict) {
  if (verdict.ok()) return verdict;
  return absl::InternalError(
      absl::StrCat("a bug in Kiln: the pass ", pass, " broke the IR: ", verdict.message()));
}

absl::Status CheckInputsAreStatic(const ir::Graph& graph) {
  std::vector<std::string> open;
  std::vector<std::string> example;
  for (const ir::ValueId id : graph.body.inputs) {
    const ir::Value& input = graph[id];
    if (input.type.is_static()) continue;
    open.push_back(absl::StrCat("\"", input.name, "\" is ", ir::ToString(input.type)));
    const auto append = [](std::string* out, int64_t size) {
      out->append(ir::IsKnown(size) ? absl::StrCat(size) : "N");
    };
    example.push_back(absl::StrCat(
        input.name, ":", input.type.ranked ? absl::StrJoin(input.type.shape, ",", append) : "N,N"));
  }
  if (open.empty()) return absl::OkStatus();
  return Unsupported("the inputs have open dimensions: ", absl::StrJoin(open, ", "),
                     "; fix them with --input_shape=\"", absl::StrJoin(example, ";"),
                     "\", with a size for each N");
}

class Dumper {
 public:
  Dumper(std::filesystem::path directory, const ir::Graph& graph)
      : directory_(std::move(directory)) {
    size_t bytes = 0;
    for (const ir::Value& value : graph.values) {
      if (value.constant) bytes += value.constant->bytes().size();
    }
    options_.elide_large_constants = bytes > kMostDumpedConstantBytes;
  }

  absl::Status Dump(absl::string_view pass, const ir::Graph& graph) {
    return Write(pass, "graph", [&] { return ir::PrintGraph(graph, options_); });
  }
  absl::Status Dump(absl::string_view pass, const exec::Executable& executable) {
    return Write(pass, "exec", [&] { return exec::Print(executable, options_); });
  }

 private:
  absl::Status Write(absl::string_view pass, absl::string_view extension,
                     absl::FunctionRef<std::string()> print) {
    if (directory_.empty()) return absl::OkStatus();
    std::error_code ignored;  // Writing the file fails too, and says why.
    std::filesystem::create_directories(directory_, ignored);
    return WriteFile(directory_ / absl::StrFormat("%02d_%s.%s", count_++, pass, extension),
                     print());
  }

  std::filesystem::path directory_;
  ir::PrintOptions options_;
  int count_ = 0;
};

}  // namespace

absl::StatusOr<bool> RunGraphPass(const GraphPass& pass, ir::Graph& graph,
                                  const GraphOptions& options) {
  KILN_ASSIGN_OR_RETURN(const bool changed, pass.run(graph, options));
  KILN_RETURN_IF_ERROR(Blame(pass.name, ir::Verify(graph)));
  return changed;
}

absl::StatusOr<exec::Executable> Compile(ir::Graph graph, const CompileOptions& options) {
  Dumper dumper(options.dump_directory, graph);
  KILN_RETURN_IF_ERROR(dumper.Dump("input", graph));
  KILN_RETURN_IF_ERROR(CheckInputsAreStatic(graph));
  for (const GraphPass& pass : GraphPasses()) {
    KILN_RETURN_IF_ERROR(RunGraphPass(pass, graph, options.graph).status());
    KILN_RETURN_IF_ERROR(dumper.Dump(pass.name, graph));
  }
  KILN_ASSIGN_OR_RETURN(
      exec::Executable executable,
      LowerToExecutable(graph, options.chip, options.streams, options.max_segment_bytes));
  KILN_RETURN_IF_ERROR(dumper.Dump(kLowerPass, executable));
  KILN_RETURN_IF_ERROR(Blame(kLowerPass, exec::Verify(executable)));
  return executable;
}

absl::StatusOr<exec::Gears> CompileGears(
    size_t count, absl::FunctionRef<absl::StatusOr<ir::Graph>(size_t)> graph_of,
    const CompileOptions& options) {
  exec::Gears gears;
  SharedParts shared;
  for (size_t i = 0; i < count; ++i) {
    CompileOptions own = options;
    if (count > 1 && !own.dump_directory.empty()) own.dump_directory /= absl::StrCat("gear_", i);
    KILN_ASSIGN_OR_RETURN(ir::Graph graph, graph_of(i));
    KILN_ASSIGN_OR_RETURN(gears.emplace_back(), Compile(std::move(graph), own));
    if (count > 1) shared.Share(gears.back());
  }
  KILN_RETURN_IF_ERROR(exec::VerifyGears(gears));
  KILN_RETURN_IF_ERROR(exec::CheckFits(exec::FootprintOf(gears), options.chip));
  return gears;
}

}  // namespace kiln::lowering
