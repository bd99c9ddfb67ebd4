// Kiln's public interface for compiling models. docs/cli.md explains each option, under the flag
// of the same name.
#ifndef KILN_COMPILER_H_
#define KILN_COMPILER_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "kiln/runtime.h"

namespace kiln {

// The sizes that runs may give one open axis of an input.
struct SizeRange {
  std::string input;
  int axis = 0;
  int64_t least = 0;
  int64_t most = INT64_MAX;
};

struct CompileOptions {
  std::string device = "sim";
  std::string target = "Ascend910B4";
  std::string target_overrides;  // Such as "clock_mhz=1650,dram_gbps=400".
  std::string precision = "keep";
  std::vector<std::pair<std::string, Shape>> input_shape;
  // At most one of these three.
  std::vector<int64_t> dynamic_batch_size;
  std::vector<Shape> dynamic_image_size;
  std::vector<Shape> dynamic_dims;
  std::string zero_copy = "auto";
  std::string tiling = "host";
  int streams = 1;
  int64_t max_segment_bytes = INT64_MAX;
  bool deterministic = false;
  std::vector<std::filesystem::path> plugins;
  // Nodes that keep their own type under `precision`. A `*` matches any text, and "@FILE" stands
  // for the names in that file, one on each line.
  std::vector<std::string> keep_dtype;
  std::map<std::string, std::string> optimizer_options;
  std::filesystem::path dump_ir;
  std::string kernels;  // "kiln" or "vendor". By default, a board runs the vendor's.
  // Sizes by the model's own names for its dimensions. As in input_shape, one may be -1.
  std::vector<std::pair<std::string, int64_t>> dims;
  std::vector<SizeRange> size_ranges;  // What a range such as 1~8 in --input_shape gives.
  // Pairs such as "past_key_values.*:present.*". Each output becomes that input of a session's next
  // run, on the device, and the model no longer has either.
  std::vector<std::string> state;
  int64_t state_capacity = 2048;  // The most that a state's open size may grow to.
  bool no_weights = false;        // External data may be absent, and sessions only time the model.
  std::vector<std::string> extra_outputs;  // Results of nodes that follow the model's own outputs.
};

// From an ONNX file, or graph text. A stop takes effect after the pass that is running.
CompiledModel Compile(const std::filesystem::path& model, const CompileOptions& options = {},
                      const std::stop_token& stop = {});

// The inputs of a model that is yet to be compiled.
std::vector<TensorInfo> InputsOf(const std::filesystem::path& model,
                                 const CompileOptions& options = {});

struct CompareOptions {
  DeviceOptions device;
  // If not set, they suit each result's type.
  std::optional<double> rtol;
  std::optional<double> atol;
};

struct Comparison {
  struct Mismatch {
    std::string node;
    std::string value;
    std::string error;  // In words.
  };

  int64_t compared = 0;  // The number of results, up to and including a mismatch.
  std::optional<Mismatch> first_mismatch;
};

// As `kiln run --compare`: compiles the model for these inputs, runs it, and finds the first node
// whose result differs from the reference evaluator's. A hazard is an error.
Comparison Compare(const std::filesystem::path& model, const Tensors& inputs,
                   const CompileOptions& compile = {}, const CompareOptions& options = {},
                   const std::stop_token& stop = {});

}  // namespace kiln

#endif  // KILN_COMPILER_H_
