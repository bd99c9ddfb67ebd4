#include "api/compare/compare.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "base/status.h"

namespace kiln::api {
namespace {

// How far outside the tolerance a value is; 0 or less if it is within.
double Excess(double actual, double expected, Tolerance tolerance) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return 0;
  if (!std::isfinite(actual) || !std::isfinite(expected)) {
    return std::numeric_limits<double>::infinity();
  }
  return std::abs(actual - expected) - (tolerance.atol + tolerance.rtol * std::abs(expected));
}

double Excess(int64_t actual, int64_t expected, Tolerance /*tolerance*/) {
  if (actual == expected) return 0;
  return 1 + std::abs(static_cast<double>(actual) - static_cast<double>(expected));
}

std::string Show(double value, ir::DType dtype) { return FloatText(value, dtype); }
std::string Show(int64_t value, ir::DType dtype) {
  return dtype == ir::DType::kU64 ? absl::StrCat(static_cast<uint64_t>(value))
                                  : absl::StrCat(value);
}

template <typename Element>
absl::Status CompareElements(const std::vector<Element>& actual,
                             const std::vector<Element>& expected, const ir::TensorType& type,
                             Tolerance tolerance) {
  const ir::Dims& shape = type.shape;
  int64_t mismatches = 0;
  int64_t worst = 0;
  double worst_excess = 0;
  for (int64_t i = 0; i < std::ssize(actual); ++i) {
    const double excess = Excess(actual[i], expected[i], tolerance);
    if (excess > 0) ++mismatches;
    if (excess > worst_excess) {
      worst = i;
      worst_excess = excess;
    }
  }
  if (mismatches == 0) return absl::OkStatus();
  ir::Dims position = ir::DenseStrides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    position[axis] = worst / position[axis] % shape[axis];
  }
  return Invalid(mismatches, " of ", actual.size(), " values differ; the worst is at ",
                 ir::ShapeToString(position), ": expected ", Show(expected[worst], type.dtype),
                 ", found ", Show(actual[worst], type.dtype));
}

}  // namespace

std::string FloatText(double value, ir::DType dtype) {
  return absl::StrFormat("%.*g", dtype == ir::DType::kF64 ? 17 : 9, value);
}

Tolerance DefaultTolerance(ir::DType dtype, ir::DType working_type) {
  const auto either = [&](ir::DType type) { return dtype == type || working_type == type; };
  if (either(ir::DType::kBF16)) return {.rtol = 2e-2, .atol = 1e-2};
  if (either(ir::DType::kF16)) return {.rtol = 5e-3, .atol = 1e-3};
  return {.rtol = 1e-3, .atol = 1e-5};
}

absl::Status Compare(const ir::Tensor& actual, const ir::Tensor& expected, Tolerance tolerance) {
  const ir::TensorType& type = expected.type();
  if (actual.type() != type) {
    return Invalid("expected ", ir::ToString(type), ", found ", ir::ToString(actual.type()));
  }
  if (!ir::IsFloat(type.dtype)) {
    return CompareElements(actual.ToInts(), expected.ToInts(), type, tolerance);
  }
  const std::vector<double> found = actual.ToDoubles();
  const std::vector<double> wanted = expected.ToDoubles();
  const absl::Status status = CompareElements(found, wanted, type, tolerance);
  if (status.ok()) return absl::OkStatus();
  // This tells rounding, which shows only in a few small values, from a wrong result.
  double error = 0;
  double size = 0;
  for (size_t i = 0; i < wanted.size(); ++i) {
    error += (found[i] - wanted[i]) * (found[i] - wanted[i]);
    size += wanted[i] * wanted[i];
  }
  const double relative = std::sqrt(error / size);
  return Invalid(status.message(), " (rtol ", tolerance.rtol, ", atol ", tolerance.atol, ")",
                 std::isfinite(relative)
                     ? absl::StrFormat("; as a whole it is off by %.2g%%", 100 * relative)
                     : "");
}

}  // namespace kiln::api
