#include "kernels/testing/random_case.h"

#include <array>
#include <cstdlib>
#include <memory>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "api/compare/compare.h"
#include "base/status.h"
#include "hwy/targets.h"
#include "ir/inference.h"
#include "ir/interpreter.h"
#include "ir/ops/quantization_ops.h"
#include "ir/ops/shape_ops.h"
#include "lowering/pipeline.h"
#include "runtime/session.h"
#include "simulator/ascend_c/emitted_kernels.h"
#include "simulator/simulator.h"
#include "tests/support/model_harness.h"
#include "tests/support/stand_in.h"

namespace kiln::tests {
namespace {

constexpr absl::string_view kSmallChip =
    "ub_bytes=16384,l1_bytes=65536,l0a_bytes=8192,l0b_bytes=8192,l0c_bytes=16384,cube_cores=2,"
    "vector_cores=3";

// The usual chip, a small one, and the same with coupled cores and no fixpipe; then a board.
std::vector<std::unique_ptr<hal::Device>> OpenDevices() {
  std::vector<std::unique_ptr<hal::Device>> devices;
  for (const absl::string_view cores : {"", ",split_cores=0,fixpipe=0,event_ids=4"}) {
    for (const absl::string_view size : {absl::string_view(), kSmallChip}) {
      const tile::Chip chip =
          tile::WithOverrides(tile::LoadChip(tile::kDefaultChip).value(), absl::StrCat(size, cores))
              .value();
      devices.push_back(simulator::CreateDevice(chip, {.threads = 1, .sanitize = true}));
    }
  }
  devices.push_back(OpenStandIn().value());
  return devices;
}

absl::Status CheckLegal(const hal::Profile& profile, const hal::Device& device) {
  if (device.chip() != *tile::FindBuiltinChip(tile::kDefaultChip)) return absl::OkStatus();
  for (const hal::LaunchProfile& launch : profile.launches) {
    if (!launch.why_not_legal.empty())
      return Invalid("a launch is not legal: ", launch.why_not_legal);
  }
  return absl::OkStatus();
}

// The emitted source must give the same bits, nearly the same cycles, and no hazard.
absl::Status CheckEmitted(const runtime::Session& plain, const exec::Executable& executable,
                          const Tensors& inputs, const ir::Tensor& expected, hal::Device& device) {
  KILN_ASSIGN_OR_RETURN(const auto model, runtime::Model::Load(executable, device));
  KILN_ASSIGN_OR_RETURN(const auto session, runtime::Session::Create(model));
  KILN_ASSIGN_OR_RETURN(const Tensors actual, Annotate(session->Run(inputs), "as Ascend C"));
  const hal::Profile& profile = session->record().profile;
  for (const hal::Hazard& hazard : profile.hazards) return Invalid("as Ascend C: ", hazard.message);
  if (std::ranges::count(profile.launches, hal::KernelKind::kTile, &hal::LaunchProfile::kernel) > 0)
    return Invalid("a launch was not emitted");
  if (!std::ranges::equal(actual[0].bytes(), expected.bytes()))
    return Invalid("as Ascend C it gives other bits: ",
                   api::Compare(actual[0], expected, {0, 0}).message());
  const int64_t cycles = plain.record().profile.cycles;
  // A tile instruction is timed as a whole, and its sequence piece by piece. That can show in one
  // short launch, though it evens out over a model.
  if (10 * std::abs(profile.cycles - cycles) > cycles)
    return Invalid("it takes ", cycles, " cycles, but as Ascend C ", profile.cycles);
  return absl::OkStatus();
}

// Each costs a run of g++ for each of its kernels.
uint32_t CasesToEmit() {
  uint32_t count = 0;
  return absl::SimpleAtoi(absl::NullSafeStringView(std::getenv("KILN_EMITTED_CASES")), &count)
             ? count
             : 2;
}

}  // namespace

absl::Status Case::Check(ValueId result, hal::Device& device, bool open_shapes, hal::Device* via) {
  KILN_RETURN_IF_ERROR(builder_.status());
  graph_.body.outputs = {result};
  graph_.output_names = {"y"};
  KILN_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> expected, ir::Interpret(graph_, inputs_));
  if (open_shapes) {
    for (const ValueId input : activations_) {
      Dims& shape = graph_[input].type.shape;
      std::fill(shape.begin(), shape.end() - (needs_last_size ? 1 : 0), ir::kUnknownDim);
    }
    KILN_RETURN_IF_ERROR(ir::Retype(graph_));
  }
  KILN_ASSIGN_OR_RETURN(
      exec::Executable executable,
      lowering::Compile(graph_, OptionsFor(device.kind(), {.chip = device.chip()})));
  const bool on_board = !device.capabilities().simulated;
  const auto multiplies_bytes = [](const auto& program) {
    return std::ranges::any_of(program->tiles, [](const tile::Tile& tile) {
      return tile.memory == tile::Memory::kL0A && tile.dtype == DType::kI8;
    });
  };
  if (needs_bytes_on_cube && !open_shapes && !on_board &&
      std::ranges::none_of(executable.programs, multiplies_bytes))
    return Invalid("the cube multiplies no bytes");
  KILN_ASSIGN_OR_RETURN(const auto model, runtime::Model::Load(std::move(executable), device));
  KILN_ASSIGN_OR_RETURN(const auto session, runtime::Session::Create(model));
  KILN_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> actual, session->Run(inputs_));
  for (const hal::Hazard& hazard : session->record().profile.hazards)
    return Invalid(hazard.message);
  for (const hal::LaunchProfile& launch : session->record().profile.launches) {
    if (launch.engine == hal::Engine::kControlCpu) return Invalid("an op ran on the control CPU");
  }
  const DType type = expected[0].type().dtype;
  const double ulp = type == DType::kF16 ? 0x1p-10 : type == DType::kBF16 ? 0x1p-7 : 0x1p-20;
  const double apart = on_board || !device.chip().split_cores ? largest_score : 0;
  // A board's operators take the bias in the data's type, and may add it to a rounded result.
  const double bias = on_board && graph_[result].type.dtype != DType::kF32 ? largest_biased : 0;
  KILN_RETURN_IF_ERROR(CheckLegal(session->record().profile, device));
  if (via != nullptr)
    KILN_RETURN_IF_ERROR(CheckEmitted(*session, model->executable(), inputs_, actual[0], *via));
  return api::Compare(actual[0], expected[0],
                      {roundings * ulp, (roundings - 1 + apart + bias) * ulp + sum_error});
}

