// Running the kiln command in a folder of its own, for tests.
#ifndef KILN_TESTS_SUPPORT_CLI_FIXTURE_H_
#define KILN_TESTS_SUPPORT_CLI_FIXTURE_H_

#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "base/file.h"
#include "base/status_matchers.h"
#include "tools/tensor_io/npy.h"

namespace kiln::tests {

class CliFixture : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::remove_all(folder_); }

  void Put(const std::string& name, absl::string_view content) const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    KILN_ASSERT_OK(WriteFile(folder_ / name, content));
  }
  std::string Get(const std::string& name) const { return ReadFile(folder_ / name).value(); }
  nlohmann::json Report() const { return nlohmann::json::parse(Get("report.json")); }
  std::vector<double> Values(const std::string& name) const {
    return tools::ParseNpy(Get(name)).value().ToDoubles();
  }

  // Runs in the test's folder, and returns the exit status.
  int Kiln(const std::string& arguments) {
    const std::string line =
        absl::StrFormat("cd '%s' && %s '%s' %s >stdout 2>stderr", folder_.string(), environment_,
                        std::filesystem::absolute("tools/kiln").string(), arguments);
    const int status = std::system(line.c_str());
    out_ = Get("stdout");
    err_ = Get("stderr");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  // Expects that exit status, and no new file. Returns the error.
  std::string Refusal(const std::string& arguments, int status = 1) {
    Put("stdout", "");
    Put("stderr", "");
    const auto count_files = [&] {
      return std::distance(std::filesystem::directory_iterator(folder_), {});
    };
    const auto files = count_files();
    EXPECT_EQ(Kiln(arguments), status) << arguments;
    EXPECT_EQ(out_, "") << arguments;
    EXPECT_EQ(count_files(), files) << arguments;
    return err_;
  }

  const std::filesystem::path folder_ = std::filesystem::path(testing::TempDir()) / "cli";
  std::string environment_;  // Such as "NAME=value".
  std::string out_;
  std::string err_;
};

}  // namespace kiln::tests

#endif  // KILN_TESTS_SUPPORT_CLI_FIXTURE_H_
