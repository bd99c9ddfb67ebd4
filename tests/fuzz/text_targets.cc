#include "tests/fuzz/text_targets.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <initializer_list>

#include "absl/strings/str_cat.h"
#include "api/ascend_c/arguments.h"
#include "api/kernel_file.h"
#include "api/llm/checkpoint.h"
#include "api/llm/config.h"
#include "api/name_list.h"
#include "api/option_text.h"
#include "base/file.h"
#include "base/status.h"
#include "ir/tile/chip.h"
#include "simulator/ascend_c/compile/rewrite.h"
#include "simulator/ascend_c/compile/tiling_header.h"
#include "tools/report/baseline.h"

namespace kiln::fuzz {
namespace {

namespace fs = std::filesystem;

// These readers go by a file's name, or look in its folder.
fs::path Saved(const fs::path& name, absl::string_view bytes) {
  static const struct Folder {
    ~Folder() {
      std::error_code ignored;
      fs::remove_all(path, ignored);
    }
    fs::path path = fs::temp_directory_path() / absl::StrCat("kiln-fuzz-", UniqueWord());
  } kFolder;
  fs::path path = kFolder.path / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary).write(bytes.data(), std::ssize(bytes));
  return path;
}

absl::Status Any(std::initializer_list<absl::Status> results) {
  return std::ranges::any_of(results, &absl::Status::ok) ? absl::OkStatus() : *results.begin();
}

absl::Status ReadShard(absl::string_view header) {
  const uint64_t size = header.size();
  const std::string file =
      absl::StrCat(absl::string_view(reinterpret_cast<const char*>(&size), sizeof size), header,
                   std::string(64, 1));
  const fs::path folder = Saved("whole/model.safetensors", file).parent_path();
  KILN_ASSIGN_OR_RETURN(const auto checkpoint, api::llm::Checkpoint::Open(folder));
  return checkpoint.Read("w", {2, 4}, 1, 1).status();
}

absl::Status ReadArgument(absl::string_view text) {
  KILN_ASSIGN_OR_RETURN(const auto argument, api::KernelArgument::Parse(text));
  return argument ? absl::OkStatus() : Invalid("it is not an argument");
}

}  // namespace

absl::Status ChipText(absl::string_view input) {
  return Any({tile::ChipFromJson(input).status(), tile::ChipFromPlatformFile(input).status(),
              tile::WithOverrides(tile::LoadChip(tile::kDefaultChip).value(), input).status()});
}

std::vector<std::string> ChipSamples() {
  return {tile::ChipToJson(tile::LoadChip(tile::kDefaultChip).value()),
          R"({"base": "Ascend310P3", "name": "Own", "clock_mhz": 900})",
          "clock_mhz=1650,ub_bytes=16384",
          "[version]\nSoC_version=Invented\nNpuArch=2201\n[SoCInfo]\nai_core_cnt=3\n"
          "vector_core_cnt=6\ncube_vector_combine=split\n[AICoreSpec]\ncube_freq=700\n"
          "ub_size=131072\n[AICoreMemoryRates]\nl2_read_rate=100\n"};
}

absl::Status LlmText(absl::string_view input) {
  const fs::path index = Saved("sharded/model.safetensors.index.json", input);
  return Any({api::llm::ParseConfig(input).status(), ReadShard(input),
              api::llm::CheckpointFiles(index.parent_path()).status()});
}

std::vector<std::string> LlmSamples() {
  return {R"({"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 48, "head_dim": 16,
"intermediate_size": 100, "num_attention_heads": 6, "num_key_value_heads": 3, "vocab_size": 101,
"torch_dtype": "bfloat16", "rope_theta": 500.0, "rope_scaling": {"rope_type": "llama3", "factor": 8,
"low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 8192}})",
          R"({"w": {"dtype": "F32", "shape": [2, 4], "data_offsets": [0, 32]},
"v": {"dtype": "BF16", "shape": [16], "data_offsets": [32, 64]}, "__metadata__": {"a": "b"}})",
          R"({"weight_map": {"w": "one.safetensors", "v": "two.safetensors"}})"};
}

absl::Status AscendCText(absl::string_view input) {
  namespace ascend_c = simulator::ascend_c;
  const bool has_kernel =
      !ascend_c::Rewrite(input, {.fields = {{"a", "b.c[2]"}}, .own_headers = "/own"})
           .kernels.empty();
  Saved("tiled/op_tiling.h", input);
  KILN_ASSIGN_OR_RETURN(
      const std::string header,
      ascend_c::GenerateTilingHeader(Saved("tiled/op.cpp", "GET_TILING_DATA(t, raw);"), {}, 1));
  const absl::Status as_operator = Any({api::KernelFile::Read(Saved("op.tile", input)).status(),
                                        api::KernelFile::Read(Saved("op.cpp", input)).status()});
  return has_kernel || !header.empty() ? absl::OkStatus() : as_operator;
}

std::vector<std::string> AscendCSamples() {
  return {R"(# 1 "add.cpp"
struct Tiling { int a; struct { float c[3]; } b; };
namespace own { template <int kSize> __kiln_kernel__ __kiln_cores__(1, 2)
void add(unsigned char* x, Tiling tiling) { const char* text = R"x(<<<)x"; /* > */ } }
void launch() { own::add<8><<<8, nullptr, stream>>>(x, tiling); })",
          R"(constexpr int kSize = 3;
BEGIN_TILING_DATA_DEF(Tiling)
  TILING_DATA_FIELD_DEF(uint32_t, length);
  TILING_DATA_FIELD_DEF_ARR(int64_t, kSize, shape);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Op_1, Tiling))",
          R"(// operator: com.example::Add
// signature: add<n>(in x: f32[n], in y: f32[n], out z: f32[n])
// blocks: 4
extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t n) {})",
          R"(// operator: com.example::Copy
kernel same<n, alpha: f32 = 1>(in x: f32[n, 8], out y: f32[n, 8]) on vector {
  tile a: ub f32[8]
  copy a, x[0, 0] shape(8)
  copy y[0, 0], a shape(8)
})"};
}

absl::Status FlagText(absl::string_view input) {
  // Some option takes any text, so these do not count as accepting it.
  for (const api::Option& option : api::Options()) {
    CompileOptions options;
    api::CompileSettings settings;
    if (api::SetFromText(option, input, options).ok() && option.apply != nullptr)
      option.apply(options, settings).IgnoreError();
  }
  const fs::path file = Saved("text", input);
  api::ReadNameList(std::vector{"@" + file.string()}).IgnoreError();
  return Any({api::ParseNamedShapes(input, api::SizeRanges::kLargest).status(), ReadArgument(input),
              api::TilingData::FromList(input).status(), api::TilingData::FromJson(input).status(),
              tools::Baseline::Read(file).status()});
}

std::vector<std::string> FlagSamples() {
  return {
      "x:1,3,1~8;y:-1,8",
      "out:f16[16,32]",
      "workspace:4096",
      "a=1,b.c=2.5",
      R"({"a": 1, "b": {"c": [1, 2.5, true]}})",
      R"({"time_us": 2.5, "cycles": 40, "launches": [{"name": "/a/b", "op": "c", "cycles": 9}]})"};
}

}  // namespace kiln::fuzz
