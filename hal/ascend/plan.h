// The aclnn calls that make up one launch, as plain data.
#ifndef KILN_HAL_ASCEND_PLAN_H_
#define KILN_HAL_ASCEND_PLAN_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "hal/ascend/abi.h"
#include "ir/scalar_op.h"
#include "ir/tensor.h"

namespace kiln::hal::ascend {

DataType DataTypeOf(ir::DType dtype);

// GCC 12 takes the copy of an empty InlinedVector for a read of uninitialised memory.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
// A tensor on the device, or a strided view into one. Strides and the offset count elements.
struct Tensor {
  ir::DType dtype = ir::DType::kF32;
  ir::Dims shape;
  uint64_t address = 0;  // Aligned.
  bool in_scratch =
      false;  // Then the address counts from the start of the stream's scratch memory.
  TensorFormat format = TensorFormat::kNd;

  struct Window {
    ir::Dims strides;
    int64_t offset = 0;
    int64_t storage = 0;  // How many elements there are from the address on.
  };
  std::optional<Window> window = {};  // None if it is dense.

  int64_t elements() const { return ir::Product(shape); }
  // These need a dense tensor.
  Tensor Reshaped(ir::Dims sizes) const;
  Tensor View(ir::Dims sizes, ir::Dims strides, int64_t offset = 0) const;
  Tensor AsImage() const;
};
#pragma GCC diagnostic pop

// An aclScalar.
struct Number {
  ir::Scalar value;
  ir::DType beside = ir::DType::kF32;  // The type of the tensors that it goes with.
};

// Null, an integer of any width, a double, text, or what a descriptor is made from.
using Argument = std::variant<std::monostate, int64_t, double, std::string, Tensor, Number,
                              ir::Dims, std::vector<Tensor>>;

struct Call {
  std::string name;  // Of the second phase.
  std::vector<Argument> arguments;
};

// An operator's name and leading parameters, which Plan::Add holds its arguments to.
template <typename... Parameters>
struct Operator {
  const char* name;
};

class Plan {
 public:
  template <typename... Parameters>
  void Add(Operator<Parameters...> op, const std::type_identity_t<Parameters>&... arguments) {
    calls.push_back({op.name, {ToArgument(arguments)...}});
  }

  // Both lie in scratch memory, and last for the launch. A table is uploaded before the calls.
  Tensor Temporary(ir::DType dtype, ir::Dims shape);
  Tensor Table(const ir::Tensor& values);

  // `x` itself if it has the type.
  Tensor As(ir::DType dtype, const Tensor& x);

  std::vector<Call> calls;
  std::vector<std::pair<int64_t, ir::Tensor>> tables;  // With their offsets.
  int64_t scratch_bytes = 0;

 private:
  template <typename T>
  static Argument ToArgument(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      return static_cast<int64_t>(value);
    } else if constexpr (std::is_same_v<T, std::optional<Tensor>>) {
      return value ? Argument(*value) : Argument();
    } else {
      return value;
    }
  }
};

// The room that a tensor takes among others: the vendor's kernels may touch up to 63 bytes past it.
int64_t RoomFor(int64_t bytes);

}  // namespace kiln::hal::ascend

#endif  // KILN_HAL_ASCEND_PLAN_H_
