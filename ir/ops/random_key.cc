#include "ir/ops/random_key.h"

#include <array>
#include <random>

#include "ir/ops/definition.h"

namespace kiln::ir::ops {
namespace {

absl::StatusOr<TensorType> InferRandomKey(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {}));
  KILN_RETURN_IF_ERROR(Decode<RandomKeyAttributes>(call.attributes).status());
  return TensorType{DType::kI32, {2}};
}

absl::Status FillRandomKey(const OpCall& call, Tensor& result) {
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<RandomKeyAttributes>(call.attributes));
  result = RandomKey(0, settings.stream, 0);
  return absl::OkStatus();
}

}  // namespace

Tensor RandomKey(uint64_t seed, int64_t stream, int64_t draw) {
  const auto high = [](uint64_t word) { return word >> 32; };
  // The standard fixes what a seed_seq generates. It takes 32 bits of each number.
  std::seed_seq mixer{seed,
                      high(seed),
                      static_cast<uint64_t>(stream),
                      high(stream),
                      static_cast<uint64_t>(draw),
                      high(draw)};
  std::array<uint32_t, 2> words{};
  mixer.generate(words.begin(), words.end());
  return Tensor::FromInts(DType::kI32, {2}, Dims{words[0], words[1]});
}

constinit const OpSchema kRandomKey = DefineOp<InferRandomKey, FillRandomKey>("random_key");

}  // namespace kiln::ir::ops
