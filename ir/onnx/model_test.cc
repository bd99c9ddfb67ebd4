#include "ir/onnx/model.h"

#include <array>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/status_matchers.h"
#include "ir/interpreter.h"
#include "ir/onnx/tensor_file.h"
#include "ir/onnx/test_model.h"
#include "ir/text.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::ir {
namespace {

using testing::ElementsAre;

onnx::ModelProto ConvModel() {
  return MakeModel({13,
                    {{"image", {DType::kF32, {-1, -1, 2, 2}}}},
                    {{"w", Tensor::FromInts(DType::kF32, {1, 3, 1, 1}, Dims{1, 2, 3})}},
                    {{"stem/conv", "Conv", {"image", "w"}, {"y"}}}});
}

onnx::ModelProto ModelOf(std::vector<OnnxNode> nodes, int64_t opset = 13) {
  return MakeModel({opset, {{"x", {DType::kF32, {1, 2, 3}}}}, {}, std::move(nodes)});
}

TEST(OnnxModel, NamesWhatIsWrongWithAFile) {
  const auto load = [](const std::string& content) {
    return OnnxModel::Load(WriteTestFile("bad.onnx", content));
  };
  EXPECT_THAT(load(""), FailsWith("bad.onnx: the file is empty"));
  EXPECT_THAT(load("version https://git-lfs.github.com/spec/v1\n"), FailsWith("Git LFS pointer"));
  EXPECT_THAT(load("<!DOCTYPE html>"), FailsWith("not an ONNX model"));
  const std::string whole = ConvModel().SerializeAsString();
  for (size_t size = 1; size < whole.size(); ++size)
    EXPECT_THAT(load(whole.substr(0, size)), FailsWith("cut short")) << size;
}

TEST(OnnxModel, ListsAllUnsupportedOperatorsAtOnce) {
  onnx::ModelProto model = ModelOf(
      {{"first", "Adam", {"x"}, {"a"}}, {"", "Adam", {"a"}, {"b"}}, {"", "Relu", {"b"}, {"y"}}});
  model.mutable_graph()->mutable_node(2)->set_domain("my.ops");
  EXPECT_THAT(
      ImportModel(model),
      FailsWith(
          R"(unsupported operators: Adam (node "first" and 1 more), my.ops::Relu (node "y"))"));
}

TEST(OnnxModel, InlinesLocalFunctionsWithTheirAttributes) {
  onnx::ModelProto model = ModelOf({{"", "Leak", {"x"}, {"a"}, {{"slope", 0.5}}},
                                    {"", "Leak", {"a"}, {"y"}, {{"slope", 0.25}}}});
  for (onnx::NodeProto& call : *model.mutable_graph()->mutable_node()) call.set_domain("local");
  onnx::FunctionProto& function = *model.add_functions();
  function.set_domain("local");
  function.set_name("Leak");
  function.add_input("in");
  function.add_output("out");
  function.add_opset_import()->set_version(13);
  onnx::NodeProto& body = *function.add_node();
  body.set_op_type("LeakyRelu");
  body.add_input("in");
  body.add_output("out");
  body.add_attribute()->set_name("alpha");
  body.mutable_attribute(0)->set_ref_attr_name("slope");
  const Tensor x = Tensor::FromInts(DType::kF32, {1, 2, 3}, Dims{-8, -16, 0, 1, 2, 3});
  EXPECT_THAT(Interpret(ImportModel(model).value(), {&x, 1}).value()[0].ToInts(),
              ElementsAre(-1, -2, 0, 1, 2, 3));

  body.set_domain("local");
  body.set_op_type("Leak");
  EXPECT_THAT(ImportModel(model), FailsWith("call itself"));
}

TEST(OnnxModel, RefusesBrokenGraphs) {
  EXPECT_THAT(ImportModel(ModelOf({{"", "Relu", {"x"}, {"y"}}}, 5)), FailsWith("opset 5"));
  EXPECT_THAT(ImportModel(ModelOf({{"", "Relu", {"y"}, {"y"}}})), FailsWith("cycle"));
  EXPECT_THAT(ImportModel(ModelOf({{"", "Relu", {"z"}, {"y"}}})),
              FailsWith("no node, input or initializer gives \"z\""));
  EXPECT_THAT(ImportModel(ModelOf({{"", "Relu", {"x"}, {"y"}}, {"", "Abs", {"x"}, {"y"}}})),
              FailsWith("\"y\" is defined twice"));
  EXPECT_THAT(ImportModel(ModelOf({{"", "Add", {"x"}, {"y"}}})),
              FailsWith("node \"y\" (Add): input 1 is missing"));
  EXPECT_THAT(ImportModel(ModelOf({{"", "Elu", {"x"}, {"y"}, {{"alpha", "big"}}}})),
              FailsWith("\"alpha\" has the wrong kind"));
  EXPECT_THAT(ImportModel(ModelOf({{"", "Relu", {"x"}, {"a", "y"}}})),
              FailsWith("output 1 of node \"a\" (Relu)"));
}

TEST(OnnxModel, SortsNodesAndFoldsShapes) {
  KILN_ASSERT_OK_AND_ASSIGN(
      const Graph graph,
      ImportModel(ModelOf({{"last", "Expand", {"x", "s"}, {"y"}}, {"", "Shape", {"x"}, {"s"}}})));
  EXPECT_EQ(PrintGraph(graph),
            "input %x : f32[1,2,3]\n%y = expand(%x, [1, 2, 3]) : f32[1,2,3] @last\noutput %y\n");
}

TEST(OnnxModel, GivesEachOpenDimensionItsOwnSymbolAndHidesInitializers) {
  onnx::ModelProto proto = ConvModel();
  proto.mutable_graph()->add_input()->set_name("w");
  KILN_ASSERT_OK_AND_ASSIGN(const OnnxModel model,
                            OnnxModel::Load(WriteTestFile("m.onnx", proto.SerializeAsString())));
  ASSERT_EQ(model.inputs().size(), 1);
  EXPECT_EQ(ToString(model.inputs()[0].type), "f32[s0,s1,2,2]");
  KILN_ASSERT_OK_AND_ASSIGN(const Graph graph,
                            model.Import({{{"image", {DType::kF32, {Symbol(0), 3, 2, 2}}}}}));
  EXPECT_EQ(ToString(graph[graph.body.outputs[0]].type), "f32[s0,1,2,2]");
}

TEST(OnnxModel, NamesTheNodeThatAnInputsShapeDoesNotSuit) {
  EXPECT_THAT(
      ImportModel(ConvModel(), {{{"image", {DType::kF32, {1, 4, 2, 2}}}}}),
      FailsWith(
          R"(model.onnx: node "stem/conv" (Conv): the weights expect 3 input channels, but "image" has 4)"));
}

absl::StatusOr<Graph> ImportWithExternalWeights(const std::string& location, int offset) {
  onnx::ModelProto model = ConvModel();
  onnx::TensorProto& w = *model.mutable_graph()->mutable_initializer(0);
  WriteTestFile("weights.bin", "x" + w.raw_data());
  WriteTestFile("../outside.bin", w.raw_data());
  w.clear_raw_data();
  w.set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto& [key, value] :
       {std::pair("location", location), {"offset", absl::StrCat(offset)}}) {
    auto& entry = *w.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  return ImportModel(model);
}

TEST(OnnxModel, ReadsExternalWeightsAtAnyOffset) {
  KILN_ASSERT_OK_AND_ASSIGN(const Graph graph, ImportWithExternalWeights("weights.bin", 1));
  EXPECT_THAT(graph[graph.body.nodes[0].inputs[1]].constant.value().ToInts(), ElementsAre(1, 2, 3));
  EXPECT_THAT(ImportWithExternalWeights("weights.bin", 2),
              FailsWith("\"weights.bin\" is cut short"));
  EXPECT_THAT(ImportWithExternalWeights("absent.bin", 0), FailsWith("absent.bin: cannot read"));
}

TEST(OnnxModel, KeepsExternalWeightsInTheModelsFolder) {
  const std::filesystem::path outside = WriteTestFile("../outside.bin", "");
  std::filesystem::create_symlink(outside, outside.parent_path().parent_path() / "link.bin");
  for (const std::string& location :
       {std::string("../outside.bin"), outside.string(), std::string("link.bin")}) {
    EXPECT_THAT(ImportWithExternalWeights(location, 0),
                FailsWith("must lie in the model's folder"));
  }
}

TEST(OnnxModel, FollowsADownloadCachesLinksAndNoOthers) {
  const std::filesystem::path folder = WriteTestFile("weights.bin", "").parent_path();
  std::filesystem::create_directories(folder / "snapshot");
  std::filesystem::create_symlink("../model.onnx", folder / "snapshot/model.onnx");
  std::filesystem::create_symlink("../weights.bin", folder / "snapshot/weights.bin");
  KILN_ASSERT_OK(ImportWithExternalWeights("weights.bin", 1));
  KILN_EXPECT_OK(OnnxModel::Load(folder / "snapshot/model.onnx"));
  ImportWithExternalWeights("../weights.bin", 1).IgnoreError();
  EXPECT_THAT(OnnxModel::Load(folder / "snapshot/model.onnx"),
              FailsWith("must lie in the model's folder"));
}

TEST(ReadOnnxTensor, DecodesTypedFieldsAndChecksTheirLength) {
  onnx::TensorProto proto;
  const auto read = [&] {
    return ReadOnnxTensor(WriteTestFile("t.pb", proto.SerializeAsString()));
  };
  proto.set_name("t");
  proto.add_dims(2);
  proto.set_data_type(onnx::TensorProto::FLOAT16);
  proto.add_int32_data(0x3C00);
  EXPECT_THAT(read(), FailsWith("t.pb: f16[2] needs 2 values, but has 1"));
  proto.add_int32_data(0xC100);
  KILN_ASSERT_OK_AND_ASSIGN(const Tensor decoded, read());
  EXPECT_THAT(decoded.ToDoubles(), ElementsAre(1, -2.5));
  proto.set_raw_data("abc");
  EXPECT_THAT(read(), FailsWith("needs 4 bytes, but has 3"));
  proto.set_data_type(onnx::TensorProto::STRING);
  EXPECT_THAT(read(), FailsWith("element type string is not supported"));
}

TEST(ReadOnnxTensor, KeepsEachType) {
  const auto read = [](onnx::TensorProto::DataType type, auto fill) {
    onnx::TensorProto proto;
    proto.add_dims(1);
    proto.set_data_type(type);
    fill(proto);
    const auto stored = ReadOnnxTensor(WriteTestFile("t.pb", proto.SerializeAsString()));
    return stored.ok() ? absl::StrCat(NameOf(stored->type().dtype), " ", stored->ToDoubles()[0])
                       : std::string(stored.status().message());
  };
  using Proto = onnx::TensorProto;
  EXPECT_EQ(read(Proto::DOUBLE, [](Proto& p) { p.add_double_data(2.5); }), "f64 2.5");
  EXPECT_EQ(read(Proto::INT16, [](Proto& p) { p.set_raw_data("\xFE\xFF"); }), "i16 -2");
  EXPECT_EQ(read(Proto::UINT16, [](Proto& p) { p.set_raw_data("\xFE\xFF"); }), "u16 65534");
  EXPECT_EQ(read(Proto::INT16, [](Proto& p) { p.add_int32_data(-7); }), "i16 -7");
  EXPECT_EQ(read(Proto::UINT32, [](Proto& p) { p.add_uint64_data(7); }), "u32 7");
  EXPECT_EQ(read(Proto::UINT64, [](Proto& p) { p.add_uint64_data(UINT64_MAX); }),
            "u64 1.84467e+19");
  EXPECT_EQ(read(Proto::DataType{22}, [](Proto& p) { p.set_raw_data("\x0E"); }), "i4 -2");
  EXPECT_EQ(read(Proto::DataType{17}, [](Proto& p) { p.add_int32_data(0x7E); }), "f8e4m3fn 448");
  EXPECT_THAT(read(Proto::UINT32, [](Proto& p) { p.set_raw_data("abc"); }),
              testing::HasSubstr("needs 4 bytes, but has 3"));
}

}  // namespace
}  // namespace kiln::ir
