// The flags that list a model's gears.
#ifndef KILN_TOOLS_GEAR_FLAGS_H_
#define KILN_TOOLS_GEAR_FLAGS_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/tensor_type.h"
#include "tools/command.h"

namespace kiln::tools {

// In the order of GearList::Kind.
inline constexpr std::array kGearFlags = {Flag{"dynamic_batch_size", "N,..."},
                                          Flag{"dynamic_image_size", "\"H,W;...\""},
                                          Flag{"dynamic_dims", "\"SIZE,...;...\""}};

struct InputShape {
  std::string name;
  ir::Dims shape;
};

struct GearList {
  enum class Kind : uint8_t { kBatchSize, kImageSize, kDims };

  Kind kind = Kind::kBatchSize;
  std::vector<ir::Dims> groups;  // One for each gear; none without a flag.
};

absl::StatusOr<GearList> GearListFromFlags();

// The shapes of one gear, with its group in the place of their open sizes. A batch size fills the
// first axis of each input, an image size each input's two open axes, and other sizes all open axes
// in order.
absl::StatusOr<std::vector<InputShape>> ShapesOfGear(std::vector<InputShape> shapes,
                                                     GearList::Kind kind, const ir::Dims& group);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_GEAR_FLAGS_H_
