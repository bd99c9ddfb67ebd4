#include "tests/fuzz/mutators.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <random>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "ir/onnx/operators.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::fuzz {
namespace {

class Dice {
 public:
  explicit Dice(uint32_t seed) : bits_(seed) {}

  int Below(size_t count) { return static_cast<int>(bits_() % count); }

  int64_t Number() {
    constexpr auto kEdges = std::to_array<int64_t>(
        {15, 16, 17, 33, 255, 1024, 4097, 65536, INT32_MAX, int64_t{1} << 32, int64_t{1} << 40,
         int64_t{1} << 62, INT64_MAX, INT64_MIN, INT32_MIN});
    return Below(3) == 0 ? kEdges[Below(kEdges.size())] : Below(12) - 3;
  }

  // Null if there is none.
  template <typename Items>
  auto* Among(Items& items) {
    return items.empty() ? nullptr : &items[Below(items.size())];
  }

 private:
  std::mt19937 bits_;
};

std::vector<absl::string_view> RunsOf(absl::string_view text, bool (*belongs)(unsigned char)) {
  std::vector<absl::string_view> runs;
  for (const auto* at = text.begin(); (at = std::find_if(at, text.end(), belongs)) != text.end();) {
    const auto* end = std::find_if_not(at, text.end(), belongs);
    runs.emplace_back(at, end - at);
    at = end;
  }
  return runs;
}

template <typename Field>
void MutateList(Field& list, Dice& dice) {
  const int choice = dice.Below(6);
  if (list.empty() || choice == 0) return list.Add(dice.Number());
  if (choice == 1) return list.RemoveLast();
  *dice.Among(list) = dice.Number();
}

void MutateTensor(onnx::TensorProto& tensor, Dice& dice) {
  std::string& raw = *tensor.mutable_raw_data();
  if (dice.Below(4) == 0) {
    // A new shape, with the data to match.
    int64_t elements = 1;
    tensor.clear_dims();
    for (int axis = dice.Below(5); axis > 0; --axis) {
      tensor.add_dims(dice.Below(5));
      elements *= tensor.dims(tensor.dims_size() - 1);
    }
    if (dice.Below(3) == 0) tensor.set_data_type(dice.Below(2) == 0 ? tensor.FLOAT : tensor.INT64);
    raw.resize(elements * (tensor.data_type() == tensor.INT64 ? 8 : 4));
  } else if (const int64_t number = dice.Number(); raw.size() >= sizeof(number)) {
    std::memcpy(&raw[dice.Below(raw.size() / sizeof(number)) * sizeof(number)], &number,
                sizeof(number));
  } else if (const auto real = static_cast<float>(number); raw.size() == sizeof(real)) {
    std::memcpy(raw.data(), &real, sizeof(real));
  }
}

void MutateAttribute(onnx::AttributeProto& attribute, Dice& dice) {
  if (attribute.type() == attribute.INTS) return MutateList(*attribute.mutable_ints(), dice);
  if (attribute.type() == attribute.TENSOR) return MutateTensor(*attribute.mutable_t(), dice);
  attribute.set_i(dice.Number());
  attribute.set_f(static_cast<float>(dice.Number()));
}

void MutateInput(onnx::TypeProto::Tensor& type, Dice& dice) {
  auto& dims = *type.mutable_shape()->mutable_dim();
  const int choice = dice.Below(12);
  if (choice == 0) return type.clear_shape();
  if (choice == 1) return type.set_elem_type(dice.Below(17));
  if (choice == 2 || dims.empty()) return dims.Add()->set_dim_value(dice.Number());
  if (choice == 3) return dims.RemoveLast();
  dice.Among(dims)->set_dim_value(dice.Number());
}

void MutateNode(onnx::NodeProto& node, Dice& dice) {
  static const ir::OperatorTable kOperators = ir::AllOperators();
  const int choice = dice.Below(8);
  if (choice < 2) {
    node.set_op_type(
        std::string(std::next(kOperators.begin(), dice.Below(kOperators.size()))->first));
  } else if (choice == 2) {
    node.add_output(absl::StrCat("extra", dice.Below(3)));
  } else if (choice == 3 && !node.input().empty()) {
    const std::string name = dice.Below(4) == 0 ? "" : *dice.Among(node.input());
    *(dice.Below(2) == 0 ? node.add_input() : dice.Among(*node.mutable_input())) = name;
  } else if (choice == 4 && !node.input().empty()) {
    node.mutable_input()->RemoveLast();
  } else if (onnx::AttributeProto* attribute = dice.Among(*node.mutable_attribute())) {
    MutateAttribute(*attribute, dice);
  }
}

}  // namespace

std::string MutateText(absl::string_view text, uint32_t seed) {
  Dice dice(seed);
  const int choice = dice.Below(8);
  if (choice < 2) {
    std::vector<std::string> lines = absl::StrSplit(text, '\n');
    const std::string copy = choice == 0 ? *dice.Among(lines) + "\n" : "";
    std::string& line = *dice.Among(lines);
    line = choice == 0 ? copy + line : "";
    return absl::StrJoin(lines, "\n");
  }
  const bool words = choice < 4;
  const std::vector<absl::string_view> runs =
      RunsOf(text, words ? absl::ascii_isalnum : absl::ascii_isdigit);
  if (runs.empty()) return std::string(text);
  const absl::string_view run = *dice.Among(runs);
  const std::string other = words ? std::string(*dice.Among(runs)) : absl::StrCat(dice.Number());
  return std::string(text).replace(run.data() - text.data(), run.size(), other);
}

std::string MutateDigit(absl::string_view bytes, uint32_t seed) {
  Dice dice(seed);
  std::string result(bytes);
  const std::vector<absl::string_view> runs = RunsOf(bytes, absl::ascii_isdigit);
  if (const absl::string_view* run = dice.Among(runs))
    result[dice.Among(*run) - bytes.data()] = static_cast<char>('0' + dice.Below(10));
  return result;
}

std::string MutateOnnx(absl::string_view bytes, uint32_t seed) {
  onnx::ModelProto model;
  if (!model.ParseFromString(std::string(bytes))) return std::string(bytes);
  Dice dice(seed);
  onnx::GraphProto& graph = *model.mutable_graph();
  const int choice = dice.Below(16);
  if (choice == 0) {
    if (auto* opset = dice.Among(*model.mutable_opset_import()))
      opset->set_version(7 + dice.Below(18));
  } else if (choice < 5) {
    if (auto* input = dice.Among(*graph.mutable_input()))
      MutateInput(*input->mutable_type()->mutable_tensor_type(), dice);
  } else if (choice < 9) {
    if (auto* tensor = dice.Among(*graph.mutable_initializer())) MutateTensor(*tensor, dice);
  } else if (auto* node = dice.Among(*graph.mutable_node())) {
    MutateNode(*node, dice);
  }
  return model.SerializeAsString();
}

}  // namespace kiln::fuzz
