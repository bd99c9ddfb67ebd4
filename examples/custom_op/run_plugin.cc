// The plugin without its compiling half, for programs that only run models.
#include "examples/custom_op/swiglu.h"

const kiln::api::Plugin* KilnPlugin() {
  static const kiln::api::Plugin kPlugin = example::RunTimeHalf();
  return &kPlugin;
}
