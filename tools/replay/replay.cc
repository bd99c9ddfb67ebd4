#include "tools/replay/replay.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "api/runner.h"
#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "ir/storage.h"
#include "lowering/pipeline.h"
#include "tools/replay/vendor_graphs.h"

namespace kiln::tools {
namespace {

// A gather or a slice reads only as much as it writes.
double OperandBytes(const ir::Graph& graph) {
  const auto bytes = [&](const std::vector<ir::ValueId>& values) {
    double total = 0;
    for (const ir::ValueId value : values)
      total += static_cast<double>(ir::StorageBytes(graph[value].type));
    return total;
  };
  const bool picks = std::ranges::any_of(graph.body.nodes, [](const ir::Node& node) {
    return node.op == &ir::ops::kGather || node.op == &ir::ops::kSlice;
  });
  return bytes(graph.body.outputs) + bytes(picks ? graph.body.outputs : graph.body.inputs);
}

}  // namespace

absl::StatusOr<Estimates> Simulate(const ProfiledOp& op, tile::Chip chip) {
  constexpr int64_t kHf32Slowdown = 2;  // Against 16-bit floats, by the profiles' aic_mac_time.
  if (op.hf32) chip.cube_f32_slowdown = std::min(chip.cube_f32_slowdown, kHf32Slowdown);
  KILN_ASSIGN_OR_RETURN(ir::Graph graph, GraphOf(op));
  const double dram_us = OperandBytes(graph) / chip.dram_gbps / 1000;
  tile::Chip planned = chip;
  if (op.blocks > 0) {
    const auto multiplies = [](const ir::Node& node) {
      return node.op == &ir::ops::kConv || node.op == &ir::ops::kMatMul ||
             node.op == &ir::ops::kAttention;
    };
    if (std::ranges::any_of(graph.body.nodes, multiplies)) {
      planned.cube_cores = std::min(chip.cube_cores, op.blocks);
      planned.vector_cores = std::min(chip.vector_cores, planned.cube_cores * chip.Lanes());
    } else {
      planned.vector_cores = std::min(chip.vector_cores, op.blocks);
    }
    planned.block_start_us = 0;  // So that tiling spares none of them.
  }
  api::Compiled compiled;
  KILN_ASSIGN_OR_RETURN(compiled.plugins, api::LoadPlugins({}));
  KILN_ASSIGN_OR_RETURN(compiled.executable,
                        lowering::Compile(std::move(graph), {.chip = planned}));
  compiled.executable.chip = chip;
  KILN_ASSIGN_OR_RETURN(const api::OpenedDevice device, api::Devices().Open(chip, {.threads = 1}));
  KILN_ASSIGN_OR_RETURN(const auto model, api::LoadedModel::Load(std::move(compiled), device));
  KILN_ASSIGN_OR_RETURN(api::Runner runner, api::Runner::Create(model, {.timing_only = true}));
  std::vector<ir::Tensor> inputs;
  for (const exec::Port& port : model.executable().host.inputs) {
    KILN_ASSIGN_OR_RETURN(ir::Tensor input, ir::Tensor::Allocate(port.type));
    inputs.push_back(std::move(input));
  }
  KILN_RETURN_IF_ERROR(runner.Run(inputs).status());
  const api::RunRecord& run = runner.record();
  int64_t cycles = run.profile.cycles;
  for (size_t i = 0; i < run.launches.size(); ++i)
    cycles -= run.launches[i].op == &ir::ops::kRelayout ? run.profile.launches[i].cycles : 0;
  if (cycles == 0) return Unsupported("it takes no launch in Kiln");
  return Estimates{chip.Microseconds(cycles), chip.launch_us + std::max(run.roofline_us, dram_us)};
}

}  // namespace kiln::tools
