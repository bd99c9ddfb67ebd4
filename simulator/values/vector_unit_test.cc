#include "simulator/values/vector_unit.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <utility>
#include <vector>

#include "base/status_matchers.h"
#include "hwy/targets.h"
#include "ir/tensor.h"

namespace kiln::simulator {
namespace {

using ir::DType;
using ir::ScalarOp;
using testing::NanSensitiveDoubleEq;
using testing::Pointwise;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

Array ArrayOf(ir::Tensor& tensor, const tile::PerAxis& strides) {
  return {tensor.mutable_bytes().data(), tensor.type().dtype, strides};
}

// The operands are repeated until they fill several vectors and a ragged tail.
std::vector<double> Apply(ScalarOp op, DType from, DType to,
                          const std::vector<std::vector<double>>& operands) {
  const auto count = std::ssize(operands[0]);
  const int64_t length = count * 19;
  std::vector<ir::Tensor> tensors = {ir::Tensor::Allocate({to, {length}}).value()};
  for (const std::vector<double>& operand : operands) {
    std::vector<double> repeated(length);
    for (int64_t i = 0; i < length; ++i) repeated[i] = operand[i % count];
    tensors.push_back(ir::Tensor::FromDoubles(from, {length}, repeated));
  }
  Arrays arrays;
  for (ir::Tensor& tensor : tensors) arrays.push_back(ArrayOf(tensor, {1}));
  Compute(op, {length, 1, 1, 1}, arrays);
  const std::vector<double> all = tensors[0].ToDoubles();
  std::vector<double> first(all.begin(), all.begin() + count);
  EXPECT_THAT(std::vector(all.end() - count, all.end()), Pointwise(NanSensitiveDoubleEq(), first));
  return first;
}

// The parameter is the instruction sets that may not be used.
class VectorUnit : public testing::TestWithParam<int64_t> {
  void SetUp() override { hwy::DisableTargets(GetParam()); }
};
INSTANTIATE_TEST_SUITE_P(, VectorUnit,
                         testing::Values(0, HWY_AVX3 | HWY_AVX3_DL,
                                         HWY_AVX3 | HWY_AVX3_DL | HWY_AVX2 | HWY_NEON));

auto Are(const std::vector<double>& values) { return Pointwise(NanSensitiveDoubleEq(), values); }

TEST_P(VectorUnit, ErfIsWithinThreeUnitsInTheLastPlace) {
  std::vector<double> x = {0x1p-100, -0x1p-20};
  for (int i = -5000; i <= 5000; ++i) x.push_back(i / 1024.0);
  const std::vector<double> y = Apply(ScalarOp::kErf, DType::kF32, DType::kF32, {x});
  for (size_t i = 0; i < x.size(); ++i)
    ASSERT_NEAR(y[i], std::erf(x[i]), 0x3p-24 * std::abs(std::erf(x[i]))) << x[i];
}

TEST_P(VectorUnit, KeepsInfinitiesAndNaNs) {
  const auto unary = [](ScalarOp op) {
    return Apply(op, DType::kF32, DType::kF32,
                 {{-kInfinity, -3e38, -200, 0, 200, 3e38, kInfinity, kNaN}});
  };
  EXPECT_THAT(unary(ScalarOp::kExp), Are({0, 0, 0, 1, kInfinity, kInfinity, kInfinity, kNaN}));
  EXPECT_THAT(unary(ScalarOp::kSigmoid), Are({0, 0, 0, 0.5, 1, 1, 1, kNaN}));
  EXPECT_THAT(unary(ScalarOp::kTanh), Are({-1, -1, -1, 0, 1, 1, 1, kNaN}));
  EXPECT_THAT(unary(ScalarOp::kErf), Are({-1, -1, -1, 0, 1, 1, 1, kNaN}));
  for (const ScalarOp op : {ScalarOp::kMax, ScalarOp::kMin}) {
    EXPECT_THAT(Apply(op, DType::kF16, DType::kF16, {{kNaN, 1, 2}, {1, kNaN, 2}}),
                Are({kNaN, kNaN, 2}));
  }
}

TEST_P(VectorUnit, CastsRoundToEvenAndSaturate) {
  EXPECT_THAT(
      Apply(ScalarOp::kCast, DType::kF32, DType::kF16, {{2049, 2051, 65520, 0x1p-24, kNaN}}),
      Are({2048, 2052, kInfinity, 0x1p-24, kNaN}));
  EXPECT_THAT(
      Apply(ScalarOp::kCast, DType::kF32, DType::kBF16, {{257, 259, -259, -kInfinity, kNaN}}),
      Are({256, 260, -260, -kInfinity, kNaN}));
  EXPECT_THAT(Apply(ScalarOp::kCast, DType::kF32, DType::kI8, {{-1.9, 300, kNaN}}),
              Are({-1, 127, 0}));
}

TEST_P(VectorUnit, IntegersWrapAndSurviveDivisionByZero) {
  EXPECT_THAT(Apply(ScalarOp::kAdd, DType::kI8, DType::kI8, {{127}, {1}}), Are({-128}));
  EXPECT_THAT(Apply(ScalarOp::kDiv, DType::kI32, DType::kI32, {{-7, 7, 7}, {2, 0, -1}}),
              Are({-3, 0, -7}));
  EXPECT_THAT(Apply(ScalarOp::kPow, DType::kI32, DType::kI32, {{3, 2, -1}, {4, -1, -3}}),
              Are({81, 0, -1}));
}

// Rows longer and shorter than the pieces that the unit works in, with every kind of broadcast.
TEST_P(VectorUnit, FollowsAnyStrides) {
  std::mt19937 random(0);
  const auto below = [&](int64_t n) { return static_cast<int64_t>(random() % n); };
  for (int trial = 0; trial < 300; ++trial) {
    const DType dtype = std::array{DType::kF32, DType::kF16, DType::kI32}[below(3)];
    const int64_t columns = 1 + below(below(2) == 0 ? 40 : 2500);
    const int64_t rows = 1 + below(std::max<int64_t>(3000 / columns, 3));
    const int64_t pitch = columns + below(2) * 5;
    const std::array<tile::PerAxis, 5> layouts = {{{pitch, 1}, {0, 1}, {1, 0}, {0, 0}, {1, rows}}};
    const tile::PerAxis left = layouts[below(5)];
    const tile::PerAxis right = layouts[below(5)];
    std::vector<double> values(rows * pitch);
    for (double& value : values) value = static_cast<double>(1 + below(500));
    ir::Tensor source = ir::Tensor::FromDoubles(dtype, {rows * pitch}, values);
    ir::Tensor target = ir::Tensor::Allocate(source.type()).value();
    Compute(ScalarOp::kAdd, {rows, columns, 1, 1},
            {ArrayOf(target, layouts[0]), ArrayOf(source, left), ArrayOf(source, right)});

    std::vector<double> expected(values.size());
    for (int64_t r = 0; r < rows; ++r) {
      for (int64_t c = 0; c < columns; ++c) {
        expected[r * pitch + c] =
            values[r * left[0] + c * left[1]] + values[r * right[0] + c * right[1]];
      }
    }
    ASSERT_TRUE(target.ToDoubles() == expected) << "trial " << trial;
  }
}

// The operands are random bits at random places of one memory, so some overlap.
TEST_P(VectorUnit, OnePassGivesTheBitsAndOverflowsThatPatchesGive) {
  constexpr std::array kTypes = {DType::kF32, DType::kF16, DType::kBF16,
                                 DType::kI32, DType::kI8,  DType::kU8};
  constexpr std::array<std::pair<ScalarOp, int>, 8> kOps = {{{ScalarOp::kCast, 1},
                                                             {ScalarOp::kCast, 1},
                                                             {ScalarOp::kExp, 1},
                                                             {ScalarOp::kLog, 1},
                                                             {ScalarOp::kSub, 2},
                                                             {ScalarOp::kDiv, 2},
                                                             {ScalarOp::kMax, 2},
                                                             {ScalarOp::kMin, 2}}};
  std::mt19937 random(0);
  const auto below = [&](int64_t n) { return static_cast<int64_t>(random() % n); };
  for (int trial = 0; trial < 1500; ++trial) {
    const auto [op, sources] = kOps[below(kOps.size())];
    const int64_t rows = 1 + below(3);
    const int64_t columns = 1 + below(90);
    std::vector<uint32_t> first(2048);
    std::ranges::generate(first, std::ref(random));
    std::vector<uint32_t> second = first;
    Arrays direct;
    Arrays plain;
    DType dtype = kTypes[below(3)];
    int64_t at = 0;
    for (int i = 0; i <= sources; ++i) {
      if (op == ScalarOp::kCast) dtype = kTypes[below(kTypes.size())];
      if (below(4) != 0) at = below(1500);
      const std::array<tile::PerAxis, 5> layouts = {
          {{96, 1}, {columns, 1}, {0, 1}, {1, 0}, {0, 0}}};
      const tile::PerAxis strides = layouts[below(i == 0 ? 2 : 5)];
      direct.push_back({reinterpret_cast<std::byte*>(&first[at]), dtype, strides});
      plain.push_back({reinterpret_cast<std::byte*>(&second[at]), dtype, strides});
    }
    std::array<bool, 2> overflowed{};
    direct[0].overflowed = overflowed.data();
    plain[0].overflowed = &overflowed[1];
    Compute(op, {rows, columns, 1, 1}, direct);
    ComputeInPatches(op, {rows, columns, 1, 1}, plain);
    ASSERT_TRUE(first == second) << "trial " << trial << ", " << NameOf(op) << " to "
                                 << NameOf(direct[0].dtype);
    ASSERT_EQ(overflowed[0], overflowed[1]) << "trial " << trial;
  }
}

}  // namespace
}  // namespace kiln::simulator
