// The layout of tiling data. A record is a struct template that lists its own fields:
//
//   template <typename T> struct Rows {
//     T count;
//     std::array<T, 2> strides;
//     void Fields(auto&& visit) { visit("count", count); visit("stride", strides); }
//   };
//
// A tiling function fills in Rows<int64_t>, and the kernel reads Rows<tile::Expr>, so the two
// cannot disagree. A field is a T, an array of T or another record.
#ifndef KILN_IR_TILING_RECORD_H_
#define KILN_IR_TILING_RECORD_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"

namespace kiln::tiling {

// Calls visit(name, word) for each word, in order, with names such as "count" and "stride1".
void ForEachWord(auto& field, const std::string& name, auto&& visit) {
  if constexpr (requires { field.data(); }) {
    for (size_t i = 0; i < field.size(); ++i) visit(absl::StrCat(name, i), field[i]);
  } else if constexpr (requires { field.Fields([](const char*, auto&) {}); }) {
    field.Fields([&](const char* part, auto& inner) {
      ForEachWord(inner, name.empty() ? part : absl::StrCat(name, "_", part), visit);
    });
  } else {
    visit(name, field);
  }
}

void Append(auto record, std::vector<int64_t>& data) {
  ForEachWord(record, "", [&](const std::string&, int64_t word) { data.push_back(word); });
}

std::vector<int64_t> Pack(const auto& record) {
  std::vector<int64_t> data;
  Append(record, data);
  return data;
}

}  // namespace kiln::tiling

#endif  // KILN_IR_TILING_RECORD_H_
