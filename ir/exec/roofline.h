// The least time that a run can take.
#ifndef KILN_IR_EXEC_ROOFLINE_H_
#define KILN_IR_EXEC_ROOFLINE_H_

#include <cstdint>
#include <set>

#include "ir/exec/executable.h"

namespace kiln::exec {

// The larger of the multiply-accumulates over the chip's peak, and the weights, inputs and outputs
// over its DRAM bandwidth. The executable must outlive it.
class Roofline {
 public:
  explicit Roofline(const Executable& executable) : executable_(executable) {}

  void AddMacs(int64_t macs, ir::DType factors);
  void AddWeight(int32_t constant);  // Each counts once.
  void AddSection(const Section& section);
  void AddPort(const ir::TensorType& type);

  double Microseconds() const;

 private:
  const Executable& executable_;
  std::set<int32_t> weights_;
  double cube_cycles_ = 0;
  double bytes_ = 0;
};

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_ROOFLINE_H_
