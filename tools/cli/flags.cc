#include "tools/cli/flags.h"

#include <cstdint>
#include <string>

#include "api/devices.h"
#include "gflags/gflags.h"

DEFINE_string(json, "", "Write a report in JSON to this file.");
DEFINE_string(output, "", "The file to write.");

DEFINE_string(inputs, "",
              "A .npy or .pb file for each input, or a folder that holds input_0.npy or "
              "input_0.pb and so on. Without it, inputs are seeded random values.");
DEFINE_string(outputs, "", "Write output_0.npy and so on to this folder.");
DEFINE_bool(timing_only, false, "Count cycles without computing values.");
DEFINE_bool(sanitize, false,
            "Also look for races, reads of memory never written or since reused, misused flags "
            "and leaks. On a board, wait after each launch, so that a fault names its node.");
DEFINE_string(via, "",
              "With ascend_c, the simulator runs each tile program from its emitted source.");
DEFINE_validator(via, [](const char*, const std::string& way) {
  return way.empty() || way == "ascend_c";
});
DEFINE_bool(warm_l2, false,
            "Time a run that follows an equal one, and so finds in L2 what that left there.");
DEFINE_bool(auto_sync, true,
            "Assume the barriers and flags that the vendor's compiler adds to Ascend C by default. "
            "Turn it off with --auto_sync=false. Emitted source always runs without them.");
DEFINE_string(trace, "", "Write a trace of every core and pipe to this file, for Perfetto.");
DEFINE_string(html, "", "Write a report to this file, as one page that needs no network.");
DEFINE_int32(threads, 0, "Host threads, up to 1024. The default, 0, is one for each processor.");
DEFINE_validator(threads, [](const char*, int32_t count) {
  return count >= 0 && count <= kiln::api::kMostThreads;
});
DEFINE_int32(repeat, 1, "Run this many times, at least once, and report the median host time.");
DEFINE_validator(repeat, [](const char*, int32_t count) { return count >= 1; });
DEFINE_int64(max_cycles, 0,
             "Stop a simulated run, and fail, once it has taken this many cycles. The default, 0, "
             "sets no limit.");
DEFINE_validator(max_cycles, [](const char*, int64_t count) { return count >= 0; });
