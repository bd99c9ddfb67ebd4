// The simulator as a HAL device: memory, streams, events, and the hazards between launches.
#include "simulator/simulator.h"

#include "base/status_matchers.h"
#include "ir/ops/core_ops.h"
#include "ir/tile/text.h"

namespace kiln::simulator {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int64_t kFloats = 1024;
constexpr int64_t kBytes = 4 * kFloats;

constexpr absl::string_view kIncrement = R"(kernel increment<n>(in x: f32, out y: f32) on vector {
  tile a: ub f32[1024] at 0
  copy a, x shape(n)  barrier  add a, a, 1 shape(n)  barrier  copy y, a shape(n)
})";

class Simulator : public testing::Test {
 protected:
  hal::BufferView NewBuffer(int64_t bytes = kBytes) {
    return {device_->Allocate(bytes, ir::MemoryKind::kLocal).value(), 0, bytes};
  }

  hal::BufferView Ones() {
    hal::BufferView view = NewBuffer();
    KILN_EXPECT_OK(first_->Upload(std::as_bytes(std::span(ones_)), view));
    KILN_EXPECT_OK(first_->Synchronize());
    return view;
  }

  hal::Launch Increment(std::string name, const hal::BufferView& x, const hal::BufferView& y,
                        int64_t count = kFloats) {
    const ir::TensorType type{ir::DType::kF32, {kFloats}};
    return {.name = std::move(name),
            .kernel = kernel_,
            .inputs = {{{type, x}}},
            .outputs = {{type, y}},
            .tiling_data = {count}};
  }

  std::vector<float> Read(hal::Stream& stream, const hal::BufferView& view) {
    std::vector<float> values(kFloats);
    KILN_EXPECT_OK(stream.Download(view, std::as_writable_bytes(std::span(values))));
    KILN_EXPECT_OK(stream.Synchronize());
    return values;
  }

  std::vector<std::string> Hazards() {
    std::vector<std::string> lines;
    for (const hal::Hazard& hazard : context_->EndProfile().hazards)
      lines.push_back(hazard.kind + ": " + hazard.message);
    return lines;
  }

  const std::vector<float> ones_ = std::vector<float>(kFloats, 1);
  const std::unique_ptr<hal::Device> device_ =
      CreateDevice(tile::LoadChip(tile::kDefaultChip).value(), {.sanitize = true});
  const std::shared_ptr<const hal::Kernel> kernel_ =
      device_
          ->Prepare({.program = std::make_shared<tile::Program>(tile::Parse(kIncrement).value())})
          .value();
  const std::unique_ptr<hal::Context> context_ = device_->CreateContext().value();
  const std::unique_ptr<hal::Stream> first_ = context_->CreateStream().value();
  const std::unique_ptr<hal::Stream> second_ = context_->CreateStream().value();
  const std::unique_ptr<hal::Event> event_ = context_->CreateEvent().value();
};

TEST_F(Simulator, MapsMemoryLazilyAndCountsItAgainstTheChip) {
  hal::BufferView most = NewBuffer(int64_t{30} << 30);
  EXPECT_THAT(device_->Allocate(int64_t{3} << 30, ir::MemoryKind::kLocal),
              FailsWith("Ascend910B4 has 34359738368"));
  most = {};
  KILN_EXPECT_OK(device_->Allocate(int64_t{3} << 30, ir::MemoryKind::kLocal));
}

TEST_F(Simulator, QueuedWorkKeepsItsBuffersAndALeakIsReported) {
  hal::BufferView y = NewBuffer();
  KILN_ASSERT_OK(first_->Enqueue(Increment("a", Ones(), y)));
  EXPECT_THAT(Read(*first_, y), Each(2));
  ASSERT_EQ(device_->FindLeaks().size(), 1);
  EXPECT_THAT(device_->FindLeaks()[0].message, HasSubstr("of 4096 bytes, was never freed"));
  y = {};
  EXPECT_THAT(device_->FindLeaks(), IsEmpty());
}

