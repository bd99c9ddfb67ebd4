#include "lowering/exec/events.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "ir/exec/access_history.h"

namespace kiln::lowering {

void InsertEvents(const exec::Executable& executable, exec::Section& section) {
  if (section.streams == 1) return;
  using exec::StepIndex;
  struct Ordering {
    std::vector<StepIndex> waits_for;
    std::vector<StepIndex> done;  // What an event right after the step would vouch for.
    bool is_awaited = false;
    int32_t event = 0;
  };
  std::vector<exec::Step>& steps = section.steps;
  std::vector<Ordering> orderings(steps.size());
  exec::AccessHistory history(executable, section);
  exec::StreamOrder order(section.streams);
  for (StepIndex step = 0; step < std::ssize(steps); ++step) {
    const int stream = steps[step].stream;
    std::vector<StepIndex> needed = history.Add(step);
    std::ranges::sort(needed, std::greater());  // A later step may imply an earlier one.
    for (const StepIndex earlier : needed) {
      if (earlier == exec::kNoStep || order.Done(stream)[steps[earlier].stream] >= earlier)
        continue;
      orderings[step].waits_for.push_back(earlier);
      orderings[earlier].is_awaited = true;
      order.Wait(stream, orderings[earlier].done);
    }
    order.Run(stream, step);
    orderings[step].done = order.Done(stream);
  }

  std::vector<exec::Step> ordered;
  for (size_t step = 0; step < steps.size(); ++step) {
    const int32_t stream = steps[step].stream;
    for (const StepIndex earlier : orderings[step].waits_for) {
      ordered.push_back({stream, exec::Wait{orderings[earlier].event}});
    }
    ordered.push_back(std::move(steps[step]));
    if (orderings[step].is_awaited) {
      orderings[step].event = section.events++;
      ordered.push_back({stream, exec::Record{orderings[step].event}});
    }
  }
  steps = std::move(ordered);
}

}  // namespace kiln::lowering
