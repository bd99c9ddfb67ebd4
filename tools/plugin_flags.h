// The plugins of one use of the command.
#ifndef KILN_TOOLS_PLUGIN_FLAGS_H_
#define KILN_TOOLS_PLUGIN_FLAGS_H_

#include "absl/status/status.h"
#include "api/plugin_registry.h"

namespace kiln::tools {

// Loads what --plugins names. Dispatch does so before it runs a command.
absl::Status LoadPlugins();

const api::PluginRegistry& Plugins();

}  // namespace kiln::tools

#endif  // KILN_TOOLS_PLUGIN_FLAGS_H_