std::string Case::Describe() const {
  std::vector<std::string> lines;
  for (const ir::Node& node : graph_.body.nodes) {
    std::string& line = lines.emplace_back(node.op->name);
    for (const ValueId input : node.inputs) {
      if (input != ValueId::kAbsent) absl::StrAppend(&line, " ", ToString(graph_[input].type));
    }
  }
  return absl::StrJoin(lines, "\n");
}

void ForRandomCases(uint32_t count, const std::function<ValueId(Case&)>& build) {
  const std::vector<std::unique_ptr<hal::Device>> devices = OpenDevices();
  const tile::Chip& usual = devices[0]->chip();
  using simulator::ascend_c::EmittedKernels;
  const auto emitting =
      simulator::CreateDevice(usual, {.threads = 1,
                                      .sanitize = true,
                                      .translators = std::make_shared<EmittedKernels>(
                                          usual, EmittedKernels::Options{.tile_programs = true})});
  uint32_t to_emit = CasesToEmit();
  for (uint32_t seed = 0; seed < count; ++seed) {
    constexpr int64_t kWide = HWY_AVX3 | HWY_AVX3_DL;
    hwy::DisableTargets(std::array<int64_t, 3>{0, kWide, kWide | HWY_AVX2 | HWY_NEON}[seed % 3]);
    const bool coupled = seed % 7 >= 5;
    for (hal::Device* device :
         {devices[seed % 2 + (coupled ? 2 : 0)].get(), devices.back().get()}) {
      Case c(seed);
      const ValueId result = build(c);
      if (c.needs_split_cores && !device->chip().split_cores) continue;
      const bool emits = device == devices[0].get() && to_emit > 0;
      to_emit -= emits ? 1 : 0;
      for (const bool open_shapes : {false, true}) {
        if (open_shapes && seed % 5 > 1) continue;
        ASSERT_EQ(
            c.Check(result, *device, open_shapes, emits && !open_shapes ? emitting.get() : nullptr),
            absl::OkStatus())
            << "seed " << seed << " on " << NameOf(device->kind()) << "\n"
            << c.Describe();
      }
    }
  }
}

ValueId Convolution(Case& c, int64_t groups, int64_t in, int64_t out, const Dims& kernel) {
  Dims shape = {c.Size(2), groups * in};
  const ops::ConvAttributes settings{
      c.Window(kernel, shape), groups,
      c.Pick({ops::Activation::kNone, ops::Activation::kRelu, ops::Activation::kLeakyRelu}), 0.25};
  c.Sums(in * kernel[0] * kernel[1]);
  return c.builder().Add(ops::kConv,
                         {c.Input(shape), c.Weights({groups * out, in, kernel[0], kernel[1]}),
                          c.OneIn(3) ? ValueId::kAbsent : c.Weights({groups * out}, DType::kF32)},
                         settings);
}

ValueId Dequantized(Case& c, const Dims& shape, bool weights, const Dims& scale_shape) {
  const DType dtype = c.Pick({DType::kI8, DType::kU8});
  const int64_t middle = dtype == DType::kU8 ? 128 : 0;
  const int64_t spread = weights && !c.OneIn(4) ? 0 : 9;
  std::vector<double> scales(ir::Product(scale_shape));
  for (double& scale : scales) scale = c.Pick({0x1p-6, 0x1p-7});
  ir::GraphBuilder& b = c.builder();
  c.Use(dtype);
  const ValueId codes =
      weights ? c.Integers(dtype, shape, middle - 128, middle + 127, true) : c.Input(shape);
  return b.Add(ops::kDequantize,
               {codes, b.Constant(ir::Tensor::FromDoubles(DType::kF32, scale_shape, scales)),
                c.Integers(dtype, {}, middle - spread, middle + spread, true)});
}

ValueId Quantized(Case& c, ValueId x) {
  const double scale = 0x1p-3;
  ir::GraphBuilder& b = c.builder();
  c.needs_bytes_on_cube = true;
  return b.Add(ops::kQuantize,
               {x, b.Constant(ir::Tensor::FromDoubles(DType::kF32, {}, {&scale, 1})),
                c.Integers(c.Pick({DType::kI8, DType::kU8}), {}, 0, 100, true)});
}

}  // namespace kiln::tests