TEST_F(Simulator, StreamsRunSideBySideUnlessAnEventOrdersThem) {
  const hal::BufferView x = Ones(), y = NewBuffer(), z = NewBuffer();
  context_->BeginProfile();
  KILN_ASSERT_OK(second_->Enqueue(Increment("a", x, y)));
  KILN_ASSERT_OK(second_->Record(*event_));
  KILN_ASSERT_OK(first_->Enqueue(Increment("beside", x, z)));
  KILN_ASSERT_OK(first_->Wait(*event_));
  KILN_ASSERT_OK(first_->Enqueue(Increment("after", y, z)));
  EXPECT_THAT(Read(*first_, z), Each(3));
  const hal::Profile profile = context_->EndProfile();
  EXPECT_THAT(profile.hazards, IsEmpty());
  EXPECT_EQ(profile.launches[1].start_cycle,
            device_->chip().Cycles(device_->chip().host_launch_us));
  EXPECT_GE(profile.launches[2].start_cycle, profile.launches[0].cycles);
  EXPECT_EQ(profile.cycles, profile.launches[2].start_cycle + profile.launches[2].cycles);
}

TEST_F(Simulator, AWaitOfTheHostDelaysWhatItQueuesNext) {
  const hal::BufferView x = Ones(), y = NewBuffer();
  context_->BeginProfile();
  for (const char* name : {"before", "after"}) {
    KILN_ASSERT_OK(first_->Enqueue(Increment(name, x, y)));
    KILN_ASSERT_OK(first_->Synchronize());
  }
  const hal::Profile profile = context_->EndProfile();
  const tile::Chip& chip = device_->chip();
  EXPECT_EQ(profile.launches[1].start_cycle,
            std::max(profile.launches[0].cycles, chip.Cycles(chip.host_launch_us)) +
                chip.Cycles(chip.host_wait_us));
  EXPECT_EQ(profile.cycles, profile.launches[1].start_cycle + profile.launches[1].cycles);
}

TEST_F(Simulator, L2KeepsWhatALaunchTouchedUntilTheNextRun) {
  const hal::BufferView x = Ones(), y = NewBuffer();
  for (int run = 0; run < 2; ++run) {
    context_->BeginProfile();
    KILN_ASSERT_OK(first_->Enqueue(Increment("cold", x, y)));
    KILN_ASSERT_OK(first_->Enqueue(Increment("warm", x, y)));
    KILN_ASSERT_OK(first_->Synchronize());
    const hal::Profile profile = context_->EndProfile();
    EXPECT_EQ(profile.launches[0].dram_bytes, kBytes);
    EXPECT_EQ(profile.launches[1].dram_bytes, 0);
    EXPECT_LT(profile.launches[1].cycles, profile.launches[0].cycles);
  }
}

TEST_F(Simulator, AFaultDropsTheRestAndLeavesTheContextUsable) {
  const hal::BufferView x = Ones(), y = Ones();
  hal::Launch stuck = Increment("stuck", x, y);
  stuck.kernel =
      device_
          ->Prepare(
              {.program = std::make_shared<tile::Program>(
                   tile::Parse("kernel k(in x: f32, out y: f32) on vector { wait mte2 -> mte3 }")
                       .value())})
          .value();
  KILN_ASSERT_OK(first_->Enqueue(stuck));
  KILN_ASSERT_OK(first_->Enqueue(Increment("dropped", y, y)));
  KILN_ASSERT_OK(first_->Record(*event_));
  EXPECT_THAT(first_->Synchronize(), FailsWith("deadlock: launch \"stuck\""));
  KILN_ASSERT_OK(second_->Wait(*event_));
  EXPECT_THAT(Read(*second_, y), Each(1));
}

