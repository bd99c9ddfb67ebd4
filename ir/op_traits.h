// What the compiler's passes may assume about an op. Each default assumes nothing.
#ifndef KILN_IR_OP_TRAITS_H_
#define KILN_IR_OP_TRAITS_H_

#include <cstddef>
#include <cstdint>

namespace kiln::ir {

struct OpCall;
struct TensorType;

// What --precision does with an op's float inputs. Its result takes the type that `infer` gives.
enum class PrecisionRule : uint8_t {
  kKeepsTypes,
  // They are narrowed if they are narrow already, or constant. This suits an op whose result is no
  // larger in magnitude than its inputs.
  kFollowsInputs,
  kNarrows,  // They are narrowed even if that takes a cast.
};

// Which inputs the op takes in the blocked layout nc1hwc0. Its `infer` has the last word.
enum class BlockedInputs : uint8_t { kNone, kFirst, kAll, kFirstAlways };

// The traits that let a pass rewrite a node apply only to nodes with one output.
struct OpTraits {
  PrecisionRule precision = PrecisionRule::kKeepsTypes;
  // Bit i is set if input i keeps its type while the others are narrowed, as a bias does.
  uint32_t wide_inputs = 0;
  BlockedInputs blocked = BlockedInputs::kNone;
  // The result may overwrite an input of the same shape and element size. The kernel must then read
  // each element of that input before it writes the result's element at the same position, and
  // never afterwards.
  bool in_place = false;
  // The op's result takes over the memory of the first input, whose bytes the kernel finds there.
  // The result may be longer.
  bool updates_first_input = false;
  // It sums products of its first two inputs, as the cube does.
  bool multiplies = false;
  // The size of its result does not depend on the scale of its first input.
  bool normalises = false;
  // Any kernel for it reads every element of its inputs, so the roofline may count them.
  bool reads_all_inputs = false;
  // Its multiply-accumulates, without padding, for a static call. Null if there are none.
  int64_t (*macs)(const OpCall& call, const TensorType& output) = nullptr;

  bool IsWideInput(size_t index) const { return index < 32 && (wide_inputs >> index & 1) != 0; }
};

// For `wide_inputs`: this input, and all after it.
constexpr uint32_t InputsFrom(int first) { return ~uint32_t{0} << first; }

}  // namespace kiln::ir

#endif  // KILN_IR_OP_TRAITS_H_
