// The flags that several commands take, apart from those of option_flags.h. One that a single
// command takes is defined in its file.
#ifndef KILN_TOOLS_CLI_FLAGS_H_
#define KILN_TOOLS_CLI_FLAGS_H_

#include "gflags/gflags_declare.h"

DECLARE_string(json);
DECLARE_string(output);

DECLARE_string(inputs);
DECLARE_string(outputs);
DECLARE_bool(timing_only);
DECLARE_bool(sanitize);
DECLARE_string(trace);
DECLARE_string(via);
DECLARE_bool(auto_sync);
DECLARE_bool(warm_l2);
DECLARE_string(html);
DECLARE_int32(threads);
DECLARE_int32(repeat);
DECLARE_int64(max_cycles);

#endif  // KILN_TOOLS_CLI_FLAGS_H_
