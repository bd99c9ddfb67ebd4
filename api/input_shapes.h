// The shapes that a model is to be compiled for.
#ifndef KILN_API_INPUT_SHAPES_H_
#define KILN_API_INPUT_SHAPES_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/tensor_type.h"
#include "kiln/compiler.h"

namespace kiln::api {

struct InputShape {
  std::string name;
  ir::Dims shape;
};

struct GearList {
  enum class Kind : uint8_t { kBatchSize, kImageSize, kDims };

  Kind kind = Kind::kBatchSize;
  std::vector<ir::Dims> groups;  // One for each gear, if there are gears.
};

using NamedSizes = std::vector<std::pair<std::string, int64_t>>;

struct InputShapes {
  // In the order given. A size of -1 is one that the gears fill, or without gears a dynamic one.
  std::vector<InputShape> listed;
  NamedSizes dims;  // Likewise, by the names of dimensions.
  std::vector<SizeRange> ranges;
  GearList gears;
};

// Such as "--dynamic_dims".
std::string FlagOf(GearList::Kind kind);

// Fails if the group does not suit the list's kind, or is there already, or the list is full.
absl::Status AddGear(GearList& list, ir::Dims group);

// The shapes of one gear, with its group in the place of their open sizes. A batch size fills the
// first axis of each input, an image size each input's two open axes, and other sizes all open axes
// in order.
absl::StatusOr<std::vector<InputShape>> ShapesOfGear(std::vector<InputShape> shapes,
                                                     GearList::Kind kind, const ir::Dims& group);

}  // namespace kiln::api

#endif  // KILN_API_INPUT_SHAPES_H_
