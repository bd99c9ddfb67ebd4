#include "ir/exec/roofline.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <variant>
#include <vector>

#include "ir/storage.h"

namespace kiln::exec {
namespace {

LeastWork WorkOf(const Executable& executable, const Section& section, const Launch& launch) {
  std::vector<std::optional<ir::Tensor>> constants(launch.inputs.size());
  std::vector<ir::Operand> operands(launch.inputs.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (launch.inputs[i] == ValueId::kAbsent) continue;
    const Value& value = section[launch.inputs[i]];
    operands[i].type = &value.type;
    if (value.place.space == Space::kConstant &&
        std::ssize(executable.constants[value.place.index].bytes()) ==
            ir::StorageBytes(value.type)) {
      operands[i].value = &constants[i].emplace(executable.HostValue(value));
    }
  }
  std::vector<ir::TensorType> outputs;
  outputs.reserve(launch.outputs.size());
  for (const ValueId id : launch.outputs) outputs.push_back(section[id].type);
  return LeastWorkOf(*launch.op, {launch.attributes, operands}, outputs, launch.macs);
}

}  // namespace

void Roofline::Traffic::Add(const Extent& extent, int64_t touched) {
  int64_t& most = touched_[{extent.place.offset + extent.bytes, extent.place.offset}];
  most = std::max(most, touched);
}

// Accesses that overlap may touch the same bytes, so this is the best sum of some that do not.
int64_t Roofline::Traffic::Bytes() const {
  std::map<int64_t, int64_t> best_below = {{0, 0}};  // By offset.
  for (const auto& [range, touched] : touched_) {
    const auto [end, start] = range;
    const int64_t with = std::prev(best_below.upper_bound(start))->second + touched;
    const int64_t without = best_below.rbegin()->second;
    best_below[end] = std::max(with, without);
  }
  return best_below.rbegin()->second;
}

void Roofline::AddRead(const Extent& extent, int64_t touched) {
  const Place& place = extent.place;
  if (place.space == Space::kInput || place.space == Space::kConstant) {
    buffers_[{place.space, place.index}].Add(extent, touched);
  }
}

void Roofline::AddWrite(const Extent& extent, int64_t touched) {
  const Place& place = extent.place;
  if (place.space == Space::kOutput) buffers_[{place.space, place.index}].Add(extent, touched);
}

void Roofline::AddLaunch(const LeastWork& work, bool tiled, std::span<const Extent> inputs,
                         std::span<const Extent> outputs) {
  if (!tiled && executable_.kernels == ir::KernelSource::kKiln) return;
  cube_cycles_ += static_cast<double>(work.cube_macs) /
                  executable_.chip.PeakMacsPerCycle(ir::SizeOf(work.factors));
  // A stored host program can pair a launch with the tiling of another operation.
  for (size_t i = 0; i < std::min(inputs.size(), work.read_bytes.size()); ++i) {
    AddRead(inputs[i], work.read_bytes[i]);
  }
  for (size_t i = 0; i < std::min(outputs.size(), work.written_bytes.size()); ++i) {
    AddWrite(outputs[i], work.written_bytes[i]);
  }
}

void Roofline::AddSection(const Section& section, std::span<const Place> ports) {
  const auto extent_of = [&](ValueId id) -> Extent {
    if (id == ValueId::kAbsent) return {};
    const Value& value = section[id];
    Place place = value.place;
    if (place.space == Space::kInput || place.space == Space::kOutput) {
      place = ports[place.index + (place.space == Space::kOutput ? section.inputs.size() : 0)];
      place.offset += value.place.offset;
    }
    return {place, ir::StorageBytes(value.type)};
  };
  const auto extents_of = [&](const std::vector<ValueId>& ids) {
    std::vector<Extent> extents(ids.size());
    std::ranges::transform(ids, extents.begin(), extent_of);
    return extents;
  };
  for (const Step& step : section.steps) {
    if (const auto* launch = std::get_if<Launch>(&step.action)) {
      AddLaunch(WorkOf(executable_, section, *launch), launch->tile_call.has_value(),
                extents_of(launch->inputs), extents_of(launch->outputs));
    }
    // The simulator gives a copy all the bandwidth, even while another stream uses it too.
    if (const auto* copy = std::get_if<Copy>(&step.action); copy && section.streams == 1) {
      const Extent source = extent_of(copy->source);
      AddRead(source, source.bytes);
      AddWrite(extent_of(copy->target), source.bytes);
    }
  }
}

double Roofline::Microseconds(bool warm) const {
  const tile::Chip& chip = executable_.chip;
  double read = 0;
  double written = 0;
  for (const auto& [buffer, traffic] : buffers_) {
    (buffer.first == Space::kOutput ? written : read) += static_cast<double>(traffic.Bytes());
  }
  const auto l2 = static_cast<double>(chip.l2_bytes);
  const double bytes = std::max(read - (warm ? l2 : 0), 0.0) + std::max(written - l2, 0.0);
  return std::max(cube_cycles_ / chip.clock_mhz, bytes / (chip.dram_gbps * 1e3));
}

double StaticRoofline(const Executable& executable, size_t gear) {
  const HostProgram& host = executable.host;
  std::map<Register, Place> places;
  for (int32_t i = 0; i < std::ssize(host.main.arguments); ++i) {
    places[host.main.arguments[i]] = {Space::kInput, i};
  }
  const Block& block = BlockOfGear(host, gear);
  for (const Statement& statement : host.main.statements) {
    if (statement.verb == Verb::kDestination) {
      places[statement.results[0]] = {Space::kOutput, statement.index};
    } else if (statement.verb == Verb::kCase) {
      for (size_t i = 0; i < block.arguments.size() && i + 1 < statement.operands.size(); ++i) {
        places[block.arguments[i]] = places[statement.operands[i + 1]];
      }
    }
  }
  Roofline roofline(executable);
  for (const Statement& statement : block.statements) {
    std::vector<Place> operands;
    operands.reserve(statement.operands.size());
    for (const Register id : statement.operands) operands.push_back(places[id]);
    const Verb verb = statement.verb;
    if (verb == Verb::kCall) {
      roofline.AddSection(executable.sections[statement.index], operands);
    } else if (verb == Verb::kWeight) {
      places[statement.results[0]] = {Space::kConstant, statement.index};
    } else if (verb == Verb::kView || verb == Verb::kClaim) {
      places[statement.results[0]] = operands.front();
    } else if (verb == Verb::kUpload || verb == Verb::kAllocate) {
      places[statement.results[0]] = operands.back();
    }
  }
  return roofline.Microseconds();
}

}  // namespace kiln::exec
