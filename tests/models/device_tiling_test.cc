// Tiling contexts in device memory, and launches that the device tiles.
#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/compiler_extensions.h"
#include "base/status_matchers.h"
#include "ir/attribute_text.h"
#include "ir/storage.h"
#include "ir/tile/text.h"
#include "runtime/context/image_builder.h"
#include "simulator/simulator.h"
#include "tests/support/kernel_harness.h"
#include "tests/support/model_harness.h"

namespace kiln::tests {
namespace {

using ir::DType;

// Everything that a tiling function can see.
std::string Seen(const tiling::Context& context) {
  std::string text = absl::StrCat(
      context.name, "|", context.type, "|", ir::PrintAttributes(context.call.attributes), "|",
      context.compile_info(), "|", tile::ChipToJson(context.chip), "|", context.determinism);
  for (size_t i = 0; i < context.call.inputs.size(); ++i) {
    if (!context.has_input(i)) continue;
    const ir::Tensor* value = context.call.inputs[i].value;
    absl::StrAppend(&text, "|", i, ToString(context.input(i)),
                    value ? absl::StrJoin(value->ToInts(), ",") : "?");
  }
  for (const ir::TensorType& output : context.outputs)
    absl::StrAppend(&text, ">", ToString(output));
  return text;
}

std::string seen_on_device;

absl::StatusOr<tiling::Tiling> Look(const tiling::Context& context) {
  seen_on_device = Seen(context);
  return tiling::Tiling{7, 9, {-1, 2, 3}, {64}};
}

class Images : public testing::Test {
 protected:
  hal::BufferView Allocate(int64_t bytes) {
    return {device_->Allocate(bytes, ir::MemoryKind::kLocal).value(), 0, bytes};
  }

  // Installs the image, and runs Look on it. The image then holds what the device left.
  absl::Status Run(std::vector<std::byte>& image, const hal::BufferView& place, uint64_t address,
                   const hal::BufferView& readable) {
    const auto bytes = [](const hal::BufferView& view) {
      return hal::TensorBinding{{DType::kU8, {view.size}}, view};
    };
    KILN_EXPECT_OK(stream_->Upload(image, place));
    KILN_EXPECT_OK(stream_->Enqueue({.kernel = device_->Prepare({.tiling = Look}).value(),
                                     .inputs = {bytes(readable)},
                                     .outputs = {bytes(place)},
                                     .tiling_data = {static_cast<int64_t>(address)}}));
    KILN_EXPECT_OK(stream_->Download(place, image));
    return stream_->Synchronize();
  }

  tile::Chip chip_ = ChipWith("vector_cores=6");
  std::unique_ptr<hal::Device> device_ = simulator::CreateDevice(ChipWith(), {.threads = 1});
  std::unique_ptr<hal::Context> context_ = device_->CreateContext().value();
  std::unique_ptr<hal::Stream> stream_ = context_->CreateStream().value();
};

TEST_F(Images, ReadBackWholeAtAnyAddress) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
    const ir::Tensor values =
        ir::Tensor::FromInts(DType::kI32, {2}, std::array{below(99), -below(99)});
    const ir::TensorType blocked{
        DType::kF16, {1 + below(3), 1 + below(40), 5, 7}, ir::Format::kNC1HWC0};
    const hal::BufferView outside = Allocate(1024);
    KILN_ASSERT_OK(stream_->Upload(values.bytes(), outside.Part(0, 8)));

    runtime::ImageSpec spec{
        std::string(below(20), 'n'), "t::Op", {{"axis", below(9)}, {"mode", std::string("a b")}}};
    if (below(2) == 0) spec.attributes[ir::kCompileInfo] = std::string("\0\xfe", 2);
    if (below(8) == 0) spec.attributes.clear();
    spec.platform = &chip_;
    spec.determinism = below(3);
    spec.outputs = {runtime::InDeviceMemory{blocked, random()}};
    std::vector<ir::Operand> operands;
    std::vector<tiling::Descriptor> descriptors;
    for (int64_t i = 0, count = below(7); i < count; ++i) {
      const int64_t kind = below(4);
      const std::array<std::optional<runtime::TensorSpec>, 4> kinds = {
          std::nullopt, values, runtime::InDeviceMemory{blocked, random()},
          runtime::InDeviceMemory{values.type(), outside.address(), true}};
      spec.inputs.push_back(kinds[kind]);
      operands.push_back(kind == 0   ? ir::Operand()
                         : kind == 2 ? ir::Operand{&blocked}
                                     : ir::Operand{&values.type(), &values});
    }
    const hal::BufferView descriptor = outside.Part(8 + below(100), sizeof(tiling::Descriptor));
    spec.inputs.emplace_back(runtime::OutsideDescriptor{descriptor.address()});
    operands.emplace_back();

