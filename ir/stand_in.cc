#include "ir/stand_in.h"

#include <algorithm>
#include <random>
#include <vector>

#include "base/status.h"
#include "ir/elements.h"
#include "ir/storage.h"
#include "xxhash.h"

namespace kiln::ir {

bool IsSmallWeight(const TensorType& type) {
  constexpr int64_t kMostElements = 256;
  return type.elements() <= kMostElements || std::ranges::count(type.shape, type.elements()) > 0;
}

absl::StatusOr<Tensor> StandIn(const TensorType& type, absl::string_view name) {
  const uint64_t identity = XXH3_64bits(name.data(), name.size()) | 1;
  if (!IsSmallWeight(type) || type.format != Format::kND)
    return Tensor::Placeholder(type, identity);
  KILN_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type));
  // Short integers are mostly zero points, and long ones indices. Both may be 0.
  if (!IsFloat(type.dtype) && type.dtype != DType::kI32) return tensor;
  std::mt19937_64 random(identity);
  std::vector<double> values(type.elements());
  for (double& value : values) {
    const auto drawn = static_cast<double>(random() % 1024);
    value = IsFloat(type.dtype) ? 0.5 + drawn / 1024 : drawn;
  }
  StoreElements<double>(values, type.dtype, tensor.mutable_bytes().data());
  return tensor;
}

uint64_t FingerprintOf(const Tensor& tensor) {
  return tensor.is_placeholder() ? tensor.identity()
                                 : XXH3_64bits(tensor.bytes().data(), tensor.bytes().size());
}

}  // namespace kiln::ir
