// Options that would make a run faster. Each is found by compiling with it and timing the result.
#ifndef KILN_API_ADVICE_H_
#define KILN_API_ADVICE_H_

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "api/compilation.h"
#include "base/progress.h"

namespace kiln::api {

struct Advice {
  std::string flag;
  double time_us = 0;
  double saving = 0;  // As a share of the run's time.
  std::string price;  // What else it changes.
};

// For a simulated run of the model that took `time_us`. The best comes first. An option that fails,
// or that saves little, is left out.
std::vector<Advice> AdviceFor(const Compilation& compilation, const std::filesystem::path& model,
                              std::span<const ir::Tensor> inputs, double time_us, int threads,
                              bool warm_l2, Progress& progress);

}  // namespace kiln::api

#endif  // KILN_API_ADVICE_H_
