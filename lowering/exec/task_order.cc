#include "lowering/exec/task_order.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace kiln::lowering {
namespace {

// Tells which tasks become ready as others finish.
class Readiness {
 public:
  explicit Readiness(const TaskGraph& graph)
      : graph_(graph), readers_(graph.regions.size()), missing_(graph.tasks.size()) {
    for (TaskId task = 0; task < std::ssize(graph.tasks); ++task) {
      for (const RegionId region : graph.tasks[task].reads) {
        readers_[region].push_back(task);
        if (graph.regions[region].writer) ++missing_[task];
      }
      if (missing_[task] == 0) initial_.push_back(task);
    }
  }

  const std::vector<TaskId>& initial() const { return initial_; }
  const std::vector<TaskId>& ReadersOf(RegionId region) const { return readers_[region]; }

  std::vector<TaskId> Finish(TaskId task) {
    std::vector<TaskId> ready;
    for (const RegionId region : graph_.tasks[task].writes) {
      for (const TaskId reader : readers_[region]) {
        if (--missing_[reader] == 0) ready.push_back(reader);
      }
    }
    return ready;
  }

 private:
  const TaskGraph& graph_;
  std::vector<std::vector<TaskId>> readers_;
  std::vector<int32_t> missing_;
  std::vector<TaskId> initial_;
};

// Sums of these only rank choices, so they are doubles and cannot overflow.
double ArenaBytes(const Region& region) {
  return region.home ? 0 : static_cast<double>(region.bytes);
}

double WrittenBytes(const TaskGraph& graph, TaskId task) {
  double bytes = 0;
  for (const RegionId id : graph.tasks[task].writes) bytes += ArenaBytes(graph.regions[id]);
  return bytes;
}

// The bytes in the arena that the task reads or writes.
double ComputedBytes(const TaskGraph& graph, TaskId task) {
  double bytes = WrittenBytes(graph, task);
  for (const RegionId id : graph.tasks[task].reads) bytes += ArenaBytes(graph.regions[id]);
  return bytes;
}

// Always takes the ready task that adds least to the live bytes.
std::vector<TaskId> GreedyOrder(const TaskGraph& graph) {
  Readiness readiness(graph);
  std::vector<double> growth(graph.tasks.size());
  for (TaskId task = 0; task < std::ssize(growth); ++task) growth[task] = WrittenBytes(graph, task);
  std::vector<size_t> readers_left(graph.regions.size());
  std::vector<bool> done(graph.tasks.size());
  std::set<std::pair<double, TaskId>> ready;

  const auto credit_last_reader = [&](RegionId region) {
    if (readers_left[region] != 1) return;
    const TaskId last =
        *std::ranges::find_if(readiness.ReadersOf(region), [&](TaskId id) { return !done[id]; });
    const bool was_ready = ready.erase({growth[last], last}) > 0;
    growth[last] -= ArenaBytes(graph.regions[region]);
    if (was_ready) ready.emplace(growth[last], last);
  };
  for (RegionId region = 0; region < std::ssize(graph.regions); ++region) {
    readers_left[region] = readiness.ReadersOf(region).size();
    credit_last_reader(region);
  }
  for (const TaskId task : readiness.initial()) ready.emplace(growth[task], task);

  std::vector<TaskId> order;
  while (!ready.empty()) {
    const TaskId task = ready.extract(ready.begin()).value().second;
    order.push_back(task);
    done[task] = true;
    for (const RegionId region : graph.tasks[task].reads) {
      --readers_left[region];
      credit_last_reader(region);
    }
    for (const TaskId next : readiness.Finish(task)) ready.emplace(growth[next], next);
  }
  return order;
}

// Computes each operand just before it is needed. As in Sethi and Ullman's order for trees, the one
// that needs most beyond its own result goes first.
std::vector<TaskId> DepthFirstOrder(const TaskGraph& graph) {
  const auto count = static_cast<TaskId>(graph.tasks.size());
  std::vector<std::vector<TaskId>> producers(count);  // The last is visited first.
  std::vector<double> excess(count);                  // Of a task's peak over its results.
  std::vector<bool> is_read(count);
  for (TaskId task = 0; task < count; ++task) {
    for (const RegionId region : graph.tasks[task].reads) {
      if (const auto writer = graph.regions[region].writer) producers[task].push_back(*writer);
    }
    std::ranges::stable_sort(producers[task], std::greater(),
                             [&](TaskId id) { return excess[id]; });
    double held = 0;
    double peak = 0;
    for (const TaskId producer : producers[task]) {
      is_read[producer] = true;
      held += WrittenBytes(graph, producer);
      peak = std::max(peak, held + excess[producer]);
    }
    excess[task] = std::max(peak - WrittenBytes(graph, task), held);
    std::ranges::reverse(producers[task]);
  }

  std::vector<TaskId> order;
  std::vector<bool> visited(count);
  for (TaskId sink = 0; sink < count; ++sink) {
    if (is_read[sink]) continue;
    for (std::vector<TaskId> path = {sink}; !path.empty();) {
      std::vector<TaskId>& pending = producers[path.back()];
      if (pending.empty()) {
        order.push_back(path.back());
        path.pop_back();
        continue;
      }
      const TaskId next = pending.back();
      pending.pop_back();
      if (!visited[next]) path.push_back(next);
      visited[next] = true;
    }
  }
  return order;
}

// A task stays on the stream of the producer that made it ready if it can, which saves an event.
// `turns` come with that stream.
void ResolveStreams(std::vector<Turn>& turns, int streams) {
  std::vector<bool> taken(streams);
  std::vector<Turn*> displaced;
  for (Turn& turn : turns) {
    if (taken[turn.stream]) displaced.push_back(&turn);
    taken[turn.stream] = true;
  }
  for (Turn* turn : displaced) {
    turn->stream =
        static_cast<int32_t>(std::find(taken.begin(), taken.end(), false) - taken.begin());
    taken[turn->stream] = true;
  }
}

}  // namespace

