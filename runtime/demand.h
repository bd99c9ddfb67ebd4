// Which values a run has to compute.
#ifndef KILN_RUNTIME_DEMAND_H_
#define KILN_RUNTIME_DEMAND_H_

#include <vector>

#include "ir/exec/executable.h"

namespace kiln::runtime {

struct Demand {
  std::vector<bool> inputs;  // Whether its values are read.
  std::vector<bool> steps;   // Whether the values that it writes are.
};

Demand FullDemand(const exec::Executable& executable);

// Only what decides a branch or an address in some tile program, and so the run's timing.
Demand TimingDemand(const exec::Executable& executable);

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_DEMAND_H_
