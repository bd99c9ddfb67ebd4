#include "lowering/pipeline.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "ir/exec/text.h"
#include "ir/inference.h"
#include "ir/text.h"
#include "ir/tile/isa.h"
#include "ir/verifier.h"
#include "lowering/custom/blame.h"
#include "lowering/custom/operator_checks.h"
#include "lowering/custom/operator_compiler.h"
#include "lowering/exec/lower.h"
#include "lowering/exec/passes.h"
#include "lowering/graph/state.h"

namespace kiln::lowering {
namespace {

constexpr size_t kMostDumpedConstantBytes = size_t{16} << 20;

size_t ConstantBytes(const ir::Graph& graph) {
  size_t bytes = 0;
  for (const ir::Value& value : graph.values) {
    if (value.constant) bytes += value.constant->bytes().size();
  }
  return bytes;
}

absl::StatusOr<bool> RunEverywhere(absl::FunctionRef<absl::StatusOr<bool>(ir::Graph&)> pass,
                                   ir::Graph& graph) {
  KILN_ASSIGN_OR_RETURN(const bool changed, pass(graph));
  bool changed_inside = false;
  for (ir::Node& node : graph.body.nodes) {
    for (ir::Graph& subgraph : node.subgraphs) {
      KILN_ASSIGN_OR_RETURN(const bool changed_here,
                            Annotate(RunEverywhere(pass, subgraph), ir::Describe(node)));
      changed_inside |= changed_here;
    }
  }
  if (changed_inside) KILN_RETURN_IF_ERROR(ir::Retype(graph));
  return changed || changed_inside;
}

absl::StatusOr<bool> RunAndVerify(const GraphPass& pass, ir::Graph& graph,
                                  const GraphOptions& options, const Extensions& extensions) {
  KILN_ASSIGN_OR_RETURN(
      const bool changed,
      RunEverywhere([&](ir::Graph& part) { return pass.run(part, options); }, graph));
  KILN_RETURN_IF_ERROR(VerifyAfterPass(pass.name, graph, extensions));
  return changed;
}

bool StandsIn(const CompileOptions& options) {
  return options.device == ir::DeviceKind::kSim &&
         options.graph.kernels == ir::KernelSource::kVendor;
}

std::vector<GraphPass> PassesOf(const CompileOptions& options) {
  std::vector<GraphPass> passes = GraphPassesFor(options.graph.kernels, options.chip);
  if (StandsIn(options)) std::ranges::copy(StandInPasses(), std::back_inserter(passes));
  return passes;
}

KernelOptions KernelOptionsOf(const CompileOptions& options) {
  // Only the simulator can run a tiling function on its control CPU.
  KernelOptions kernels{options.device == ir::DeviceKind::kSim ? options.tiling : TilingSite::kHost,
                        options.determinism,
                        StandsIn(options) ? ir::KernelSource::kKiln : options.graph.kernels};
  kernels.stands_in = StandsIn(options);
  for (const auto& [type, entry] : options.extensions.operators()) {
    if (!entry.instance) continue;
    kernels.known.push_back(
        {entry.tiling, std::bind_front(GenerateChecked, std::cref(*entry.instance))});
  }
  return kernels;
}

class Compilation {
 public:
  explicit Compilation(const CompileOptions& options)
      : options_(options),
        log_(options.dump_directory, options.times),
        lowering_(options.chip, options.streams, KernelOptionsOf(options), log_) {}

