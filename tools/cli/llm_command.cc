#include <iostream>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "api/llm/llm.h"
#include "base/file.h"
#include "base/status.h"
#include "base/wrong_usage.h"
#include "gflags/gflags.h"
#include "nlohmann/json.hpp"
#include "tools/cli/command.h"
#include "tools/cli/device.h"
#include "tools/cli/file_claims.h"
#include "tools/cli/flags.h"
#include "tools/cli/json_report.h"
#include "tools/cli/option_flags.h"
#include "tools/cli/progress_line.h"

DEFINE_int64(batch, 1, "Sequences that run together (default 1).");
DEFINE_int64(prompt_tokens, 512, "The length of each prompt (default 512).");
DEFINE_string(
    prompt_ids, "",
    "A prompt's tokens. It then reads the folder's .safetensors files, and generates greedily.");
DEFINE_int64(new_tokens, 128, "Tokens to generate for each sequence (default 128).");
DEFINE_int64(chips, 1, "Linked chips that share each layer (default 1).");
DEFINE_string(weights, "keep", "Keep the products' weights as they are, or round them to codes.");
DEFINE_bool(whole, false, "Simulate every layer and step, rather than scale up from a few.");

namespace kiln::tools {
namespace {

absl::StatusOr<api::llm::Request> RequestOf(const std::string& model) {
  const CompileOptions& options = OptionsFromFlags();
  api::llm::Request request{.model = model,
                            .target = options.target,
                            .target_overrides = options.target_overrides,
                            .precision = options.precision,
                            .weights = FLAGS_weights,
                            .chips = FLAGS_chips,
                            .batch = FLAGS_batch,
                            .prompt_tokens = FLAGS_prompt_tokens,
                            .new_tokens = FLAGS_new_tokens,
                            .whole = FLAGS_whole,
                            .wants_page = !FLAGS_html.empty(),
                            .device = {.threads = FLAGS_threads, .sanitize = FLAGS_sanitize}};
  for (const absl::string_view id :
       absl::StrSplit(FLAGS_prompt_ids, absl::ByAnyChar(", []"), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(id, &request.prompt_ids.emplace_back()))
      return Invalid("--prompt_ids has \"", id, "\", which is not a token's id");
  }
  if (IsGiven("prompt_ids") && IsGiven("prompt_tokens"))
    return Invalid("--prompt_ids and --prompt_tokens cannot be given together");
  return request;
}

absl::StatusOr<ExitStatus> RunLlm(std::span<const std::string> operands) {
  const absl::StatusOr<api::llm::Request> request = RequestOf(operands[0]);
  KILN_RETURN_IF_ERROR(AsWrongUsage(request.status()));
  KILN_ASSIGN_OR_RETURN(const api::llm::Result result,
                        WithProgress("Simulating", [&](Progress& progress) {
                          return api::llm::Run(*request, progress);
                        }));
  if (!FLAGS_html.empty()) KILN_RETURN_IF_ERROR(WriteFile(FLAGS_html, result.page));
  KILN_RETURN_IF_ERROR(WriteJsonReport(Json::parse(result.report)));
  std::cout << result.summary;
  return ExitStatus::kSuccess;
}

void ClaimFiles(std::span<const std::string> operands, FileClaims& claims) {
  for (const std::filesystem::path& file : api::llm::FilesReadFor(operands[0])) claims.Read(file);
}

}  // namespace

Command LlmCommand() {
  return {
      .name = "llm",
      .operand = "MODEL",
      .summary =
          "Size a language model from its config.json: its memory, its time to the first token and "
          "its tokens a second. With weights and a prompt, also generate.",
      .example =
          "kiln llm Llama-3-8B/config.json --batch=8 --prompt_tokens=2048 --chips=2 --weights=int4",
      .flags = {{"batch", "N"},
                {"prompt_tokens", "N"},
                {"prompt_ids", "ID,..."},
                {"new_tokens", "N"},
                {"chips", "N"},
                {"weights", "keep|int8|int4"},
                {"precision", "keep|fp32|fp16|bf16",
                 "The type that it computes in (default keep, the configuration's)."},
                {"whole"},
                OptionFlag("target"),
                OptionFlag("target_overrides"),
                kSanitizeFlag,
                kThreadsFlag,
                kHtmlFlag},
      .run = RunLlm,
      .claim_files = ClaimFiles};
}

}  // namespace kiln::tools
