// The `kiln` command.
#include <exception>
#include <iostream>
#include <new>
#include <string>
#include <vector>

#include "glog/logging.h"
#include "tools/cli/command.h"
#include "tools/cli/dispatch.h"

int main(int argc, char** argv) {
  using namespace kiln::tools;  // NOLINT(google-build-using-namespace)
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  try {
    const std::vector<Command> commands = {
        // In the order that help lists them.
        CompileCommand(), RunCommand(),    LlmCommand(),       CheckCommand(),   OptCommand(),
        InspectCommand(), SimCommand(),    CcCommand(),        EmitCommand(),    UpgradeCommand(),
        PlanCommand(),    ReplayCommand(), OperatorsCommand(), TargetsCommand(), DevicesCommand(),
    };
    return static_cast<int>(Dispatch(commands, std::vector<std::string>(argv + 1, argv + argc)));
  } catch (const std::bad_alloc&) {
    std::cerr << "kiln: this computer has run out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "kiln: Kiln or a plugin threw an exception: " << error.what() << "\n";
  }
  return static_cast<int>(ExitStatus::kFailure);
}
