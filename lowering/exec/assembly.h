// An executable while it is being put together, and what its gears and sections share.
#ifndef KILN_LOWERING_EXEC_ASSEMBLY_H_
#define KILN_LOWERING_EXEC_ASSEMBLY_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "ir/exec/executable.h"
#include "lowering/memory/overlay.h"
#include "lowering/tile/kernel_compiler.h"

namespace kiln::lowering {

class Assembly {
 public:
  Assembly(const tile::Chip& chip, int streams, const KernelOptions& options, PassLog& log)
      : executable{.chip = chip, .kernels = options.source, .stands_in = options.stands_in},
        kernels(chip, options, log),
        streams(streams),
        log(log),
        copies_parts(options.stands_in || for_vendor()) {
    executable.host.determinism = options.determinism;
  }

  // These give an index into the executable's list. Equal ones are stored once.
  int32_t AddConstant(const ir::Tensor& constant);
  int32_t AddProgram(const std::shared_ptr<const tile::Program>& program);

  bool for_vendor() const { return executable.kernels == ir::KernelSource::kVendor; }

  exec::Executable executable;
  KernelCompiler kernels;
  int streams;  // The most that a section may use.
  PassLog& log;
  bool copies_parts;  // No slice is a view, and no concat is written in place.

  // Until the arenas are planned, a place in a section's arena is one in a buffer of its problem.
  std::vector<memory::Problem> problems;          // For each section.
  std::map<std::string, memory::Anchor> anchors;  // By the operand that they are for.

 private:
  // By a placeholder's identity, or else by the tensor's own bytes.
  absl::flat_hash_map<std::tuple<ir::DType, uint64_t, absl::string_view>, int32_t> constants_;
  absl::flat_hash_map<const tile::Program*, int32_t> programs_;
};

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_ASSEMBLY_H_
