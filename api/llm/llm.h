// Sizing and running a language model. The command and Python both do so here.
#ifndef KILN_API_LLM_LLM_H_
#define KILN_API_LLM_LLM_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/progress.h"
#include "kiln/runtime.h"

namespace kiln::api::llm {

struct Request {
  std::filesystem::path model;  // A config.json, or its folder.
  std::string target = "Ascend910B4";
  std::string target_overrides;
  std::string precision = "keep";  // Or fp32, fp16 or bf16.
  std::string weights = "keep";
  int64_t chips = 1;
  int64_t batch = 1;
  int64_t prompt_tokens = 512;  // Unless there are ids.
  int64_t new_tokens = 128;
  std::vector<int64_t> prompt_ids;  // With any, it reads the weights and generates.
  bool whole = false;               // Without weights, every layer and step is still simulated.
  bool wants_page = false;
  DeviceOptions device;
};

struct Result {
  std::string report;  // In JSON.
  std::string summary;
  std::string page;  // The page shows the last step.
};

absl::StatusOr<Result> Run(const Request& request, Progress& progress);

std::vector<std::filesystem::path> FilesReadFor(const std::filesystem::path& model);

}  // namespace kiln::api::llm

#endif  // KILN_API_LLM_LLM_H_
