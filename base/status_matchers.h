// GoogleTest support for absl::Status and absl::StatusOr.
#ifndef KILN_BASE_STATUS_MATCHERS_H_
#define KILN_BASE_STATUS_MATCHERS_H_

#include <string>

#include "base/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace kiln {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// EXPECT_THAT(Parse("%"), FailsWith("expected a name"));
MATCHER_P(FailsWith, text, std::string("fails with a message that holds: ") + text) {
  const absl::Status status = StatusOf(arg);
  *result_listener << "where the status is " << status;
  return !status.ok() && std::string(status.message()).find(text) != std::string::npos;
}

}  // namespace kiln

#define KILN_ASSERT_OK(expression) ASSERT_EQ(::kiln::StatusOf(expression), absl::OkStatus())
#define KILN_EXPECT_OK(expression) EXPECT_EQ(::kiln::StatusOf(expression), absl::OkStatus())

#define KILN_ASSERT_OK_AND_ASSIGN(target, expression) \
  KILN_ASSERT_OK_AND_ASSIGN_VIA(KILN_JOIN(kiln_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define KILN_ASSERT_OK_AND_ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                                     \
  ASSERT_TRUE(result.ok()) << result.status();                    \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // KILN_BASE_STATUS_MATCHERS_H_
