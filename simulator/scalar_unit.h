// Runs one block's scalar code, and hands out what it issues to the pipes. The pass that computes
// values and the pass that counts cycles each have their own, so neither stores the other's steps.
#ifndef KILN_SIMULATOR_SCALAR_UNIT_H_
#define KILN_SIMULATOR_SCALAR_UNIT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "simulator/hazard.h"
#include "simulator/job.h"
#include "simulator/step.h"

namespace kiln::simulator {

class ScalarUnit {
 public:
  // If the job keeps going past hazards, they are added to `skipped`, which may be null.
  void Start(const Job& job, int64_t block, HazardList* skipped = nullptr);

  // The next step, which is checked and valid until the next call. Null at the end or after a
  // fault.
  const Step* Next();

  const std::optional<Hazard>& fault() const { return fault_; }

 private:
  // Each gives whether there is a step.
  bool Issue(const Code& code);
  bool Read(const Code& code);
  bool Flag(const Code& code);
  bool Fail(HazardKind kind, const std::string& what);

  const Job* job_ = nullptr;
  int64_t block_ = 0;
  HazardList* skipped_ = nullptr;
  const Code* next_ = nullptr;
  std::vector<int64_t> registers_;
  Step step_;
  std::optional<Hazard> fault_;
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_SCALAR_UNIT_H_
