#include "lowering/pipeline.h"

#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/file.h"
#include "base/status.h"
#include "ir/exec/text.h"
#include "ir/exec/verifier.h"
#include "ir/inference.h"
#include "ir/text.h"
#include "ir/verifier.h"
#include "lowering/exec/lower.h"
#include "lowering/exec/zero_copy.h"

namespace kiln::lowering {
namespace {

constexpr size_t kMostDumpedConstantBytes = size_t{16} << 20;

absl::Status Blame(absl::string_view pass, const absl::Status& verdict) {
  if (verdict.ok()) return verdict;
  return absl::InternalError(
      absl::StrCat("a bug in Kiln: the pass ", pass, " broke the IR: ", verdict.message()));
}

absl::StatusOr<bool> RunEverywhere(const GraphPass& pass, ir::Graph& graph,
                                   const GraphOptions& options) {
  KILN_ASSIGN_OR_RETURN(const bool changed, pass.run(graph, options));
  bool changed_inside = false;
  for (ir::Node& node : graph.body.nodes) {
    for (ir::Graph& subgraph : node.subgraphs) {
      KILN_ASSIGN_OR_RETURN(const bool changed_here,
                            Annotate(RunEverywhere(pass, subgraph, options), ir::Describe(node)));
      changed_inside |= changed_here;
    }
  }
  if (changed_inside) KILN_RETURN_IF_ERROR(ir::Retype(graph));
  return changed || changed_inside;
}

class Dumper {
 public:
  // Dumps go to this folder from here on, and are numbered from 0 again if it is a new one.
  void MoveTo(const std::filesystem::path& directory) {
    if (std::exchange(directory_, directory) != directory) count_ = 0;
  }

  void ElideIfLarge(const ir::Graph& graph) {
    size_t bytes = 0;
    for (const ir::Value& value : graph.values) {
      if (value.constant) bytes += value.constant->bytes().size();
    }
    options_.elide_large_constants |= bytes > kMostDumpedConstantBytes;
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
  KILN_ASSIGN_OR_RETURN(const bool changed, RunEverywhere(pass, graph, options));
  KILN_RETURN_IF_ERROR(Blame(pass.name, ir::Verify(graph)));
  return changed;
}

absl::StatusOr<exec::Executable> Compile(ir::Graph graph, const CompileOptions& options) {
  return CompileGears(
      1, [&](size_t) { return absl::StatusOr<ir::Graph>(std::move(graph)); }, options);
}

absl::StatusOr<exec::Executable> CompileGears(
    size_t count, absl::FunctionRef<absl::StatusOr<ir::Graph>(size_t)> graph_of,
    const CompileOptions& options) {
  const std::filesystem::path& dumps = options.dump_directory;
  Dumper dumper;
  Lowering lowering(options.chip, options.streams);
  for (size_t i = 0; i < count; ++i) {
    KILN_ASSIGN_OR_RETURN(ir::Graph graph, graph_of(i));
    dumper.MoveTo(count > 1 && !dumps.empty() ? dumps / absl::StrCat("gear_", i) : dumps);
    dumper.ElideIfLarge(graph);
    KILN_RETURN_IF_ERROR(dumper.Dump("input", graph));
    for (const GraphPass& pass : GraphPasses()) {
      KILN_RETURN_IF_ERROR(RunGraphPass(pass, graph, options.graph).status());
      KILN_RETURN_IF_ERROR(dumper.Dump(pass.name, graph));
    }
    KILN_RETURN_IF_ERROR(lowering.Add(graph));
  }

  dumper.MoveTo(dumps);
  KILN_ASSIGN_OR_RETURN(exec::Executable executable,
                        std::move(lowering).Finish(options.max_segment_bytes));
  const auto after = [&](absl::string_view pass) {
    KILN_RETURN_IF_ERROR(dumper.Dump(pass, executable));
    return Blame(pass, exec::Verify(executable));
  };
  KILN_RETURN_IF_ERROR(after("lower_to_exec"));
  ApplyZeroCopy(executable, options.zero_copy);
  KILN_RETURN_IF_ERROR(after("zero_copy"));
  return executable;
}

}  // namespace kiln::lowering
