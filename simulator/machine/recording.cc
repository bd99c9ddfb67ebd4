#include "simulator/machine/recording.h"

#include <optional>

namespace kiln::simulator {
namespace {

using tile::Parameter;

bool HasChannel(Step::Kind kind) {
  return kind == Step::Kind::kSignal || kind == Step::Kind::kAwait;
}
bool HasFlag(Step::Kind kind) { return kind == Step::Kind::kSet || kind == Step::Kind::kWait; }

class RecordedReplay final : public Replay {
 public:
  explicit RecordedReplay(const Recording& recording) : recording_(recording) {}
  std::unique_ptr<StepSource> Open(int64_t block) override { return recording_.Open(block); }

 private:
  const Recording& recording_;
};

}  // namespace

class Recording::Source final : public StepSource {
 public:
  explicit Source(const Block& block)
      : entry_(block.entries.begin()),
        end_(block.entries.end()),
        instruction_(block.instructions.begin()),
        transfer_(block.transfers.begin()),
        channel_(block.channels.begin()) {}

  const Step* Next() override {
    if (entry_ == end_) return nullptr;
    const Entry& entry = *entry_++;
    step_.kind = entry.kind;
    step_.pipe = entry.pipe;
    step_.site = entry.site;
    step_.flag = {entry.from, entry.to, HasFlag(entry.kind) ? static_cast<int>(entry.number) : 0};
    step_.cycles = entry.number;
    if (HasChannel(entry.kind)) step_.channel = *channel_++;
    if (entry.kind != Step::Kind::kInstruction) return &step_;
    step_.form = instruction_->form;
    step_.refusal = instruction_->refusal;
    step_.issues = instruction_->issues;
    step_.hold = instruction_->hold;
    step_.drains = instruction_->drains;
    step_.follows_barrier = instruction_->follows_barrier;
    step_.bypasses_l2 = instruction_->bypasses_l2;
    step_.bases = instruction_++->bases;
    if (const std::optional<int> operand = step_.form->signature.global_operand) {
      const Transfer& transfer = *transfer_++;
      step_.footprints[*operand] = transfer.bytes;
      step_.issue.parameters[Parameter::kAtomic] = transfer.atomic ? 1 : 0;
      step_.issue.parameters[Parameter::kAwait] = static_cast<uint8_t>(transfer.await);
      step_.issue.parameters[Parameter::kSignal] = static_cast<uint8_t>(transfer.signal);
    }
    return &step_;
  }

 private:
  std::deque<Entry>::const_iterator entry_, end_;
  std::deque<Instruction>::const_iterator instruction_;
  std::deque<Transfer>::const_iterator transfer_;
  std::deque<Channel>::const_iterator channel_;
  Step step_;
};

void Recording::Add(int64_t block, const Step& step) {
  Block& own = blocks_[block];
  own.entries.push_back({step.kind, step.pipe, step.flag.from, step.flag.to, step.site,
                         HasFlag(step.kind) ? step.flag.id : step.cycles});
  if (HasChannel(step.kind)) own.channels.push_back(step.channel);
  if (step.kind != Step::Kind::kInstruction) return;
  own.instructions.push_back({step.form, step.bases, step.refusal,
                              static_cast<uint32_t>(std::min<int64_t>(step.issues, UINT32_MAX)),
                              step.hold, step.drains, step.follows_barrier, step.bypasses_l2});
  if (const std::optional<int> operand = step.form->signature.global_operand) {
    const auto& parameters = step.issue.parameters;
    own.transfers.push_back({step.footprints[*operand], parameters[Parameter::kAtomic] != 0,
                             static_cast<int8_t>(parameters[Parameter::kAwait]),
                             static_cast<int8_t>(parameters[Parameter::kSignal])});
  }
}

std::unique_ptr<StepSource> Recording::Open(int64_t block) const {
  return std::make_unique<Source>(blocks_[block]);
}

std::unique_ptr<Replay> ReplayOf(const Job& job) {
  if (job.recording == nullptr) return job.frontend->NewReplay(job);
  return std::make_unique<RecordedReplay>(*job.recording);
}

}  // namespace kiln::simulator
