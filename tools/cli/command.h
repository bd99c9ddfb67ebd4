// The commands of `kiln`. Each lives in NAME_command.cc and has a line in main.cc's table.
#ifndef KILN_TOOLS_CLI_COMMAND_H_
#define KILN_TOOLS_CLI_COMMAND_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kiln::tools {

class FileClaims;

enum class ExitStatus : uint8_t { kSuccess = 0, kFailure = 1, kWrongUsage = 2 };

// One command's use of a gflags flag.
struct Flag {
  absl::string_view name;
  absl::string_view value;  // What help shows after "=", such as "DIR". Empty for a bool.
  absl::string_view help;   // If empty, the text of the flag's definition.
  bool required = false;
};

struct Command {
  absl::string_view name;
  absl::string_view operand;  // "MODEL" is exactly one, "DIR..." is one or more, and "" is none.
  absl::string_view summary;
  absl::string_view example;
  std::vector<Flag> flags;  // Every command also takes --json.

  // Called with the flags set. An error goes to standard error and gives exit status 1, or 2 if it
  // came through AsWrongUsage. A command that has already said what failed returns kFailure.
  absl::StatusOr<ExitStatus> (*run)(std::span<const std::string> operands) = nullptr;

  // Called before `run`, to name the files that the command uses beyond its operands and the flags
  // that are simply a path: a model's external data, say, or the files in a folder. May be null.
  void (*claim_files)(std::span<const std::string> operands, FileClaims& claims) = nullptr;

  bool takes_raw_arguments = false;  // `run` then gets them all as operands, and it has no flags.
};

Command CcCommand();
Command CheckCommand();
Command CompileCommand();
Command DevicesCommand();
Command EmitCommand();
Command InspectCommand();
Command LlmCommand();
Command OperatorsCommand();
Command OptCommand();
Command PlanCommand();
Command ReplayCommand();
Command RunCommand();
Command SimCommand();
Command TargetsCommand();
Command UpgradeCommand();

}  // namespace kiln::tools

#endif  // KILN_TOOLS_CLI_COMMAND_H_
