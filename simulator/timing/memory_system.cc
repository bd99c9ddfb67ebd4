#include "simulator/timing/memory_system.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "ir/tile/latency.h"

namespace kiln::simulator {
namespace {

// Far more than can be in flight at once.
constexpr int kLogOfFetches = 11;
constexpr uint32_t kFetches = 1U << kLogOfFetches;

// So many of L2's lines hold displaced data, which DRAM writes when it is idle.
int64_t WaitingLines(const tile::Chip& chip) { return chip.l2_bytes / chip.l2_line_bytes / 32; }

}  // namespace

MemorySystem::MemorySystem(const tile::Chip& chip, double dirty_share)
    : chip_(chip),
      line_shift_(std::countr_zero(static_cast<uint64_t>(chip.l2_line_bytes))),
      l2_(chip.l2_bytes / chip.l2_line_bytes - WaitingLines(chip), dirty_share),
      dram_{SustainedDramBytesPerCycle(chip)},
      same_address_{dram_.rate * chip.same_address_share},
      l2_read_{chip.l2_read_rate},
      l2_write_{chip.l2_write_rate},
      fetch_ends_(kFetches) {}

void MemorySystem::Preload(const Extent& extent) {
  if (extent.range.size() > 0)
    Touch(*extent.allocation, {extent.range, extent.range.size()}, Access::kRead, false);
}

void MemorySystem::Rewind() {
  for (Port* port : {&dram_, &same_address_, &l2_read_, &l2_write_}) port->free = 0;
  recent_reads_ = unwritten_ = 0;
  std::ranges::fill(fetch_ends_, 0);
  starts_.clear();
  stretches_.clear();
}

int64_t MemorySystem::Port::Serve(int64_t start, double bytes) {
  if (bytes == 0) return start;
  free = std::max(free, static_cast<double>(start)) + bytes / rate;
  return static_cast<int64_t>(std::ceil(free));
}

MemorySystem::Traffic MemorySystem::Touch(const Allocation& allocation,
                                          const tile::Footprint& bytes, Access access,
                                          bool bypasses_l2) {
  uint32_t* const places = l2_.PlacesOf(allocation, (allocation.bytes >> line_shift_) + 1);
  const bool reads = access != Access::kWrite;
  const bool writes = access != Access::kRead;
  const uint32_t fetch = reads ? fetches_ + 1 : 0;
  Traffic traffic;
  const auto touch = [&](const tile::ByteRange& run) {
    for (int64_t line = run.begin >> line_shift_; line <= (run.end - 1) >> line_shift_; ++line) {
      if (places[line] == 0) {
        traffic.fetched += reads ? 1 : 0;
        traffic.written += (bypasses_l2 ? writes : l2_.Fill(places[line], fetch)) ? 1 : 0;
        if (bypasses_l2) continue;
      }
      L2Cache::Line& held = l2_[places[line]];
      held.used = true;
      held.dirty |= writes;
      if (held.fetch != 0 && fetches_ - held.fetch < kFetches)
        traffic.ready = std::max(traffic.ready, fetch_ends_[held.fetch % kFetches]);
    }
  };
  // Runs that are less than a line apart touch every line between them.
  tile::Footprint lines = bytes;
  if (tile::Footprint::Axis& first = lines.axes[0];
      first.stride - lines.run < chip_.l2_line_bytes) {
    lines.run += (std::exchange(first.count, 1) - 1) * first.stride;
  }
  lines.ForEachRun(touch);
  return traffic;
}

// A run that reaches into one more line than its length needs takes one more request, which lasts
// as long as its others.
int64_t MemorySystem::StraddlingBytes(const tile::Footprint& bytes) const {
  const int64_t line = chip_.l2_line_bytes;
  const int64_t slack = -bytes.run & (line - 1);
  int64_t strides = 0;
  for (const tile::Footprint::Axis& axis : bytes.axes) strides |= axis.count > 1 ? axis.stride : 0;
  int64_t runs = (bytes.bounds.begin & (line - 1)) > slack ? bytes.runs() : 0;
  if ((strides & (line - 1)) != 0) {
    runs = 0;
    bytes.ForEachRun(
        [&](const tile::ByteRange& run) { runs += (run.begin & (line - 1)) > slack ? 1 : 0; });
  }
  return runs * std::min(bytes.run, line);
}

int64_t MemorySystem::UseDram(int64_t start, double read, double written) {
  const auto room = static_cast<double>(WaitingLines(chip_) << line_shift_);
  const double idle = std::max(static_cast<double>(start) - dram_.free, 0.0);
  unwritten_ = std::max(unwritten_ - idle * dram_.rate, 0.0) + written;
  dram_.free += idle;
  const double forced = std::max(unwritten_ - room, 0.0);
  unwritten_ -= forced;
  recent_reads_ = std::min(recent_reads_ + read, std::max(room, read));
  const double turned = std::min(forced, recent_reads_);
  recent_reads_ -= turned;
  return dram_.Serve(start, read + forced + turned * chip_.dram_turnaround);
}

int64_t MemorySystem::ShareAddresses(const Request& request, const double& backlog, int64_t end,
                                     double bytes) {
  const tile::ByteRange& bounds = request.bytes.bounds;
  const auto swap_in = [&](std::vector<Bypass>& table, int64_t offset) -> std::optional<Bypass> {
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    table.resize(kFetches);
    const Bypass last =
        std::exchange(table[static_cast<uint64_t>(offset) * kGoldenRatio >> (64 - kLogOfFetches)],
                      {request.allocation.id, offset, &backlog, end});
    if (last.allocation != request.allocation.id || last.offset != offset || last.pipe == &backlog)
      return std::nullopt;
    return last;
  };
  const bool is_shared = swap_in(starts_, bounds.begin).has_value();
  const std::optional<Bypass> near =
      swap_in(stretches_, bounds.begin >> std::bit_width(static_cast<uint64_t>(bounds.size() - 1)));
  return is_shared && near && request.start < near->end + chip_.dram_latency
             ? std::max(end, same_address_.Serve(request.start, bytes))
             : end;
}

MemorySystem::Outcome MemorySystem::Transfer(const Request& request, double& backlog) {
  const int64_t start = request.start;
  const Traffic traffic =
      Touch(request.allocation, request.bytes, request.access, request.bypasses_l2);
  const auto line = static_cast<double>(chip_.l2_line_bytes);
  const auto moved = static_cast<double>(request.bytes.bytes());
  const auto straddling = static_cast<double>(StraddlingBytes(request.bytes));
  const double missed = static_cast<double>(traffic.fetched) * line;

  // What passes L2 by fetches only its own part of each line.
  const auto own = [&](double bytes) {
    return request.bypasses_l2 ? std::min(bytes, moved) : bytes;
  };
  const double read = own(missed);
  const double written = own(static_cast<double>(traffic.written) * line);
  const int64_t dram = UseDram(start, read + straddling * std::min(read / moved, 1.0), written);

  // A miss stays in flight for longer than a hit. The pipe stalls once it has no room for more.
  const double alone = static_cast<double>(request.cycles) + straddling / request.rate;
  backlog = std::max(backlog, static_cast<double>(start)) + alone +
            missed / request.rate * (1 / chip_.miss_rate_share - 1);
  Outcome outcome{.dram_bytes = static_cast<int64_t>(read + written)};
  Port& l2 = request.access == Access::kRead ? l2_read_ : l2_write_;
  outcome.end = std::max({start + static_cast<int64_t>(std::ceil(alone)),
                          static_cast<int64_t>(backlog) - chip_.dram_latency, dram,
                          l2.Serve(start, moved + straddling), traffic.ready});
  if (traffic.fetched > 0 && request.bypasses_l2) {
    outcome.end = ShareAddresses(request, backlog, outcome.end, read);
  } else if (traffic.fetched > 0) {
    fetch_ends_[++fetches_ % kFetches] = outcome.end;
  }
  const int64_t fetched = traffic.fetched > 0 ? outcome.end : traffic.ready;
  outcome.arrival =
      std::max(outcome.end, fetched > 0 ? fetched + chip_.dram_latency : 0) + chip_.l2_latency;
  return outcome;
}

}  // namespace kiln::simulator
