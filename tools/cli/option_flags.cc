#include "tools/cli/option_flags.h"

#include <cstdint>
#include <type_traits>
#include <variant>

#include "absl/strings/str_cat.h"
#include "api/option_text.h"
#include "base/status.h"
#include "base/wrong_usage.h"
#include "gflags/gflags.h"

namespace kiln::tools {
namespace {

// What one use of the command was asked for.
struct Request {
  CompileOptions options;
  api::Plugins plugins;
};

Request& TheRequest() {
  static auto* const request = new Request;
  return *request;
}

gflags::CommandLineFlagInfo InfoOf(absl::string_view name) {
  return gflags::GetCommandLineFlagInfoOrDie(std::string(name).c_str());
}

bool Allows(const char* name, const std::string& text) {
  const api::Option& option = *api::FindOption(name);
  // Only `kiln llm` takes this value. The other commands refuse it when they apply their options.
  if (option.name == absl::string_view("precision") && text == "fp32") return true;
  CompileOptions options;
  api::CompileSettings settings;
  return api::SetFromText(option, text, options).ok() &&
         (option.apply == nullptr || option.apply(options, settings).ok());
}

// A single value is checked as it is parsed. A list is kept as text, and ReadOptionFlags can then
// say which of its entries is wrong.
template <typename Value>
void Define(const api::Option& option, Value CompileOptions::*member) {
  constexpr bool kIsSingle = std::is_integral_v<Value> || std::is_same_v<Value, std::string>;
  using Stored = std::conditional_t<kIsSingle, Value, std::string>;
  auto* const stored = new Stored();
  if constexpr (kIsSingle) *stored = CompileOptions().*member;
  const gflags::FlagRegisterer registration(option.name, option.help, __FILE__, stored,
                                            new Stored(*stored));
  if constexpr (std::is_same_v<Value, std::string>) {
    gflags::RegisterFlagValidator(stored, Allows);
  } else if constexpr (kIsSingle) {
    gflags::RegisterFlagValidator(
        stored, +[](const char* name, Value value) { return Allows(name, absl::StrCat(value)); });
  }
}

// gflags keeps its flags in a list that is filled before main, as its own macros do.
[[maybe_unused]] const bool kDefined = [] {
  for (const api::Option& option : api::Options())
    std::visit([&](auto member) { Define(option, member); }, option.member);
  return true;
}();

}  // namespace

Flag OptionFlag(absl::string_view name) {
  const api::Option& option = *api::FindOption(name);
  return {option.name, option.value};
}

bool IsGiven(absl::string_view name) {
  const gflags::CommandLineFlagInfo info = InfoOf(name);
  return !info.is_default && !info.current_value.empty();
}

std::string TextOfFlag(absl::string_view name) { return InfoOf(name).current_value; }

absl::Status ReadOptionFlags() {
  CompileOptions& options = TheRequest().options = {};
  for (const api::Option& option : api::Options()) {
    if (!IsGiven(option.name)) continue;
    const absl::Status read = api::SetFromText(option, TextOfFlag(option.name), options);
    KILN_RETURN_IF_ERROR(AsWrongUsage(Annotate(read, absl::StrCat("--", option.name))));
  }
  return absl::OkStatus();
}

const CompileOptions& OptionsFromFlags() { return TheRequest().options; }

absl::Status LoadPluginsFromFlags() {
  KILN_ASSIGN_OR_RETURN(TheRequest().plugins, api::LoadPlugins(OptionsFromFlags().plugins));
  return absl::OkStatus();
}

const api::Plugins& PluginsFromFlags() { return TheRequest().plugins; }

}  // namespace kiln::tools