  absl::StatusOr<exec::Executable> Run(
      size_t count, absl::FunctionRef<absl::StatusOr<ir::Graph>(size_t)> graph_of) && {
    if (options_.progress != nullptr) {
      const auto steps = std::ssize(PassesOf(options_)) + 1;
      options_.progress->Expect(static_cast<int64_t>(count) * steps + 1 + std::ssize(ExecPasses()));
    }
    if (options_.device != ir::DeviceKind::kSim &&
        options_.graph.kernels == ir::KernelSource::kKiln && !tile::IsDescribed(options_.chip))
      return Unsupported(
          "Kiln's kernels are emitted only for boards of the 910B family, and not for ",
          options_.chip.name);
    absl::Status status = Initialize();
    if (status.ok()) status = LowerGears(count, graph_of);
    for (auto last = optimizers_.rbegin(); last != optimizers_.rend(); ++last)
      status.Update(Call(**last, [&] { return (*last)->Finalize(); }));
    KILN_RETURN_IF_ERROR(status);

    return FinishExecutable();
  }

 private:
  static constexpr absl::string_view kLowerToExec = "lower_to_exec";

  absl::StatusOr<exec::Executable> FinishExecutable() {
    log_.SetGear(std::nullopt);
    Unplanned lowered;
    KILN_RETURN_IF_ERROR(Pass(kLowerToExec, [&]() -> absl::Status {
      KILN_ASSIGN_OR_RETURN(lowered, std::move(lowering_).Finish());
      return absl::OkStatus();
    }));
    exec::Executable& executable = lowered.executable;
    executable.device = options_.device;
    executable.no_weights = options_.no_weights;
    executable.precision = FloatTypeOf(options_.graph.precision);
    lowered.buffers.max_segment_bytes = options_.max_segment_bytes;
    KILN_RETURN_IF_ERROR(log_.Dump(kLowerToExec, "exec",
                                   [&] { return exec::Print(WithoutReuse(lowered), printing_); }));
    for (const ExecPass& pass : ExecPasses()) {
      KILN_RETURN_IF_ERROR(Pass(pass.name, [&] {
        return pass.run(executable, {lowered.buffers, options_.zero_copy});
      }));
      KILN_RETURN_IF_ERROR(
          log_.Dump(pass.name, "exec", [&] { return exec::Print(executable, printing_); }));
      KILN_RETURN_IF_ERROR(VerifyAfterPass(pass.name, executable, options_.extensions));
    }
    return std::move(executable);
  }

  absl::Status Dump(absl::string_view pass, const ir::Graph& graph) {
    return log_.Dump(pass, "graph", [&] { return ir::PrintGraph(graph, printing_); });
  }

  absl::Status Pass(absl::string_view name, absl::FunctionRef<absl::Status()> run) {
    KILN_RETURN_IF_ERROR(log_.Time(name, run));
    if (options_.progress == nullptr) return absl::OkStatus();
    options_.progress->Advance();
    return options_.progress->Check();
  }

  absl::Status Call(const Optimizer& optimizer, absl::FunctionRef<absl::Status()> step) {
    const std::string name = optimizer.name();
    return Annotate(log_.Time(name, [&] { return Guarded(step); }),
                    absl::StrCat("optimiser \"", name, "\""));
  }

  absl::Status Initialize() {
    std::vector<std::shared_ptr<Optimizer>> all = options_.extensions.optimizers();
    if (!options_.extensions.operators().empty())
      all.push_back(
          NewOperatorCompiler(options_.extensions, options_.device != ir::DeviceKind::kSim));
    for (const std::shared_ptr<Optimizer>& optimizer : all) {
      KILN_RETURN_IF_ERROR(Call(*optimizer, [&] {
        return optimizer->Initialize(
            {options_.chip, options_.threads, options_.determinism, options_.optimizer_settings});
      }));
      optimizers_.push_back(optimizer);
    }
    return absl::OkStatus();
  }

  absl::Status RunPhase(absl::StatusOr<bool> (Optimizer::*phase)(ir::Graph&),
                        absl::string_view name, ir::Graph& graph) {
    for (const std::shared_ptr<Optimizer>& optimizer : optimizers_) {
      KILN_RETURN_IF_ERROR(Call(*optimizer, [&] {
        KILN_RETURN_IF_ERROR(
            RunEverywhere([&](ir::Graph& part) { return (*optimizer.*phase)(part); }, graph)
                .status());
        return Annotate(ir::Verify(graph), "it broke the graph");
      }));
    }
    return optimizers_.empty() ? absl::OkStatus() : Dump(name, graph);
  }

