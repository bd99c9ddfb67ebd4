// Which values a run has to compute.
#ifndef KILN_RUNTIME_DEMAND_H_
#define KILN_RUNTIME_DEMAND_H_

#include <vector>

#include "ir/exec/executable.h"

namespace kiln::runtime {

struct Demand {
  std::vector<bool> registers;           // Whether the elements that it holds are read.
  std::vector<std::vector<bool>> steps;  // By section: whether the values that a step writes are.

  bool operator[](exec::Register id) const { return registers[static_cast<size_t>(id)]; }
};

Demand FullDemand(const exec::Executable& executable);

// Only what decides a shape, a branch or an address, and so the run's timing.
Demand TimingDemand(const exec::Executable& executable);

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_DEMAND_H_
