// Prints the module kiln/_options.py, which gives the table of options their types in Python.
#include <iostream>
#include <string>
#include <type_traits>
#include <variant>

#include "absl/strings/match.h"
#include "api/options.h"

namespace {

using kiln::CompileOptions;

// Any option that is not a number or a bool may also be the text of its flag.
template <typename Value>
const char* PythonType(const kiln::api::Option& option, Value CompileOptions::* /*member*/) {
  using Path = std::filesystem::path;
  if constexpr (std::is_same_v<Value, bool>) {
    return "bool";
  } else if constexpr (std::is_integral_v<Value>) {
    return "int";
  } else if constexpr (std::is_same_v<Value, std::string> || std::is_same_v<Value, Path>) {
    return absl::StartsWith(option.value, "KEY=") ? "str | Mapping[str, float]"
                                                  : "str | PathLike[str]";
  } else if constexpr (std::is_same_v<Value, kiln::Shape>) {
    return "str | Sequence[int]";
  } else if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
    return "str | Sequence[str]";
  } else if constexpr (std::is_same_v<Value, std::vector<Path>>) {
    return "str | Sequence[str | PathLike[str]]";
  } else if constexpr (std::is_same_v<Value, std::vector<kiln::Shape>>) {
    return "str | Sequence[Sequence[int]]";
  } else if constexpr (std::is_same_v<Value, kiln::api::NamedShapes>) {
    return "str | Mapping[str, Sequence[int]]";
  } else if constexpr (std::is_same_v<Value, kiln::api::NamedSizes>) {
    return "str | Mapping[str, int]";
  } else {
    static_assert(std::is_same_v<Value, std::map<std::string, std::string>>);
    return "str | Mapping[str, str]";
  }
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): the table's variants always hold a value.
  std::cout << R"py(from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TypedDict


class CompileOptions(TypedDict, total=False):
    """As the flags of `kiln compile`."""

)py";
  for (const kiln::api::Option& option : kiln::api::Options()) {
    const char* type =
        std::visit([&](auto member) { return PythonType(option, member); }, option.member);
    std::cout << "    " << option.name << ": " << type << "  # " << option.help << "\n";
  }
  return 0;
}