    hal::BufferView place = Allocate(1 << 16).Part(below(1000), 0);
    place.size = static_cast<int64_t>(runtime::ImageBytes(spec, place.address()).value());
    const std::vector<std::byte> blank(place.size, std::byte{0xaa});
    std::vector<std::byte> image = blank;
    EXPECT_THAT(runtime::BuildImage(spec, place.address(), std::span(image).first(place.size - 1)),
                FailsWith("but the buffer has"));
    ASSERT_EQ(image, blank);
    const runtime::InstalledImage built = runtime::BuildImage(spec, place.address(), image).value();

    // The outside descriptor changes, and the image does not.
    for (const int64_t rows : {3, 4}) {
      const ir::TensorType type{DType::kF32, {rows}};
      const tiling::Descriptor fresh =
          DescriptorOf(std::ssize(operands) - 1, type, tiling::Placement::kDevice, 0);
      KILN_ASSERT_OK(stream_->Upload(std::as_bytes(std::span(&fresh, 1)), descriptor));
      KILN_ASSERT_OK(Run(image, place, built.context, outside));
      operands.back().type = &type;
      EXPECT_EQ(seen_on_device, Seen({{spec.attributes, operands},
                                      {&blocked, 1},
                                      chip_,
                                      spec.name,
                                      spec.type,
                                      spec.determinism}));
    }
    const auto read = [&]<typename Record>(uint64_t address, Record record) {
      std::memcpy(&record, &image.at(address - place.address()), sizeof(record));
      return record;
    };
    const auto& [key, blocks, data, workspaces] = built.slots;
    for (const auto& slot : {key, blocks, data, workspaces}) EXPECT_EQ(slot.address % 128, 0);
    EXPECT_EQ(read(key.address, int64_t{}), 7);
    EXPECT_EQ(read(blocks.address, int64_t{}), 9);
    EXPECT_THAT(read(data.address, std::array<int64_t, 4>{}), testing::ElementsAre(3, -1, 2, 3));
    EXPECT_THAT(read(workspaces.address, std::array<int64_t, 2>{}), testing::ElementsAre(1, 64));
    const tiling::ImageHeader header = read(built.context, tiling::ImageHeader());
    const tiling::Descriptor output =
        read(read(header.outputs.address, uint64_t{}), tiling::Descriptor());
    EXPECT_EQ(output.data, std::get<runtime::InDeviceMemory>(spec.outputs[0]).data);
    EXPECT_EQ(
        ir::Dims(output.storage.sizes.begin(), output.storage.sizes.begin() + output.storage.rank),
        ir::StorageOf(blocked).shape);
  }
}

TEST_F(Images, NeedPlatformInfoAndStayInBounds) {
  runtime::ImageSpec spec;
  EXPECT_THAT(runtime::ImageBytes(spec, 0), FailsWith("platform info"));
  spec.platform = &chip_;
  const hal::BufferView small = Allocate(8);
  spec.inputs = {runtime::InDeviceMemory{{DType::kI32, {3}}, small.address(), true}};
  const hal::BufferView place = Allocate(1 << 16);
  std::vector<std::byte> image(place.size);
  const uint64_t address = runtime::BuildImage(spec, place.address(), image).value().context;
  EXPECT_THAT(Run(image, place, address, small), FailsWith("tiling reads 12 bytes"));
}

