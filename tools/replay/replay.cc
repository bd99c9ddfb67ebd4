#include "tools/replay/replay.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "api/runner.h"
#include "base/median.h"
#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "ir/storage.h"
#include "lowering/pipeline.h"
#include "tools/replay/vendor_graphs.h"

namespace kiln::tools {
namespace {

// Where L2 lacks a kernel's code, and more for each core. In the language model's first profile,
// the cores of short launches spend about this long outside all pipes.
constexpr double kFetchCodeUs = 0.25;
constexpr double kFetchCodeUsForEachCore = 0.05;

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
  std::vector<ir::ValueId> weights;
  for (const ir::Node& node : graph.body.nodes) {
    if (node.op == &ir::ops::kMatMul && graph[node.inputs[1]].constant)
      weights.push_back(node.inputs[1]);
  }
  return bytes(weights) + bytes(graph.body.outputs) +
         bytes(picks ? graph.body.outputs : graph.body.inputs);
}

// Its roofline is the run's own.
absl::StatusOr<Estimates> RunFrom(CacheState state, const api::LoadedModel& model) {
  hal::Device& device = *model.device().device;
  hal::CacheContents cache = {.dirty_share = state.dirty_share};
  std::vector<runtime::LiveTensor> inputs;
  for (const exec::Port& port : model.executable().host.inputs) {
    const int64_t bytes = ir::StorageBytes(port.type);
    // An input may be a part of the vendor's.
    auto resident = std::ranges::find(state.resident_bytes, bytes);
    if (resident == state.resident_bytes.end())
      resident = std::ranges::find(state.resident_bytes, 2 * bytes);
    if (resident == state.resident_bytes.end()) {
      KILN_ASSIGN_OR_RETURN(const ir::Tensor input, ir::Tensor::Allocate(port.type));
      inputs.push_back(runtime::LiveTensor::OnHost(input));
      continue;
    }
    *resident -= bytes;
    KILN_ASSIGN_OR_RETURN(auto buffer, device.Allocate(exec::PaddedBytes(device.chip(), bytes),
                                                       ir::MemoryKind::kLocal));
    inputs.push_back({.type = port.type, .device = hal::BufferView{std::move(buffer), 0, bytes}});
    cache.resident.push_back(inputs.back().view());
  }
  KILN_ASSIGN_OR_RETURN(api::Runner runner,
                        api::Runner::Create(model, {.timing_only = true, .cache = cache}));
  const std::vector<runtime::OutputBuffer> outputs(model.executable().host.outputs.size());
  KILN_RETURN_IF_ERROR(runner.RunBound(inputs, outputs, nullptr).status());
  const api::RunRecord& run = runner.record();
  int64_t cycles = run.profile.cycles;
  for (size_t i = 0; i < run.launches.size(); ++i)
    cycles -= run.launches[i].op == &ir::ops::kRelayout ? run.profile.launches[i].cycles : 0;
  if (cycles == 0) return Unsupported("it takes no launch in Kiln");
  int64_t blocks = 0;
  for (const api::RunRecord::Launch& launch : run.launches)
    blocks = std::max(blocks, launch.blocks);
  const double fetch =
      state.has_code ? 0 : kFetchCodeUs + kFetchCodeUsForEachCore * static_cast<double>(blocks);
  return Estimates{device.chip().Microseconds(cycles) + fetch, run.roofline_us};
}

}  // namespace

absl::StatusOr<Estimates> Simulate(const ProfiledOp& op, std::span<const CacheState> states,
                                   tile::Chip chip) {
  constexpr int64_t kHf32Slowdown = 2;  // Against 16-bit floats, by the profiles' aic_mac_time.
  if (op.hf32) chip.cube_f32_slowdown = std::min(chip.cube_f32_slowdown, kHf32Slowdown);
  chip.host_launch_us = 0;  // A profile gives the time on the device.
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
  std::map<CacheState, Estimates> known;
  std::vector<double> times;
  for (const CacheState& state : states) {
    if (!known.contains(state)) {
      KILN_ASSIGN_OR_RETURN(known[state], RunFrom(state, model));
    }
    times.push_back(known[state].simulated_us);
  }
  return Estimates{Median(times), chip.launch_us + std::max(known[states[0]].roofline_us, dram_us)};
}

}  // namespace kiln::tools
