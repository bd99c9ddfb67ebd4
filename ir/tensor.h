// A tensor in host memory.
#ifndef KILN_IR_TENSOR_H_
#define KILN_IR_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/tensor_type.h"

namespace kiln::ir {

// A static type and the bytes of its storage. Copies share the bytes, so only whoever called
// Allocate may write them, and only before handing the tensor on.
class Tensor {
 public:
  // Zero-filled. Fails if the type does not pass CheckType or the host lacks the memory.
  static absl::StatusOr<Tensor> Allocate(TensorType type);
  // Shares StorageBytes(type) bytes, aligned for the element type, that `data` keeps alive.
  static Tensor Wrap(TensorType type, std::shared_ptr<const std::byte> data);
  // A constant whose values are not at hand, and which takes none of the host's memory. Two with
  // one identity, which is not 0, hold the same values. Its bytes read as zeros.
  static absl::StatusOr<Tensor> Placeholder(TensorType type, uint64_t identity);
  // Row-major values, converted to `dtype`. There must be one for each element.
  static Tensor FromDoubles(DType dtype, Dims shape, std::span<const double> values);
  static Tensor FromInts(DType dtype, Dims shape, std::span<const int64_t> values);

  const TensorType& type() const { return type_; }
  uint64_t identity() const { return identity_; }
  bool is_placeholder() const { return identity_ != 0; }
  std::span<const std::byte> bytes() const;
  std::span<std::byte> mutable_bytes();

  // The same bytes under another type of the same storage size.
  Tensor WithType(TensorType type) const;

  // Every stored element in storage order, converted.
  std::vector<double> ToDoubles() const;
  std::vector<int64_t> ToInts() const;

 private:
  Tensor(TensorType type, std::shared_ptr<const std::byte> data);

  TensorType type_;
  std::shared_ptr<const std::byte> data_;
  uint64_t identity_ = 0;
};

}  // namespace kiln::ir

#endif  // KILN_IR_TENSOR_H_
