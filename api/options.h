// The one table of the compiler's options. The command's flags, and Python's keyword arguments and
// their types, are made from it.
#ifndef KILN_API_OPTIONS_H_
#define KILN_API_OPTIONS_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "api/input_shapes.h"
#include "kiln/compiler.h"
#include "lowering/pipeline.h"

namespace kiln::api {

// What the options ask of the compiler.
struct CompileSettings {
  lowering::CompileOptions lowering;
  InputShapes shapes;
  std::vector<std::string> extra_outputs;
};

using NamedShapes = std::vector<std::pair<std::string, Shape>>;

struct Option {
  template <typename... Types>
  using MemberOfType = std::variant<Types CompileOptions::*...>;
  // A member's type decides how its text is read, and which type it has in Python.
  using Member =
      MemberOfType<bool, int, int64_t, std::string, std::filesystem::path, std::vector<int64_t>,
                   std::vector<std::string>, std::vector<std::filesystem::path>, std::vector<Shape>,
                   NamedShapes, NamedSizes, std::map<std::string, std::string>>;

  const char* name;
  Member member;
  const char* value;  // What help shows after "=". Empty for a bool.
  const char* help;
  // Checks the member and passes it on. It reads no file, and is null for an option that names one.
  absl::Status (*apply)(const CompileOptions& options, CompileSettings& settings) = nullptr;
  bool suits_compiled_files = false;  // It may also be given when such a file is run.
};

// In the order in which help lists them.
std::span<const Option> Options();

// Null if there is none.
const Option* FindOption(absl::string_view name);

}  // namespace kiln::api

#endif  // KILN_API_OPTIONS_H_
