// The least time that a run can take.
#ifndef KILN_IR_EXEC_ROOFLINE_H_
#define KILN_IR_EXEC_ROOFLINE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>

#include "ir/exec/executable.h"
#include "ir/exec/least_work.h"

namespace kiln::exec {

// The larger of the multiply-accumulates over the cube's peak, and the least DRAM traffic over its
// bandwidth. L2 starts cold, so that traffic has each byte that launches must read of the model's
// inputs and constants, once. It also has what they write of the outputs, less what L2 can still
// hold at the end. Tensors in between may never leave L2, and the simulator's control CPU and the
// host's transfers take none of the bandwidth.
//
// Places here are the model's: inputs and outputs are numbered as in the host program, and any
// other tensor that is not a constant is nowhere. The executable must outlive the roofline.
class Roofline {
 public:
  // Where a tensor lies, and the size of its storage.
  struct Extent {
    Place place;
    int64_t bytes = 0;
  };

  explicit Roofline(const Executable& executable) : executable_(executable) {}

  // `tiled` is whether the launch has a tile program.
  void AddLaunch(const LeastWork& work, bool tiled, std::span<const Extent> inputs,
                 std::span<const Extent> outputs);
  // `ports` has the places of the section's inputs, and then those of its outputs.
  void AddSection(const Section& section, std::span<const Place> ports);

  // A run that is `warm` may find as much in L2 as that holds.
  double Microseconds(bool warm = false) const;

 private:
  // Counts the different bytes of one buffer that some accesses surely touch together.
  class Traffic {
   public:
    // One access touches `touched` of the bytes in this extent, and it is unknown which.
    void Add(const Extent& extent, int64_t touched);
    int64_t Bytes() const;

   private:
    std::map<std::pair<int64_t, int64_t>, int64_t> touched_;  // By the end and the start.
  };

  void AddRead(const Extent& extent, int64_t touched);
  void AddWrite(const Extent& extent, int64_t touched);

  const Executable& executable_;
  std::map<std::pair<Space, int32_t>, Traffic> buffers_;
  double cube_cycles_ = 0;
};

// The roofline in microseconds of a gear whose work on the device is all in sections, with no
// control flow.
double StaticRoofline(const Executable& executable, size_t gear);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_ROOFLINE_H_
