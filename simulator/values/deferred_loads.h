// Loads into the cube's memories whose bytes have not been copied yet. A product nearly always
// reads just what a load brought, and can then read it where it came from:
//
//   global ~~> L1 ~~> L0B --> mmad        becomes        global --> mmad
//
// The copy is made once anything else would read its target, or write to its source or to a part of
// its target. So every instruction sees the bytes that it would see without this, at any offsets.
#ifndef KILN_SIMULATOR_VALUES_DEFERRED_LOADS_H_
#define KILN_SIMULATOR_VALUES_DEFERRED_LOADS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "simulator/values/operands.h"

namespace kiln::simulator {

// The bounds of what an operand touches.
using HostBytes = std::span<const std::byte>;

// A copy between two matrices in different memories, as LoadMatrix takes them.
struct MatrixCopy {
  int64_t rows = 0;
  int64_t columns = 0;
  Array target;
  Array source;
  HostBytes written;
  HostBytes read;

  // Whether it fills whole blocks, and writes no byte twice.
  bool CanWait() const;
};

class DeferredLoads {
 public:
  // The copy can wait. Whatever writes to its source must first call BeforeWrite.
  void Add(MatrixCopy copy);
  // Where a product finds a factor of this size.
  Array Factor(const Array& factor, int64_t rows, int64_t columns, HostBytes bytes);

  // Call these before any other access.
  void BeforeRead(HostBytes bytes);
  void BeforeWrite(HostBytes bytes);
  void CopyAll();

  // For when the memories' contents no longer matter.
  void Forget() { copies_.clear(); }

 private:
  // Leads a matrix to where its elements are now, or else makes the copies that it needs.
  void Follow(Array& matrix, int64_t rows, int64_t columns, HostBytes& bytes);
  void CopyIf(auto&& is_needed);

  std::vector<MatrixCopy> copies_;  // No target overlaps another target, or a source.
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_VALUES_DEFERRED_LOADS_H_