std::vector<std::vector<TaskId>> CandidateOrders(const TaskGraph& graph) {
  std::vector<TaskId> given(graph.tasks.size());
  std::iota(given.begin(), given.end(), 0);
  return {std::move(given), DepthFirstOrder(graph), GreedyOrder(graph)};
}

std::vector<Turn> AssignTurns(const TaskGraph& graph, const std::vector<TaskId>& order, int streams,
                              int64_t l2_bytes) {
  std::vector<int32_t> position(order.size());
  for (int32_t i = 0; i < std::ssize(order); ++i) position[order[i]] = i;
  Readiness readiness(graph);
  std::map<int32_t, int32_t> ready;  // From a position in `order` to the stream it would like.
  for (const TaskId task : readiness.initial()) ready.emplace(position[task], 0);

  std::vector<Turn> result;
  for (int32_t wave = 0; !ready.empty(); ++wave) {
    std::vector<Turn> turns;
    double room = static_cast<double>(l2_bytes) / 2;
    while (!ready.empty() && std::ssize(turns) < streams) {
      room -= ComputedBytes(graph, order[ready.begin()->first]);
      if (room < 0 && !turns.empty()) break;
      const auto first = ready.extract(ready.begin());
      turns.push_back({order[first.key()], wave, first.mapped()});
    }
    ResolveStreams(turns, streams);
    for (size_t i = 0; i < turns.size(); ++i) {  // Joins are appended on the way.
      const Turn turn = turns[i];
      for (const TaskId next : readiness.Finish(turn.task)) {
        if (graph.tasks[next].step) {
          ready.emplace(position[next], turn.stream);
        } else {
          turns.push_back({next, wave, turn.stream});
        }
      }
    }
    result.insert(result.end(), turns.begin(), turns.end());
  }
  return result;
}

}  // namespace kiln::lowering