TEST(DeviceTiling, GivesAttentionTheHostsValuesWithoutAWait) {
  constexpr absl::string_view kGraph = R"(
    input %q : f16[2,4,1,32]
    input %cache : f16[2,2,8192,32]
    input %used : bool[2,8192]
    %ones = elementwise(%used) {formula = <i64($0)>}
    %lengths = reduce(%ones, [1]) {keep_dims = 0}
    %y = attention(%q, %cache, %cache, _, %lengths)
    output %y)";
  std::map<int64_t, std::vector<double>> values;
  for (const auto site : {lowering::TilingSite::kHost, lowering::TilingSite::kDevice}) {
    const exec::Executable executable = Stored(CompileText(kGraph, {.tiling = site}).value());
    const Loaded loaded(executable);
    const auto session = loaded.NewSession();
    const auto timing = loaded.NewSession({.timing_only = true});
    Tensors inputs = RandomInputs(executable);
    std::map<int64_t, int64_t> cycles;
    for (const int64_t length : {8192, 100}) {
      std::vector<int64_t> used(2 * size_t{8192});
      std::fill_n(used.begin(), length, 1);
      std::fill_n(used.begin() + 8192, length - 3, 1);
      inputs[2] = ir::Tensor::FromInts(DType::kBool, {2, 8192}, used);
      const std::vector<double> found = session->Run(inputs).value()[0].ToDoubles();
      EXPECT_EQ(found, values.emplace(length, found).first->second);
      const runtime::RunRecord& record = session->record();
      EXPECT_THAT(record.profile.hazards, testing::IsEmpty());
      EXPECT_EQ(record.host_syncs, site == lowering::TilingSite::kHost ? 1 : 0);
      cycles[length] = record.profile.launches.back().cycles;
      KILN_ASSERT_OK(timing->Run(inputs).status());
      EXPECT_EQ(timing->record().profile.cycles, record.profile.cycles);
    }
    EXPECT_LE(cycles[100] * 10, cycles[8192] * 8);
  }
}

// Its workspace has as many floats as its one input says, and at most 64.
struct Greedy : lowering::CustomOperator {
  absl::StatusOr<tile::Program> Generate(const tiling::Context&, int64_t) const override {
    return tile::Parse(
        "kernel k<n>(in x: i64[1], out y: i64[1], workspace w: f32[n]) on vector { tile t: ub "
        "i64[1] copy t, x copy y, t }");
  }
};

TEST(DeviceTiling, ReportsAWorkspaceBeyondItsMaximum) {
  static constexpr api::Operator kGreedy{
      {.name = "t::Greedy",
       .infer = [](const ir::OpCall& call) -> absl::StatusOr<std::vector<ir::TensorType>> {
         return std::vector{*call.inputs[0].type};
       },
       .tiling_inputs = 1},
      {.tile = [](const tiling::Context& context) -> absl::StatusOr<tiling::Tiling> {
         return tiling::Tiling{.data = context.call.inputs[0].value->ToInts()};
       },
       .max_workspace = [](const tiling::Context&) { return int64_t{256}; }}};
  static constexpr api::Plugin kPlugin{.name = "greedy", .operators = {&kGreedy, 1}};
  api::PluginRegistry registry;
  KILN_ASSERT_OK(registry.Add(kPlugin));
  lowering::CompileOptions options{.tiling = lowering::TilingSite::kDevice,
                                   .extensions = api::CompilerExtensions(registry).value()};
  KILN_ASSERT_OK(options.extensions.AddOperator("t::Greedy", std::make_shared<Greedy>()));
  const exec::Executable executable =
      CompileText(R"(input %n : i64[1] %y = "t::Greedy"(%n) @hungry output %y)", options,
                  registry.ops())
          .value();
  const auto device = simulator::CreateDevice(executable.chip, {.threads = 1});
  const auto session = runtime::Session::Create(
                           runtime::Model::Load(executable, *device, registry.tilings()).value())
                           .value();
  const auto run = [&](int64_t floats) {
    return session->Run(Tensors{ir::Tensor::FromInts(DType::kI64, {1}, {&floats, 1})});
  };
  EXPECT_THAT(run(65), FailsWith("launch \"hungry\": the kernel needs an aligned workspace"));
  EXPECT_EQ(session->record().profile.hazards.size(), 1);
  EXPECT_THAT(run(64).value()[0].ToInts(), testing::ElementsAre(64));
}

}  // namespace
}  // namespace kiln::tests
