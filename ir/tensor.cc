#include "ir/tensor.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/status.h"
#include "ir/elements.h"
#include "ir/storage.h"

namespace kiln::ir {
namespace {

template <typename Number>
Tensor FromNumbers(DType dtype, Dims shape, std::span<const Number> values) {
  Tensor tensor = Tensor::Allocate({dtype, std::move(shape)}).value();
  StoreElements(values, dtype, tensor.mutable_bytes().data());
  return tensor;
}

template <typename Number>
std::vector<Number> ToNumbers(const Tensor& tensor) {
  std::vector<Number> values(StorageElements(tensor.type()));
  LoadElements<Number>(tensor.type().dtype, tensor.bytes().data(), values);
  return values;
}

}  // namespace

Tensor::Tensor(TensorType type, std::shared_ptr<const std::byte> data)
    : type_(std::move(type)), data_(std::move(data)) {}

absl::StatusOr<Tensor> Tensor::Allocate(TensorType type) {
  KILN_RETURN_IF_ERROR(CheckType(type));
  if (!type.is_static()) return Invalid("a tensor needs known sizes, but has ", ToString(type));
  const int64_t size = StorageBytes(type);
  auto* data = static_cast<std::byte*>(std::calloc(std::max<int64_t>(size, 1), 1));
  if (data == nullptr) {
    return Exhausted("the host lacks the ", size, " bytes for a tensor of type ", ToString(type));
  }
  return Tensor(std::move(type), {data, [](std::byte* bytes) { std::free(bytes); }});
}

absl::StatusOr<Tensor> Tensor::Placeholder(TensorType type, uint64_t identity) {
  KILN_RETURN_IF_ERROR(CheckType(type));
  const size_t size = std::max<int64_t>(StorageBytes(type), 1);
  void* const start =
      mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    return Exhausted("the host has no addresses for a tensor of type ", ToString(type));
  Tensor tensor(std::move(type), {static_cast<std::byte*>(start),
                                  [size](std::byte* bytes) { munmap(bytes, size); }});
  tensor.identity_ = identity;
  return tensor;
}

Tensor Tensor::Wrap(TensorType type, std::shared_ptr<const std::byte> data) {
  return Tensor(std::move(type), std::move(data));
}

Tensor Tensor::FromDoubles(DType dtype, Dims shape, std::span<const double> values) {
  return FromNumbers(dtype, std::move(shape), values);
}

Tensor Tensor::FromInts(DType dtype, Dims shape, std::span<const int64_t> values) {
  return FromNumbers(dtype, std::move(shape), values);
}

std::span<const std::byte> Tensor::bytes() const {
  return {data_.get(), static_cast<size_t>(StorageBytes(type_))};
}

std::span<std::byte> Tensor::mutable_bytes() {
  return {const_cast<std::byte*>(data_.get()), bytes().size()};
}

Tensor Tensor::WithType(TensorType type) const {
  Tensor other = *this;
  other.type_ = std::move(type);
  return other;
}

std::vector<double> Tensor::ToDoubles() const { return ToNumbers<double>(*this); }

std::vector<int64_t> Tensor::ToInts() const { return ToNumbers<int64_t>(*this); }

}  // namespace kiln::ir
