// The compiling half of plugins.
#ifndef KILN_API_COMPILER_EXTENSIONS_H_
#define KILN_API_COMPILER_EXTENSIONS_H_

#include "absl/status/statusor.h"
#include "api/plugin_registry.h"
#include "lowering/custom/extensions.h"

namespace kiln::api {

// With new instances of their operators and optimisers.
absl::StatusOr<lowering::Extensions> CompilerExtensions(const PluginRegistry& registry);

}  // namespace kiln::api

#endif  // KILN_API_COMPILER_EXTENSIONS_H_
