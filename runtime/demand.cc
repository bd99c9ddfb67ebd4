#include "runtime/demand.h"

#include <algorithm>

#include "ir/exec/access_history.h"
#include "ir/tile/program.h"

namespace kiln::runtime {
namespace {

Demand UniformDemand(const exec::Executable& executable, bool demanded) {
  return {std::vector<bool>(executable.inputs.size(), demanded),
          std::vector<bool>(executable.steps.size(), demanded)};
}

std::vector<exec::ValueId> SteeringValues(const exec::Executable& executable,
                                          const exec::Step& step) {
  const auto* launch = std::get_if<exec::Launch>(&step.action);
  if (launch == nullptr || !launch->tile_call) return {};
  const std::vector<exec::ValueId> arguments = exec::ArgumentsOf(*launch);
  std::vector<exec::ValueId> values;
  for (const auto index :
       tile::SteeringArguments(*executable.programs[launch->tile_call->program])) {
    values.push_back(arguments[index]);
  }
  return values;
}

}  // namespace

Demand FullDemand(const exec::Executable& executable) { return UniformDemand(executable, true); }

Demand TimingDemand(const exec::Executable& executable) {
  // One value that a step reads, and who made it.
  struct Read {
    exec::StepIndex reader = 0;
    bool steers = false;
    exec::Place place;
    std::vector<exec::StepIndex> writers;
  };
  Demand demand = UniformDemand(executable, false);
  std::vector<Read> reads;
  exec::AccessHistory history(executable);
  for (exec::StepIndex step = 0; step < std::ssize(executable.steps); ++step) {
    const std::vector<exec::ValueId> steering = SteeringValues(executable, executable.steps[step]);
    const auto steers = [&](exec::ValueId id) { return std::ranges::count(steering, id) > 0; };
    for (const exec::ValueId id : exec::AccessesOf(executable.steps[step]).reads) {
      reads.push_back({step, steers(id), executable[id].place, history.WritersOf(id)});
    }
    history.Add(step);
  }

  for (auto read = reads.rbegin(); read != reads.rend(); ++read) {
    if (!read->steers && !demand.steps[read->reader]) continue;
    if (read->place.space == exec::Space::kInput) demand.inputs[read->place.index] = true;
    for (const exec::StepIndex writer : read->writers) demand.steps[writer] = true;
  }
  return demand;
}

}  // namespace kiln::runtime
