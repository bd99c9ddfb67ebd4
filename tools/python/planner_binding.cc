// The static memory planner.
#include <tuple>

#include "api/handles.h"
#include "base/progress.h"
#include "lowering/memory/planner.h"
#include "tools/python/binding.h"

namespace kiln::python {

void BindPlanner(py::module_& module) {
  using Row = std::tuple<int64_t, int64_t, int64_t, int64_t>;
  module.def("plan", [](const std::vector<Row>& rows, std::optional<int64_t> capacity,
                        std::optional<double> seconds) {
    memory::Problem problem;
    for (const auto& [lower, upper, size, alignment] : rows)
      problem.buffers.push_back(
          {std::to_string(problem.buffers.size()), {lower, upper}, size, alignment});
    Progress progress;
    memory::PlanOptions options{.capacity = capacity, .progress = &progress};
    if (seconds) options.timeout = std::chrono::duration<double>(*seconds);
    const memory::Plan plan = Interruptibly([&](const std::stop_token& stop) {
      const std::stop_callback on_stop(stop, [&] { progress.Stop(); });
      return detail::Must(memory::PlanMemory(problem, options));
    });
    const memory::Arena& arena = plan.arenas[0];
    return std::tuple(plan.offsets, arena.height, arena.lower_bound, arena.proven_optimal);
  });
}

}  // namespace kiln::python
