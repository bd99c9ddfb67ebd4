#include "ir/tile/chip.h"

#include <cmath>

#include "base/status.h"

namespace kiln::tile {

bool Chip::Has(CoreKind core, Memory memory) const {
  if (core == CoreKind::kVector) return memory == Memory::kUB;
  return memory != Memory::kUB || !split_cores;
}

bool Chip::Has(CoreKind core, Pipe pipe) const {
  if (pipe == Pipe::kScalar || pipe == Pipe::kMte2 || pipe == Pipe::kMte3) return true;
  if (pipe == Pipe::kVector) return Has(core, Memory::kUB);
  return core == CoreKind::kCube && (pipe != Pipe::kFixpipe || fixpipe);
}

absl::Status Chip::CheckCubeType(ir::DType factors) const {
  if ((factors != ir::DType::kF32 || cube_f32) && (factors != ir::DType::kBF16 || cube_bf16))
    return absl::OkStatus();
  return Unsupported("the cube of ", name, " cannot multiply ", NameOf(factors),
                     "; compile the model with --precision=fp16");
}

int64_t Chip::Capacity(Memory memory) const {
  const EnumArray<Memory, int64_t> bytes = {{ub_bytes, l1_bytes, l0a_bytes, l0b_bytes, l0c_bytes}};
  return bytes[memory];
}

int64_t Chip::Cycles(double microseconds) const {
  return static_cast<int64_t>(std::ceil(microseconds * clock_mhz));
}

double Chip::Microseconds(int64_t cycles) const { return static_cast<double>(cycles) / clock_mhz; }

double Chip::PeakMacsPerCycle(int64_t element_bytes) const {
  const double half = static_cast<double>(cube_cores * kFractalRows * kFractalRows * kFractalRows);
  if (element_bytes == 1) return 2 * half;
  return element_bytes == 2 ? half : half / static_cast<double>(cube_f32_slowdown);
}

}  // namespace kiln::tile
