#include "lowering/graph/slicing_cost.h"

#include <algorithm>
#include <limits>
#include <map>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "ir/tile/latency.h"
#include "kernels/conv/tiling.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::Node;

// Each part adds its launches to the compiled model.
constexpr int64_t kMostParts = 64;

double BytesOf(const ir::Graph& graph, ir::ValueId value) {
  return value == ir::ValueId::kAbsent ? 0
                                       : static_cast<double>(ir::StorageBytes(graph[value].type));
}

// In bytes, for the whole batch.
struct Traffic {
  double read = 0;
  double written = 0;
  double weights = 0;
  double entering = 0;  // What earlier nodes gave that this or a later one reads.
  double joined = 0;    // The part of that which is to be written into a concat.
};

std::vector<Traffic> TrafficOf(const ir::Graph& graph, std::span<const Node> nodes) {
  std::vector<Traffic> traffic(nodes.size());
  absl::flat_hash_set<ir::ValueId> live;
  absl::flat_hash_set<ir::ValueId> joined;
  double entering = 0;
  double joining = 0;
  for (size_t n = nodes.size(); n-- > 0;) {
    const Node& node = nodes[n];
    traffic[n].written = BytesOf(graph, node.outputs[0]);
    if (live.erase(node.outputs[0]) > 0) entering -= traffic[n].written;
    if (joined.erase(node.outputs[0]) > 0) joining -= traffic[n].written;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const double bytes = BytesOf(graph, node.inputs[i]);
      const bool batched = IsBatched(graph, node, i);
      (batched ? traffic[n].read : traffic[n].weights) += bytes;
      if (batched && live.insert(node.inputs[i]).second) entering += bytes;
      if (node.op == &ops::kConcat && joined.insert(node.inputs[i]).second) joining += bytes;
    }
    traffic[n].entering = entering;
    traffic[n].joined = joining;
  }
  return traffic;
}

class CostModel {
 public:
  CostModel(const ir::Graph& graph, int64_t batch, const tile::Chip& chip)
      : graph_(graph), batch_(batch), chip_(chip), dram_rate_(SustainedDramBytesPerCycle(chip)) {}

  double Cycles(const Node& node, const Traffic& traffic, int64_t parts) {
    // The concat of one image's channels is written in place.
    if (node.op == &ops::kConcat && parts == batch_) return 0;
    const auto count = static_cast<double>(parts);
    const double held = (traffic.entering + traffic.written) / count + traffic.weights;
    const double dram =
        (traffic.weights + MissShare(held) * RoundTrip(traffic.read, traffic.written) / count) /
        dram_rate_;
    const double cores = node.op == &ops::kConv
                             ? ConvCycles(node, CeilDiv(batch_, parts))
                             : (traffic.read + traffic.written) / count / chip_.l2_write_rate;
    // Loads overlap with work for the most part.
    constexpr double kExposed = 0.25;
    const auto launch = static_cast<double>(chip_.Cycles(chip_.launch_us) + 2 * chip_.l2_latency +
                                            chip_.dram_latency);
    return count * std::max(launch + std::max(cores, dram) + kExposed * std::min(cores, dram),
                            static_cast<double>(chip_.Cycles(chip_.host_launch_us)));
  }

  // Where the count changes, the whole batch lies between two nodes.
  double ChangeCycles(const Traffic& next) const {
    return MissShare(next.entering) * RoundTrip(next.entering, next.entering) / dram_rate_;
  }

 private:
  // L2 also holds dead images, which displace live ones before it is full.
  double MissShare(double held) const {
    return std::clamp(2 * held / static_cast<double>(chip_.l2_bytes) - 1, 0.0, 1.0);
  }
  double RoundTrip(double read, double written) const {
    return read + written * (1 + chip_.dram_turnaround);
  }

  double ConvCycles(const Node& node, int64_t images) {
    std::vector<ir::Operand> operands = graph_.OperandsOf(node);
    ir::TensorType x = *operands[0].type;
    ir::TensorType y = graph_[node.outputs[0]].type;
    x.shape[0] = y.shape[0] = images;
    operands[0] = {&x};
    const auto [known, is_new] = convs_.try_emplace(
        absl::StrCat(ToString(x), ToString(*operands[1].type), ToString(y), operands.size()));
    if (is_new)
      known->second = kernels::conv::EstimateCycles({{node.attributes, operands}, {&y, 1}, chip_});
    return known->second;
  }

  const ir::Graph& graph_;
  int64_t batch_;
  const tile::Chip& chip_;
  double dram_rate_;
  std::map<std::string, double> convs_;
};

// Parts of 1, 2, 3, 4, 6, 8, 12 images and so on, with the fewest parts first.
std::vector<int64_t> CountsFor(int64_t batch) {
  std::vector<int64_t> counts = {1};
  for (int64_t images = 1; images < batch; images *= 2) {
    for (const int64_t size : {images, images * 3 / 2})
      counts.push_back(std::min(CeilDiv(batch, size), kMostParts));
  }
  std::ranges::sort(counts);
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  return counts;
}

}  // namespace

bool IsBatched(const ir::Graph& graph, const Node& node, size_t input) {
  if (node.op != &ops::kElementwise && node.op != &ops::kConcat && input < ops::kFirstEpilogueInput)
    return input == 0;
  const ir::TensorType& type = graph[node.inputs[input]].type;
  return type.rank() == 4 && type.shape[0] > 1;
}

std::vector<int64_t> ChooseParts(const ir::Graph& graph, std::span<const Node> nodes,
                                 const tile::Chip& chip) {
  std::vector<int64_t> chosen(nodes.size(), 1);
  const std::vector<Traffic> traffic = TrafficOf(graph, nodes);
  if (std::ranges::all_of(traffic, [&](const Traffic& t) {
        return 2 * (t.entering + t.written) <= static_cast<double>(chip.l2_bytes);
      }))
    return chosen;
  const int64_t batch = graph[nodes[0].outputs[0]].type.shape[0];
  const std::vector<int64_t> counts = CountsFor(batch);
  CostModel model(graph, batch, chip);

  // The Viterbi algorithm. For each count of each node, `before` has the best one for the last
  // node.
  std::vector<double> totals(counts.size());
  std::vector<std::vector<size_t>> before(nodes.size(), std::vector<size_t>(counts.size()));
  const auto best = [&] { return std::ranges::min_element(totals) - totals.begin(); };
  for (size_t n = 0; n < nodes.size(); ++n) {
    const size_t from = best();
    // A change between a concat and its inputs would have them copied part by part.
    const double changed = traffic[n].joined > 0 ? std::numeric_limits<double>::infinity()
                                                 : totals[from] + model.ChangeCycles(traffic[n]);
    for (size_t i = 0; i < counts.size(); ++i) {
      before[n][i] = changed < totals[i] ? from : i;
      totals[i] = std::min(changed, totals[i]) + model.Cycles(nodes[n], traffic[n], counts[i]);
      // The first node's images and the last one's results are whole anyway.
      if (counts[i] > 1 && (n == 0 || n + 1 == nodes.size()))
        totals[i] +=
            model.ChangeCycles({.entering = n == 0 ? traffic[n].read : traffic[n].written}) / 2;
    }
  }
  for (size_t n = nodes.size(), i = best(); n-- > 0; i = before[n][i]) chosen[n] = counts[i];
  return chosen;
}

}  // namespace kiln::lowering