  absl::Status RunPasses(ir::Graph& graph) {
    GraphOptions for_chip = options_.graph;
    for_chip.chip = &options_.chip;
    printing_.elide_large_constants |= ConstantBytes(graph) > kMostDumpedConstantBytes;
    KILN_RETURN_IF_ERROR(Dump("input", graph));
    KILN_ASSIGN_OR_RETURN(const size_t states, BindState(graph, options_.state, for_chip));
    lowering_.SetStates(states, options_.state_capacity);
    KILN_RETURN_IF_ERROR(RunPhase(&Optimizer::OptimizeOriginalGraph, "optimize_original", graph));
    for (const GraphPass& pass : PassesOf(options_)) {
      if (pass.name == kFirstPassAfterFusion)
        KILN_RETURN_IF_ERROR(RunPhase(&Optimizer::OptimizeFusedGraph, "optimize_fused", graph));
      KILN_RETURN_IF_ERROR(Pass(pass.name, [&] {
        return RunAndVerify(pass, graph, for_chip, options_.extensions).status();
      }));
      KILN_RETURN_IF_ERROR(Dump(pass.name, graph));
    }
    return absl::OkStatus();
  }

  absl::Status OptimizeAndLower(std::span<ir::Graph> gears) {
    for (const std::shared_ptr<Optimizer>& optimizer : optimizers_) {
      KILN_RETURN_IF_ERROR(Call(*optimizer, [&] {
        KILN_RETURN_IF_ERROR(optimizer->OptimizeWholeGraph(gears));
        for (const ir::Graph& gear : gears)
          KILN_RETURN_IF_ERROR(Annotate(ir::Verify(gear), "it broke the graph"));
        return absl::OkStatus();
      }));
    }
    for (const ir::Graph& gear : gears) {
      if (options_.graph.kernels == ir::KernelSource::kVendor)
        KILN_RETURN_IF_ERROR(CheckRunsOnBoards(gear));
      KILN_RETURN_IF_ERROR(Pass(kLowerToExec, [&] { return lowering_.Add(gear); }));
    }
    return absl::OkStatus();
  }

  absl::Status LowerGears(size_t count,
                          absl::FunctionRef<absl::StatusOr<ir::Graph>(size_t)> graph_of) {
    std::vector<ir::Graph> waiting;
    for (size_t i = 0; i < count; ++i) {
      KILN_ASSIGN_OR_RETURN(waiting.emplace_back(), graph_of(i));
      if (count > 1) log_.SetGear(i);
      KILN_RETURN_IF_ERROR(RunPasses(waiting.back()));
      if (!optimizers_.empty() && i + 1 < count) continue;
      KILN_RETURN_IF_ERROR(OptimizeAndLower(waiting));
      waiting.clear();
    }
    return absl::OkStatus();
  }

  const CompileOptions& options_;
  PassLog log_;
  ir::PrintOptions printing_;
  Lowering lowering_;
  std::vector<std::shared_ptr<Optimizer>> optimizers_;  // Those that are initialised.
};

}  // namespace

absl::StatusOr<bool> RunGraphPass(const GraphPass& pass, ir::Graph& graph,
                                  const GraphOptions& options) {
  return RunAndVerify(pass, graph, options, {});
}

absl::StatusOr<exec::Executable> Compile(ir::Graph graph, const CompileOptions& options) {
  return CompileGears(
      1, [&](size_t) { return absl::StatusOr<ir::Graph>(std::move(graph)); }, options);
}

absl::StatusOr<exec::Executable> CompileGears(
    size_t count, absl::FunctionRef<absl::StatusOr<ir::Graph>(size_t)> graph_of,
    const CompileOptions& options) {
  return Compilation(options).Run(count, graph_of);
}

}  // namespace kiln::lowering
