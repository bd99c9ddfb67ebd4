// A compiled model: one static executable for each set of input shapes that it takes. A run picks
// its gear by those shapes. Only one runs at a time, so all use the same buffers:
//
//   gear 0   |###      |  |#|        arenas and ports: each as large as any gear needs
//   gear 1   |#########|  |###|      constants and tile programs: one object for equal ones
#ifndef KILN_IR_EXEC_GEARS_H_
#define KILN_IR_EXEC_GEARS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/enum_names.h"
#include "ir/exec/executable.h"

namespace kiln::exec {

inline constexpr size_t kMaxGears = 100;

// A model that was compiled for one shape has one gear.
using Gears = std::vector<Executable>;

// Equal for constants that share their bytes.
using ConstantKey = std::pair<const std::byte*, size_t>;
inline ConstantKey KeyOf(const ir::Tensor& constant) {
  return {constant.bytes().data(), constant.bytes().size()};
}

// What the gears must have in common; Verify checks each by itself.
absl::Status VerifyGears(std::span<const Executable> gears);

// The gear that takes exactly these types. The error lists the gears.
absl::StatusOr<size_t> PickGear(std::span<const Executable> gears,
                                std::span<const ir::Tensor> inputs);

// The bytes of each input, output and arena that the gears share, without the chip's padding.
EnumArray<Space, std::vector<int64_t>> SharedBufferSizes(std::span<const Executable> gears);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_GEARS_H_
