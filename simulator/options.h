// How the simulator runs.
#ifndef KILN_SIMULATOR_OPTIONS_H_
#define KILN_SIMULATOR_OPTIONS_H_

#include <cstdint>
#include <memory>

namespace kiln::simulator {

class Links;
class Translators;

struct Options {
  int threads = 0;  // Host threads; 0 means one for each processor. Results do not depend on it.
  // Looks for races, reads of memory never written and misused flags. An access that is out of
  // bounds is then skipped and the run goes on, so that one run finds all it can.
  bool sanitize = false;
  bool trace = false;              // Fills in Profile::trace.
  int64_t max_cycles = INT64_MAX;  // A run that takes longer fails.
  // It says which kernels run from Ascend C. May be null.
  std::shared_ptr<Translators> translators = {};
  std::shared_ptr<Links> links = {};  // To other chips, if there are any.
  int place = 0;                      // Among those.
  // Unless a run is told what L2 holds, each of its launches is timed after an equal one.
  bool warm_l2 = false;
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_OPTIONS_H_
