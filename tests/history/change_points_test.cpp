#include "analysis/change_points.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace peakmark {
namespace {

using Values = std::vector<double>;
using Indices = std::vector<std::size_t>;

constexpr double kMiB = 1 << 20;
constexpr ChangeFloors kFloors{0.03, 256 << 10};

std::vector<ChangePoint> changes_in(Values mebibytes) {
  for (double& value : mebibytes) value *= kMiB;
  return find_change_points(mebibytes, kFloors);
}

Indices indices_in(const Values& mebibytes) {
  Indices indices;
  for (const ChangePoint& change : changes_in(mebibytes)) indices.push_back(change.index);
  return indices;
}

Values noisy_step(std::mt19937& random, std::size_t count, std::size_t at, double after) {
  std::normal_distribution noise(1.0, 0.02);
  Values values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = (i < at ? 100 : after) * noise(random);
  return values;
}

TEST(ChangePoints, ExactStepsAreFoundExactly) {
  EXPECT_EQ(indices_in({}), Indices{});
  EXPECT_EQ(indices_in({64}), Indices{});
  EXPECT_EQ(indices_in({64, 80}), Indices{1});
  EXPECT_EQ(indices_in({64, 80, 80}), Indices{1});
  EXPECT_EQ(indices_in({0, 0, 0, 1, 1, 0, 0}), (Indices{3, 5}));
  EXPECT_EQ(indices_in({64, 64, 64, 70, 80, 80, 80}), (Indices{3, 4}));
  EXPECT_EQ(indices_in({64, 64, 70, 80, 90}), (Indices{2, 3, 4}));
  EXPECT_EQ(indices_in({64, 64, 64, 80, 80, 64, 64}), (Indices{3, 5}));

  const ChangePoint change = changes_in({64, 64, 64, 80, 80}).at(0);
  EXPECT_EQ(std::pair(change.before, change.after), std::pair(64 * kMiB, 80 * kMiB));
  EXPECT_EQ(Indices({change.last_before, change.first_after}), (Indices{2, 3}));
  EXPECT_TRUE(change.is_confirmed);
  EXPECT_FALSE(change.is_gradual);
}

TEST(ChangePoints, AChangeMustPassBothFloors) {
  EXPECT_EQ(indices_in({100, 100, 102.9, 102.9}), Indices{});
  EXPECT_EQ(indices_in({100, 100, 103.1, 103.1}), Indices{2});
  EXPECT_EQ(indices_in({1, 1, 1.24, 1.24}), Indices{});
  EXPECT_EQ(indices_in({1, 1, 1.26, 1.26}), Indices{2});
}

TEST(ChangePoints, TheNewestValueIsEnoughButUnconfirmed) {
  Values values(5000, 8);
  values.push_back(8.26);
  ASSERT_EQ(indices_in(values), Indices{5000});
  EXPECT_FALSE(changes_in(values)[0].is_confirmed);
}

TEST(ChangePoints, ALoneSpikeIsNoChangeAndHidesNone) {
  EXPECT_EQ(indices_in({64, 64, 64, 900, 64, 64, 70, 70}), Indices{6});
}

TEST(ChangePoints, CreepIsOneGradualChange) {
  Values values(300);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = 100 + 0.1 * static_cast<double>(i);
  const std::vector<ChangePoint> changes = changes_in(values);
  ASSERT_EQ(changes.size(), 1);
  EXPECT_TRUE(changes[0].is_gradual);
  EXPECT_LT(changes[0].before, 101 * kMiB);
  EXPECT_GT(changes[0].after, 125 * kMiB);
}

TEST(ChangePoints, NoiseAloneRarelyShowsAChange) {
  std::mt19937 random(1);
  for (const std::size_t count : {30, 200, 1000}) {
    int alarms = 0;
    for (int i = 0; i < 200; ++i) alarms += !changes_in(noisy_step(random, count, 0, 100)).empty();
    EXPECT_LE(alarms, 6) << count;
  }
}

TEST(ChangePoints, FlippingBetweenTwoValuesIsNoise) {
  std::mt19937 random(2);
  for (const double chance : {0.1, 0.3, 0.5}) {
    int alarms = 0;
    for (int i = 0; i < 100; ++i) {
      Values values(200);
      for (double& value : values) value = std::bernoulli_distribution(chance)(random) ? 110 : 100;
      alarms += !changes_in(values).empty();
    }
    EXPECT_LE(alarms, 20) << chance;
  }
}

TEST(ChangePoints, AStepInNoiseLiesInItsRange) {
  std::mt19937 random(3);
  for (const std::size_t count : {60, 2000}) {
    int found = 0;
    std::size_t widths = 0;
    for (int i = 0; i < 200; ++i) {
      const std::size_t at = 15 + random() % (count - 30);
      const std::vector<ChangePoint> changes = changes_in(noisy_step(random, count, at, 106));
      if (changes.size() != 1) continue;
      found += changes[0].last_before < at && at <= changes[0].first_after;
      widths += changes[0].first_after - changes[0].last_before;
    }
    EXPECT_GE(found, 190) << count;
    EXPECT_LE(widths, 200 * 3) << count;
  }
}

}  // namespace
}  // namespace peakmark
