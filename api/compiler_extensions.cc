#include "api/compiler_extensions.h"

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace kiln::api {

absl::StatusOr<lowering::Extensions> CompilerExtensions(const PluginRegistry& registry) {
  lowering::Extensions extensions;
  for (const Operator& entry : registry.operators()) extensions.Declare(entry.schema, entry.tiling);
  for (const Plugin* plugin : registry.plugins()) {
    if (plugin->extend_compiler == nullptr) continue;
    KILN_RETURN_IF_ERROR(Annotate(
        lowering::Guarded([&] { return plugin->extend_compiler(registry.ops(), extensions); }),
        absl::StrCat("plugin \"", plugin->name, "\"")));
  }
  return extensions;
}

}  // namespace kiln::api
