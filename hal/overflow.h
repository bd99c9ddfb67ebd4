// The words for the hazard `overflow`.
#ifndef KILN_HAL_OVERFLOW_H_
#define KILN_HAL_OVERFLOW_H_

#include <string>
#include <vector>

namespace kiln::hal {

// `kept` are the names that --keep_dtype needs to cure it.
std::string OverflowIn(const std::string& node, const std::vector<std::string>& kept);

// The message for an infinity in the input of a depthwise conv that takes it to be finite.
inline constexpr char kInfinityReaches[] = "an infinity reaches";
std::string InfinityIn(const std::string& node, const std::vector<std::string>& kept);

}  // namespace kiln::hal

#endif  // KILN_HAL_OVERFLOW_H_
