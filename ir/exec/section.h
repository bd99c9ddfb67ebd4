// A part of the execute graph whose shapes are all static, so that everything but the launches is
// done when compiling. It is a list of steps over values, each of which has a type and a place.
#ifndef KILN_IR_EXEC_SECTION_H_
#define KILN_IR_EXEC_SECTION_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "ir/attributes.h"
#include "ir/op_schema.h"
#include "ir/tensor_type.h"
#include "ir/tile/chip.h"

namespace kiln::exec {

inline constexpr int kMaxStreams = 32;

// The kinds of buffer. Steps only read inputs and constants.
enum class Space : uint8_t { kNowhere, kInput, kOutput, kConstant, kArena };
constexpr auto EnumNames(Space) {
  return std::array{"nowhere", "input", "output", "constant", "arena"};
}

// Where a value's bytes start. Only a value that has none may be nowhere.
struct Place {
  Space space = Space::kNowhere;
  int32_t index = 0;  // Into the section's list for that space, or the executable's constants.
  int64_t offset = 0;

  friend bool operator==(const Place&, const Place&) = default;
};

// An index into Section::values.
enum class ValueId : int32_t { kAbsent = -1 };

// Values may overlap: that is how views and reuse look.
struct Value {
  std::string name;  // For people; it need not be unique.
  ir::TensorType type;
  Place place;
  int32_t root = 0;  // In an arena: which of the buffers that take turns there it is part of.
};

// What the model and its user say about an open size.
struct Dimension {
  std::string name;  // A name may be empty. Two sizes of one name need not be equal.
  int64_t least = 0;
  int64_t most = INT64_MAX;

  friend bool operator==(const Dimension&, const Dimension&) = default;
};

// An input or output. Each has a buffer of its own, outside the arenas.
struct Port {
  std::string name;
  ir::TensorType type;
  std::map<int, Dimension> dimensions = {};  // By axis. Only the model's own ports have any.
};

// As ToString, with the names and ranges of open sizes: "f32[batch=1~8,3]".
std::string TypeText(const Port& port);

// What a section needs of one of the executable's arenas.
struct Arena {
  int64_t bytes = 0;
  int64_t lower_bound = 0;  // The bytes that are live in it at the peak over all arenas.
};

struct TileCall {
  int32_t program = 0;  // An index into Executable::programs.
  int64_t blocks = 1;
  std::vector<int64_t> tiling_data;
};

struct Launch {
  std::string name;
  const ir::OpSchema* op = nullptr;
  ir::Attributes attributes;
  std::vector<ValueId> inputs;  // kAbsent if left out. A host input is a whole constant.
  std::vector<ValueId> outputs;
  ValueId workspace = ValueId::kAbsent;
  std::optional<TileCall> tile_call;  // Without it, the device runs the op in its own way.
  int64_t macs = 0;
};

// Between two values of one size that do not overlap.
struct Copy {
  ValueId source = ValueId::kAbsent;
  ValueId target = ValueId::kAbsent;
};

// Each event is recorded once, earlier in the list than any wait for it.
struct Record {
  int32_t event = 0;
};
struct Wait {
  int32_t event = 0;
};

struct Step {
  int32_t stream = 0;
  std::variant<Launch, Copy, Record, Wait> action;
};

struct Section {
  int32_t streams = 1;
  int32_t events = 0;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Arena> arenas;

  std::vector<Value> values;
  // In the order in which the host queues them. Every stream starts once the inputs are on the
  // device, and the run ends when all streams have.
  std::vector<Step> steps;

  const Value& operator[](ValueId id) const { return values[static_cast<size_t>(id)]; }
};

// node "stem/conv" (conv)
std::string Describe(const Launch& launch);
// "x" f32[1,3], "y" i64[2]
std::string Describe(std::span<const Port> ports);

// The values that a tile program's arguments stand for: the present inputs that are not host
// inputs, then the outputs, then any workspace.
std::vector<ValueId> ArgumentsOf(const Launch& launch);

// The values whose bytes a step reads and writes on the device. A workspace counts as written.
struct Accesses {
  std::vector<ValueId> reads;
  std::vector<ValueId> writes;
};
Accesses AccessesOf(const Step& step);

// The index of the section's output that this step copies to, if it is such a copy.
std::optional<int32_t> OutputCopiedBy(const Section& section, const Step& step);

// The indices of the constants that its steps read on the device.
std::set<int32_t> ConstantsReadBy(const Section& section);

// The room that the chip's rule gives a buffer of this many bytes, up to where the next may start.
int64_t PaddedBytes(const tile::Chip& chip, int64_t bytes);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_SECTION_H_
