// How tests steer the stand-in for CANN, and what they can ask it.
#ifndef KILN_TESTS_CANN_CONTROL_H_
#define KILN_TESTS_CANN_CONTROL_H_

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace kiln::stand_in {

struct Settings {
  std::string chip = "Ascend910B4";  // Also from KILN_STAND_IN_CHIP.
  int devices = 2;
  int64_t memory_bytes = int64_t{8} << 30;
  bool on_chip_cpu = false;            // RC mode.
  std::set<std::string> refused = {};  // Operators whose first phase gives 561103.
  std::string faulting = {};           // An operator that faults on the device.
};

// As in a new process. It keeps the violations.
void Reset(const Settings& settings = {});

// Makes the call with this number fail once, with no effect. The first after Reset is number 1.
inline constexpr int kInjectedCode = 507899;
inline constexpr const char* kInjectedText = "the stand-in was told to fail";
void FailCall(int64_t number);
// The function that failed so; empty if none has yet.
std::string FailedFunction();

// How often a function has been called since Reset.
int64_t CallsOf(const std::string& function);

// The broken rules since this was last called. If any are left when the process ends, or any object
// is, it ends with status 70.
std::vector<std::string> TakeViolations();

// Such as "2 streams, 1 events"; empty if there are none.
std::string LiveObjects();

bool IsInitialised();

}  // namespace kiln::stand_in

#endif  // KILN_TESTS_CANN_CONTROL_H_
