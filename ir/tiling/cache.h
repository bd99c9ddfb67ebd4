// Tilings that have been chosen, by shape. The search for one can take longer than its launch.
#ifndef KILN_IR_TILING_CACHE_H_
#define KILN_IR_TILING_CACHE_H_

#include <cstdint>
#include <map>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/tiling/functions.h"

namespace kiln::tiling {

// For one chip. Not thread-safe.
class Cache {
 public:
  // Only built-in functions are cached, and not those that read a tensor's values.
  absl::StatusOr<Tiling> Tile(const Function& function, const Context& context);

  size_t size() const { return tilings_.size(); }

 private:
  struct Entry {
    ir::Attributes attributes;
    Tiling tiling;
  };
  std::multimap<std::vector<int64_t>, Entry> tilings_;
};

}  // namespace kiln::tiling

#endif  // KILN_IR_TILING_CACHE_H_
