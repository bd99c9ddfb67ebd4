#include "hal/ascend/device.h"

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "hal/ascend/board.h"
#include "hal/ascend/compiled_kernel.h"
#include "hal/ascend/context.h"
#include "hal/ascend/kernel.h"
#include "hal/ascend/recipes.h"
#include "ir/ops/collective_ops.h"
#include "ir/storage.h"
#include "ir/tile/emit/hand_written.h"
#include "ir/tile/isa.h"

namespace kiln::hal::ascend {
namespace {

class BoardDevice final : public Device {
 public:
  BoardDevice(std::unique_ptr<Board> board, const Options& options)
      : board_(std::move(board)), cann_(board_->cann()), options_(options) {}

  ir::DeviceKind kind() const override { return ir::DeviceKind::kAscend; }
  Capabilities capabilities() const override { return kCapabilities; }
  const tile::Chip& chip() const override { return board_->chip(); }

  absl::StatusOr<std::shared_ptr<Buffer>> Allocate(int64_t bytes, ir::MemoryKind kind) override {
    EndProbing();
    return board_->Allocate(bytes, kind);
  }

  absl::StatusOr<std::shared_ptr<Buffer>> ImportConstant(std::shared_ptr<const std::byte> data,
                                                         int64_t bytes) override {
    if (data == nullptr) return Invalid("a constant needs data");
    EndProbing();
    KILN_ASSIGN_OR_RETURN(std::shared_ptr<DeviceBuffer> buffer, board_->Allocate(bytes));
    KILN_RETURN_IF_ERROR(board_->Within([&] {
      return cann_.Call(cann_.runtime.copy, AsPointer(buffer->address()), bytes, data.get(), bytes,
                        board_->KindOf(CopyKind::kHostToDevice));
    }));
    buffer->read_only = true;
    return buffer;
  }

  absl::StatusOr<std::shared_ptr<const Kernel>> Prepare(KernelSpec spec) override {
    std::string why_not_legal;
    if (spec.program != nullptr) {
      absl::StatusOr<std::shared_ptr<const Kernel>> compiled = Compile(spec);
      if (!absl::IsUnimplemented(compiled.status()) || spec.op == nullptr) return compiled;
      why_not_legal = std::string(compiled.status().message());
    }
    if (spec.op == nullptr) return Unsupported("tiling on the device runs only on the simulator");
    if (ir::ops::IsCollective(spec.op))
      return Unsupported("a model that is cut for several chips runs only on the simulator");
    const bool host_may_run =
        BoardEngineOf(*spec.op) == Engine::kHost || (spec.packed && spec.op->evaluate != nullptr);
    if (!host_may_run && RecipesFor(*spec.op).empty())
      return Unsupported(!why_not_legal.empty()       ? why_not_legal
                         : spec.op->plugin != nullptr ? "its plugin names no aclnn operator for it"
                                                      : "no aclnn operator stands for it");
    if (spec.deterministic) KILN_RETURN_IF_ERROR(board_->RequireDeterminism());
    auto kernel = std::make_shared<BoardKernel>(*spec.op, std::move(spec.attributes));
    kernel->packed = spec.packed;
    kernel->why_not_legal = std::move(why_not_legal);
    if (spec.sample)
      KILN_RETURN_IF_ERROR(board_->Within([&] { return Probe(*kernel, *std::move(spec.sample)); }));
    return kernel;
  }

  absl::StatusOr<std::unique_ptr<Context>> CreateContext() override {
    EndProbing();
    return NewContext(*board_, options_);
  }

  std::vector<Hazard> FindLeaks() const override {
    EndProbing();
    if (board_->live_buffers() == 0) return {};
    return {{"leak", absl::StrCat(board_->live_buffers(), " device buffers were never freed")}};
  }

 private:
  // Launches that share a program share its binary. Fails as unimplemented if it cannot be emitted.
  absl::StatusOr<std::shared_ptr<const Kernel>> Compile(const KernelSpec& spec) {
    if (!tile::IsDescribed(chip()))
      return Unsupported("tile programs run only on boards of the 910B family, and not on ",
                         chip().name);
    const ir::PluginId* author =
        spec.op != nullptr && spec.op->IsWrittenInAscendC() ? spec.op->plugin : nullptr;
    std::shared_ptr<const CompiledKernel> kernel;
    {
      const std::lock_guard lock(mutex_);
      std::weak_ptr<const CompiledKernel>& known = compiled_[{spec.program.get(), author}];
      kernel = known.lock();
      if (kernel == nullptr) {
        KILN_ASSIGN_OR_RETURN(tile::Emitted source,
                              AscendCOf(*spec.program, chip(), author ? author->ascend_c : ""));
        known = kernel =
            std::make_shared<const CompiledKernel>(*board_, spec.program, std::move(source));
      }
    }
    if (!spec.may_go_unused) KILN_RETURN_IF_ERROR(kernel->Build().status());
    return kernel;
  }

  absl::StatusOr<BufferView> ProbeMemory(std::shared_ptr<Buffer>& buffer, int64_t bytes) const {
    if (bytes > (buffer ? buffer->size() : 0)) {
      buffer.reset();
      KILN_ASSIGN_OR_RETURN(buffer, board_->Allocate(bytes));
    }
    return BufferView{buffer};
  }

  // Runs the first phases of a launch. They touch no data, but get real memory to be safe.
  absl::Status Probe(const BoardKernel& kernel, SampleLaunch sample) const {
    const Bindings bindings{sample.inputs, sample.outputs};
    KILN_RETURN_IF_ERROR(CheckTypes(kernel, bindings));
    if (RunsOnHost(kernel, bindings)) return absl::OkStatus();
    std::vector<TensorBinding*> tensors;
    for (std::optional<TensorBinding>& input : sample.inputs) {
      if (input) tensors.push_back(&*input);
    }
    for (TensorBinding& output : sample.outputs) tensors.push_back(&output);
    int64_t end = 0;
    for (TensorBinding* tensor : tensors)
      tensor->view.offset = std::exchange(end, end + RoomFor(ir::StorageBytes(tensor->type)));
    const std::lock_guard lock(mutex_);
    KILN_ASSIGN_OR_RETURN(const BufferView memory, ProbeMemory(probe_tensors_, end));
    for (TensorBinding* tensor : tensors) tensor->view.buffer = memory.buffer;
    return ChoosePlan(
               cann_, kernel, bindings,
               [&](int64_t bytes) -> absl::StatusOr<uint64_t> {
                 KILN_ASSIGN_OR_RETURN(const BufferView scratch,
                                       ProbeMemory(probe_scratch_, bytes));
                 return scratch.address();
               },
               [](ReadyPlan&) { return absl::OkStatus(); })
        .status();
  }

  // A model prepares all its kernels in a row, and then needs the memory.
  void EndProbing() const {
    const std::lock_guard lock(mutex_);
    probe_tensors_.reset();
    probe_scratch_.reset();
  }

  std::unique_ptr<Board> board_;
  const Cann& cann_;
  Options options_;
  mutable std::mutex mutex_;
  std::map<std::pair<const tile::Program*, const ir::PluginId*>,
           std::weak_ptr<const CompiledKernel>>
      compiled_;
  mutable std::shared_ptr<Buffer> probe_tensors_;
  mutable std::shared_ptr<Buffer> probe_scratch_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Device>> OpenDevice(std::shared_ptr<const Cann> cann, int index,
                                                   Options options) {
  KILN_ASSIGN_OR_RETURN(std::unique_ptr<Board> board, Board::Open(std::move(cann), index));
  return std::make_unique<BoardDevice>(std::move(board), options);
}

}  // namespace kiln::hal::ascend
