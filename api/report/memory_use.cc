#include "api/report/memory_use.h"

#include <span>

#include "base/arithmetic.h"
#include "ir/storage.h"

namespace kiln::api {
namespace {

int64_t SaturatedAdd(int64_t a, int64_t b) { return CheckedAdd(a, b).value_or(INT64_MAX); }

// A run that fails leaves the shapes of some outputs open.
int64_t KnownBytes(std::span<const exec::Port> ports) {
  int64_t bytes = 0;
  for (const exec::Port& port : ports) {
    if (port.type.is_static()) bytes = SaturatedAdd(bytes, ir::StorageBytes(port.type));
  }
  return bytes;
}

}  // namespace

int64_t MemoryUse::total() const {
  return SaturatedAdd(SaturatedAdd(footprint.weights, footprint.arenas),
                      SaturatedAdd(SaturatedAdd(footprint.ports, footprint.state), dynamic));
}

MemoryUse MemoryUseOf(const exec::Executable& executable) {
  return {exec::FootprintOf(executable)};
}

MemoryUse MemoryUseOf(const exec::Executable& executable, const runtime::RunRecord& run) {
  MemoryUse use{exec::FootprintOf(executable), run.cached_bytes};
  use.footprint.state += run.spare_state_bytes;
  use.footprint.ports = SaturatedAdd(KnownBytes(run.inputs), KnownBytes(run.outputs));
  return use;
}

}  // namespace kiln::api
