#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "analysis/judgement.hpp"
#include "analysis/rank_test.hpp"
#include "analysis/sweeps.hpp"

namespace peakmark {
namespace {

using Values = std::vector<double>;

double wins(const Values& higher, const Values& lower) {
  double count = 0;
  for (const double a : higher) {
    for (const double b : lower) count += a > b ? 1 : (a == b ? 0.5 : 0);
  }
  return count;
}

double chance_by_trying_every_split(const Values& higher, const Values& lower) {
  Values all = higher;
  all.insert(all.end(), lower.begin(), lower.end());
  double splits = 0;
  double as_extreme = 0;
  for (unsigned mask = 0; mask < 1U << all.size(); ++mask) {
    if (std::popcount(mask) != std::ssize(higher)) continue;
    Values a;
    Values b;
    for (std::size_t i = 0; i < all.size(); ++i) ((mask >> i & 1U) != 0 ? a : b).push_back(all[i]);
    ++splits;
    if (wins(a, b) >= wins(higher, lower)) ++as_extreme;
  }
  return as_extreme / splits;
}

TEST(RankTest, AgreesWithTryingEverySplitEvenWithTies) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    Values a(1 + random() % 6);
    Values b(1 + random() % 6);
    for (double& value : a) value = static_cast<double>(random() % 7);
    for (double& value : b) value = static_cast<double>(random() % 5);
    ASSERT_NEAR(chance_of_outranking(a, b), chance_by_trying_every_split(a, b), 1e-12);
  }
}

TEST(RankTest, TheApproximationTakesOverSmoothly) {
  Values a;
  Values b;
  for (int i = 0; i < 30; ++i) {
    a.push_back(i + 5.5);
    b.push_back(i);
  }
  const double exact = chance_of_outranking(a, b);
  a.push_back(20.25);

  EXPECT_NEAR(chance_of_outranking(a, b), exact, exact / 4);
  EXPECT_EQ(chance_of_outranking(Values(40, 1), Values(40, 1)), 1);
}

Values draw(std::mt19937& random, int count, double mean) {
  std::normal_distribution noise(mean, 10.0);
  Values values(static_cast<std::size_t>(count));
  for (double& value : values) value = noise(random);
  return values;
}

double share_regressed(int repeats, double growth, double floor = 3) {
  constexpr int kRounds = 3000;
  std::mt19937 random(2);
  double regressed = 0;
  for (int round = 0; round < kRounds; ++round) {
    const Values base = draw(random, repeats, 100);
    const Values candidate = draw(random, repeats, 100 + growth);
    if (judge(metric::kPeakHeap, base, candidate, {.absolute_floor = floor}).verdict ==
        Verdict::regressed) {
      ++regressed;
    }
  }
  return regressed / kRounds;
}

TEST(Judgement, NoiseIsSeldomCalledARegressionWhateverTheFloor) {
  for (const int repeats : {2, 3, 4, 5, 8}) {
    for (const double floor : {3, 6, 10, 15, 20}) {
      EXPECT_LE(share_regressed(repeats, 0, floor), 0.01) << repeats << " repeats, " << floor;
    }
  }
}

TEST(Judgement, TheRepeatsThatItAsksForFindTheDifferenceNineTimesInTen) {
  for (const double growth : {15, 20, 30, 50}) {
    EXPECT_GE(share_regressed(repeats_to_find(growth / 10, 0.01), growth), 0.88) << growth;
  }
}

/// Two values of one parameter, with the same figures.
Results sweep_of(const std::string& parameter) {
  const Sample sample{
      .metrics = {{metric::kPeakHeap, 1e5}, {metric::kRead, 1e5}, {metric::kWall, 1}}};
  Results results;
  for (const char* value : {"1", "2"}) {
    results.cases.push_back({.params = {{parameter, value}}, .samples = {sample, sample}});
  }
  return results;
}

std::size_t warnings_of(Results results) {
  warn_of_ignored_parameters(results);
  warn_of_ignored_parameters(results);
  return results.cases[0].warnings.size();
}

TEST(IgnoredParameter, IsNamedOnce) { EXPECT_EQ(warnings_of(sweep_of("cache")), 1); }

TEST(IgnoredParameter, IsNotOneThatChangesAnyFigure) {
  for (const auto& [name, value] :
       Metrics{{metric::kPeakHeap, 100.3e3}, {metric::kRead, 2e5}, {metric::kWall, 1.2}}) {
    Results results = sweep_of("cache");
    for (Sample& sample : results.cases[1].samples) sample.metrics[name] = value;
    EXPECT_EQ(warnings_of(results), 0) << name;
  }
}

TEST(IgnoredParameter, IsNotALabelOrOneThatShouldBeFlatOrOneThatCannotBeSeen) {
  Results flat = sweep_of("size");
  flat.cases[0].expectations.assertions = {"heap flat in size"};
  Results blind = sweep_of("cache");
  blind.cases[1].samples[0].metrics[metric::kPeakHeap].reset();
  Results alone = sweep_of("cache");
  alone.cases.pop_back();

  for (const Results& results : {sweep_of("trial"), flat, blind, alone}) {
    EXPECT_EQ(warnings_of(results), 0);
  }
}

}  // namespace
}  // namespace peakmark