TEST_F(Simulator, RefusesBadArguments) {
  const hal::BufferView x = NewBuffer();
  const auto data = std::make_shared<std::array<std::byte, kBytes>>();
  const hal::BufferView constant = {device_->ImportConstant({data, data->data()}, kBytes).value(),
                                    0, kBytes};
  EXPECT_THAT(first_->Copy(x, constant), FailsWith("constant buffer cannot be written"));
  EXPECT_THAT(first_->Copy({x.buffer, 4, kBytes}, x), FailsWith("lie outside a buffer"));
  EXPECT_THAT(first_->Copy({x.buffer, 0, 4}, x), FailsWith("cannot copy 4 bytes"));
  hal::Launch launch = Increment("a", x, x);
  launch.outputs[0].type.dtype = ir::DType::kI32;
  EXPECT_THAT(first_->Enqueue(launch), FailsWith("launch \"a\": argument \"y\" takes f32"));
  launch.outputs.clear();
  EXPECT_THAT(first_->Enqueue(launch), FailsWith("takes more inputs or outputs"));
  hal::Launch product = Increment("b", x, x);
  product.kernel = device_->Prepare({.op = &ir::ops::kMatMul}).value();
  KILN_ASSERT_OK(first_->Enqueue(product));
  EXPECT_THAT(first_->Synchronize(), FailsWith("control CPU runs it only in f64"));
  const auto other = device_->CreateContext().value();
  EXPECT_THAT(first_->Record(*other->CreateEvent().value()), FailsWith("another context"));
}

TEST_F(Simulator, TheControlCpuRunsAnOpWithoutAProgram) {
  const hal::BufferView y = NewBuffer();
  hal::Launch launch = Increment("a", Ones(), y);
  launch.kernel = device_->Prepare({.op = &ir::ops::kSoftmax}).value();
  context_->BeginProfile();
  KILN_ASSERT_OK(first_->Enqueue(launch));
  EXPECT_THAT(Read(*first_, y), Each(1.0F / kFloats));
  const hal::Profile profile = context_->EndProfile();
  EXPECT_EQ(profile.launches[0].engine, hal::Engine::kControlCpu);
  EXPECT_EQ(profile.cycles, device_->chip().Cycles(5) + 2 * kFloats);
}

TEST_F(Simulator, FindsARaceBetweenStreams) {
  const hal::BufferView x = Ones(), y = NewBuffer(), z = NewBuffer();
  context_->BeginProfile();
  KILN_ASSERT_OK(first_->Enqueue(Increment("writer", x, y)));
  KILN_ASSERT_OK(second_->Enqueue(Increment("reader", y, z)));
  KILN_ASSERT_OK(second_->Synchronize());
  EXPECT_THAT(
      Hazards(),
      ElementsAre(AllOf(
          HasSubstr(
              "stream_race: on stream 1, launch \"reader\", vector core 0, mte2: line 3 `copy a"),
          HasSubstr("reads global memory [0, 4096)"),
          HasSubstr("on stream 0, launch \"writer\", vector core 0, mte3: line 3 `copy y"))));
}

TEST_F(Simulator, TellsATensorFromTheOthersThatShareItsSlot) {
  const hal::BufferView x = Ones(), slot = NewBuffer(), y = NewBuffer();
  const auto write = [&](const char* name, int64_t owner, int64_t count) {
    hal::Launch launch = Increment(name, x, slot, count);
    launch.outputs[0].view.owner = owner;
    KILN_ASSERT_OK(first_->Enqueue(launch));
  };
  const auto read = [&](int64_t owner) {
    hal::Launch launch = Increment("reader", slot, y);
    launch.inputs[0]->view.owner = owner;
    KILN_EXPECT_OK(first_->Enqueue(launch));
    KILN_EXPECT_OK(first_->Synchronize());
    return Hazards();
  };
  context_->BeginProfile();
  write("old", 1, kFloats);
  write("short", 2, kFloats - 8);
  EXPECT_THAT(
      read(2),
      ElementsAre(AllOf(
          HasSubstr("uninitialized_read"),
          HasSubstr(
              "[4064, 4096) of \"x\", which still holds an earlier tensor, of launch \"old\""))));
  context_->BeginProfile();
  write("old", 1, kFloats);
  write("new", 2, kFloats);
  EXPECT_THAT(read(1), ElementsAre(AllOf(HasSubstr("use_after_free"),
                                         HasSubstr("which launch \"new\" has since taken"))));
  context_->BeginProfile();
  EXPECT_THAT(read(1), ElementsAre(HasSubstr("nothing has written")));
}

}  // namespace
}  // namespace kiln::simulator
