// What one block has written to one on-chip memory, and through which tiles.
#ifndef KILN_SIMULATOR_SANITIZER_SCRATCHPAD_SHADOW_H_
#define KILN_SIMULATOR_SANITIZER_SCRATCHPAD_SHADOW_H_

#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "ir/tile/program.h"
#include "simulator/byte_set.h"

namespace kiln::simulator {

// `shared` says whether a tile has bytes in common with another. Only those tiles have owners kept.
class ScratchpadShadow {
 public:
  struct Writer {
    tile::TileId tile{};
    const tile::Statement* statement = nullptr;
  };

  // Bytes that do not hold what was written to the tile that reads them.
  struct Stale {
    tile::ByteRange range;
    std::optional<Writer> other;  // That wrote them through another tile, if any did.
    bool was_written = false;     // The reading tile had been written before.
  };

  explicit ScratchpadShadow(int64_t capacity);

  void Clear();
  void Write(const tile::Footprint& bytes, const Writer& writer, bool shared);
  std::optional<Stale> Read(const tile::Footprint& bytes, tile::TileId tile, bool shared) const;

 private:
  int64_t capacity_;
  ByteSet written_;
  LazyArray<Writer> owners_;  // For each aligned unit that is written. No two tiles split one.
  absl::flat_hash_set<tile::TileId> written_tiles_;
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_SANITIZER_SCRATCHPAD_SHADOW_H_
