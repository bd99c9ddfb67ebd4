#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "base/status_matchers.h"
#include "ir/interpreter.h"
#include "ir/onnx/operator_testing.h"
#include "ir/onnx/test_model.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::ir {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

constexpr int64_t kSamples = 20'000;

Numbers Draw(const std::vector<OnnxNode>& nodes,
             const Tensor& x = Floats(Numbers(kSamples, 0.25))) {
  const Graph graph = ImportModel(MakeModel({21, {{"x", x.type()}}, {}, nodes})).value();
  return Interpret(graph, std::array{x}).value()[0].ToDoubles();
}

// Checks the mean and the standard deviation, within five standard errors of the mean.
void ExpectMoments(const Numbers& values, double mean, double deviation) {
  ASSERT_EQ(values.size(), kSamples);
  const double found = std::reduce(values.begin(), values.end()) / kSamples;
  const double squares =
      std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / kSamples;
  const double error = 5 * deviation / std::sqrt(kSamples);
  EXPECT_THAT((std::array{found, std::sqrt(squares - found * found)}),
              ElementsAre(DoubleNear(mean, error), DoubleNear(deviation, error)));
}

TEST(RandomOperators, FollowTheirDistributions) {
  const Dims shape = {kSamples};
  ExpectMoments(
      Draw({{"", "RandomUniform", {}, {"y"}, {{"shape", shape}, {"low", 2.0}, {"high", 8.0}}}}), 5,
      std::sqrt(3));
  ExpectMoments(Draw({{"", "RandomUniformLike", {"x"}, {"y"}}}), 0.5, std::sqrt(1.0 / 12));
  ExpectMoments(
      Draw({{"", "RandomNormal", {}, {"y"}, {{"shape", shape}, {"mean", -1.0}, {"scale", 3.0}}}}),
      -1, 3);
  ExpectMoments(Draw({{"", "RandomNormalLike", {"x"}, {"y"}}}), 0, 1);
  ExpectMoments(Draw({{"", "Bernoulli", {"x"}, {"y"}}}), 0.25, std::sqrt(3) / 4);
  ExpectMoments(Draw({{"", "Multinomial", {"x"}, {"y"}, {{"sample_size", kSamples}}}},
                     Floats({1, 2}, {std::log(3), 0})),
                0.25, std::sqrt(3) / 4);
}

TEST(RandomOperators, NeverReachTheUpperBound) {
  EXPECT_THAT(
      Draw({{"", "RandomUniformLike", {"x"}, {"y"}, {{"dtype", 10}, {"low", 1.0}, {"high", 2.0}}}}),
      testing::Each(testing::Lt(2)));
}

TEST(RandomOperators, TwoNodesAreIndependent) {
  ExpectMoments(Draw({{"", "RandomNormalLike", {"x"}, {"a"}},
                      {"", "RandomNormalLike", {"x"}, {"b"}},
                      {"", "Sub", {"a", "b"}, {"y"}}}),
                0, std::numbers::sqrt2);
}

}  // namespace
}  // namespace kiln::ir
