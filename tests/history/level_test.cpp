#include "history/level.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <iostream>
#include <random>

#include "analysis/judgement.hpp"
#include "model/summary.hpp"

namespace peakmark {
namespace {

using Values = std::vector<double>;
using Random = std::mt19937;

constexpr Thresholds kThresholds{.relative_floor = 0.03};
constexpr int kSeries = 300;
constexpr std::size_t kNights = 200;

struct Noise {
  const char* name;
  double of_nights;   ///< A deviation that a night's repeats share.
  double of_repeats;  ///< One that each has for itself.
  double low_chance;  ///< That a repeat is 10% lower.
};

constexpr std::array kNoises = {
    Noise{"1% between nights", 0.01, 0, 0},    Noise{"2% between nights", 0.02, 0, 0},
    Noise{"2% between repeats", 0, 0.02, 0},   Noise{"5% between repeats", 0, 0.05, 0},
    Noise{"1% and 3% of both", 0.01, 0.03, 0}, Noise{"one repeat in 10 is low", 0, 0.002, 0.1}};

Values draw_night(Random& random, const Noise& noise, double level) {
  std::normal_distribution<double> normal;
  const double shared = 1 + noise.of_nights * normal(random);
  Values repeats(3);
  for (double& value : repeats) {
    const bool is_low = std::bernoulli_distribution(noise.low_chance)(random);
    value = level * (shared + noise.of_repeats * normal(random)) * (is_low ? 0.9 : 1);
  }
  return repeats;
}

Level::Point point_of(const std::vector<Values>& nights) {
  const auto [low, high] = std::ranges::minmax(nights.back());
  return {nights.size() - 1, *median(nights.back()), high - low};
}

/// The shares of the nights from `counted_from` on that are red.
struct Alarms {
  double against_level = 0;
  double against_first = 0;
};

Alarms count_alarms(const Noise& noise, const std::function<double(std::size_t)>& truth,
                    std::size_t counted_from) {
  Random random(1);
  Alarms alarms;
  const double share = 1.0 / kSeries / static_cast<double>(kNights - counted_from);
  for (int series = 0; series < kSeries; ++series) {
    std::vector<Values> nights{draw_night(random, noise, truth(0))};
    Level level(kThresholds, point_of(nights));
    while (nights.size() < kNights) {
      nights.push_back(draw_night(random, noise, truth(nights.size())));
      const auto is_red = [&](const Values& base) {
        return nights.size() > counted_from &&
               judge("peak_heap_bytes", base, nights.back(), kThresholds).verdict ==
                   Verdict::regressed;
      };
      alarms.against_level += is_red(nights[level.position()]) ? share : 0;
      alarms.against_first += is_red(nights[0]) ? share : 0;
      level.add(point_of(nights));
    }
  }
  return alarms;
}

TEST(Level, NoiseAloneAddsHardlyAnyFalseAlarmsToThoseOfAFixedBaseline) {
  for (const Noise& noise : kNoises) {
    const Alarms alarms = count_alarms(
        noise, [](std::size_t) { return 100; }, 1);
    std::cout << noise.name << ": " << 100 * alarms.against_level << "% of nights are red, and "
              << 100 * alarms.against_first << "% against the first night\n";
    EXPECT_LE(alarms.against_level, 1.1 * alarms.against_first + 0.002) << noise.name;
  }
}

TEST(Level, ALostImprovementStaysRedDespiteNoise) {
  const auto truth = [](std::size_t night) { return night >= 50 && night < 55 ? 50 : 100; };
  for (const Noise& noise : kNoises) {
    const Alarms alarms = count_alarms(noise, truth, 55);
    std::cout << noise.name << ": " << 100 * alarms.against_level << "% of nights are red\n";
    EXPECT_GT(alarms.against_level, 0.8) << noise.name;
  }
}

TEST(Level, ItOnlyFallsToWhatTwoNightsInARowReached) {
  Random random(2);
  for (int series = 0; series < kSeries; ++series) {
    Values values{100};
    Level level(kThresholds, {0, 100});
    while (values.size() < 30) {
      const double before = values[level.position()];
      const double last = values.back();
      values.push_back(random() % 3 == 0 ? 50 + static_cast<double>(random() % 100) : last);
      level.add({values.size() - 1, values.back()});
      const double after = values[level.position()];
      EXPECT_TRUE(after >= before || after == std::max(last, values.back()));
    }
  }
}

TEST(Level, NoGrowthTakesBackEvenASmallImprovement) {
  Random random(3);
  for (int series = 0; series < kSeries; ++series) {
    Level level(kThresholds, {0, 100});
    level.add({1, 96});
    double value = 96;
    for (std::size_t night = 2; night < 50; ++night) {
      level.add({night, value});
      value += static_cast<double>(random() % 10);
      ASSERT_TRUE(level.position() == 1 || level.position() == 2);
    }
  }
}

}  // namespace
}  // namespace peakmark
