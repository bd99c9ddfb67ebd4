#include "ir/tile/footprint.h"

#include <algorithm>
#include <random>
#include <set>

#include "base/status_matchers.h"

namespace kiln::tile {
namespace {

struct Sample {
  Footprint footprint;
  std::set<int64_t> bytes;  // Found by visiting every element.
};

Sample RandomSample(std::mt19937& random) {
  std::array<int64_t, kMaxExtents> extents{};
  std::array<int64_t, kMaxExtents> strides{};
  for (int axis = 0; axis < kMaxExtents; ++axis) {
    extents[axis] = 1 + static_cast<int64_t>(random() % 3);
    strides[axis] = static_cast<int64_t>(random() % 24) - 6;
  }
  const auto offset = static_cast<int64_t>(random() % 100);
  Sample sample{*Footprint::Of(offset, extents, strides, 2)};
  for (int64_t i = 0; i < 81; ++i) {
    int64_t element = offset;
    for (int64_t axis = 0, rest = i; axis < kMaxExtents; ++axis, rest /= 3) {
      element += rest % 3 % extents[axis] * strides[axis];
    }
    sample.bytes.insert({2 * element, 2 * element + 1});
  }
  return sample;
}

TEST(Footprint, MatchesVisitingEveryElement) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const Sample a = RandomSample(random);
    const Sample b = RandomSample(random);
    std::set<int64_t> covered;
    a.footprint.ForEachRun([&](const ByteRange& run) {
      for (int64_t at = run.begin; at < run.end; ++at) covered.insert(at);
    });
    ASSERT_EQ(covered, a.bytes);
    ASSERT_EQ(a.footprint.bounds, (ByteRange{*a.bytes.begin(), *a.bytes.rbegin() + 1}));
    const auto shared =
        std::ranges::find_if(a.bytes, [&](int64_t at) { return b.bytes.contains(at); });
    const std::optional<ByteRange> overlap = FirstOverlap(a.footprint, b.footprint);
    ASSERT_EQ(overlap.has_value(), shared != a.bytes.end());
    ASSERT_TRUE(!overlap || overlap->begin == *shared);
  }
}

TEST(Footprint, MergesContiguousAxesAndRefusesOverflow) {
  EXPECT_EQ(Footprint::Of(0, {4, 8, 2, 1}, {16, 2, 1, 9}, 4)->runs(), 1);
  EXPECT_EQ(Footprint::Of(0, {3, 1, 1, 1}, {INT64_MAX, 0, 0, 0}, 4), std::nullopt);
}

}  // namespace
}  // namespace kiln::tile
