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
#include "simulator/step_cache.h"

namespace kiln::simulator {

class ScalarUnit {
 public:
  // If the job keeps going past hazards, they are added to `skipped`, which may be null.
  // `cache` holds steps of this job alone.
  void Start(const Job& job, int64_t block, StepCache& cache, HazardList* skipped = nullptr);

  // The next step, which is checked and valid until the next call of any unit that shares the
  // cache. Null at the end or after a fault.
  const Step* Next();

  const std::optional<Hazard>& fault() const { return fault_; }
  // The cycles of its instructions so far, over all pipes, and one for each pass of a loop.
  int64_t work() const { return job_->MostWork(1) - work_left_; }

 private:
  // Null if there is no step.
  const Step* Issue(const Code& code);
  const Step* IssueAnew(const DecodedInstruction& decoded, StepCache::Slot& slot);
  // Each gives whether there is a step.
  bool Read(const Code& code);
  bool Flag(const Code& code);
  bool Fail(HazardKind kind, const std::string& what);
  // Gives whether the block can still end within the limit on cycles.
  bool Spend(int64_t cycles);

  const Job* job_ = nullptr;
  int64_t block_ = 0;
  int64_t work_left_ = 0;
  StepCache* cache_ = nullptr;
  HazardList* skipped_ = nullptr;
  const Code* next_ = nullptr;
  std::vector<int64_t> registers_;
  Step step_;
  std::optional<Hazard> fault_;
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_SCALAR_UNIT_H_
