// The one namespace that a program's arguments, tiles and variables share.
#ifndef KILN_IR_TILE_NAMES_H_
#define KILN_IR_TILE_NAMES_H_

#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "ir/tile/program.h"

namespace kiln::tile {

// Words that mean something in an operand or an expression.
inline constexpr std::array kReservedNames = {"block",    "blocks",   "tiling", "min", "max",
                                              "ceil_div", "round_up", "inf",    "nan"};

class Names {
 public:
  explicit Names(const Program& program = {}) {
    for (const char* name : kReservedNames) Claim(name);
    for (const Argument& argument : program.arguments) Claim(argument.name);
    for (const Tile& tile : program.tiles) Claim(tile.name);
    for (const std::string& variable : program.variables) Claim(variable);
  }

  // Gives `wanted`, or if that is taken `wanted_2`, `wanted_3` and so on.
  std::string Claim(absl::string_view wanted) {
    std::string name(wanted);
    while (!last_suffix_.try_emplace(name, 1).second) {
      name = absl::StrCat(wanted, "_", ++last_suffix_[wanted]);
    }
    return name;
  }

 private:
  absl::flat_hash_map<std::string, int> last_suffix_;
};

}  // namespace kiln::tile

#endif  // KILN_IR_TILE_NAMES_H_
