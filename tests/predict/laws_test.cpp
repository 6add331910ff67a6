#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

#include "predict/laws/law.hpp"

namespace peakmark::forecast {
namespace {

using Bytes = std::function<double(double)>;

Observations observe(const Bytes& bytes) {
  Observations observations;
  for (const double n : {64, 128, 256, 512, 513, 614, 742, 870, 1024}) {
    observations.push_back({{n, 1, 1}, bytes(n)});
  }
  return observations;
}

constexpr Point kFar = {51200, 1, 1};

bool holds(const Interval& interval, double truth) {
  return interval.low <= truth * (1 + 1e-6) && truth <= interval.high * (1 + 1e-6);
}

TEST(Laws, ExactBytesGiveTheirFormula) {
  const std::vector<std::pair<const char*, Bytes>> known = {
      {"4.0 KiB", [](double) { return 4096; }},
      {"100 sqrt(n)", [](double n) { return 100 * std::sqrt(n); }},
      {"8 n + 1.0 KiB", [](double n) { return 8 * n + 1024; }},
      {"3 n log2(n)", [](double n) { return 3 * n * std::log2(n); }},
      {"4 n^2 - 4 n", [](double n) { return 4 * (n - 1) * n; }},
      {"0.001 n^3 + 8,192 n", [](double n) { return n * n * n / 1000 + 8192 * n; }},
      {"300.0 KiB", [](double n) { return 1024 * std::min(n, 300.0); }},
      {"8 n", [](double n) { return 8 * std::max(n, 200.0); }},
  };
  for (const auto& [formula, bytes] : known) {
    const Law law = find_law(observe(bytes));
    EXPECT_EQ(law.text({"n"}, {1024, 1, 1}), formula);
    EXPECT_NEAR(law.at(kFar).low / bytes(kFar[0]), 1, 1e-6) << formula;
    EXPECT_NEAR(law.at(kFar).high / bytes(kFar[0]), 1, 1e-6) << formula;
  }
}

TEST(Laws, SumsProductsAndTheSmallerOfThreeParameters) {
  const std::vector<std::pair<const char*, std::function<double(double, double, double)>>> known = {
      {"8 a b c", [](double a, double b, double c) { return 8 * a * b * c; }},
      {"4 a b + 64 c", [](double a, double b, double c) { return 4 * a * b + 64 * c; }},
      {"16 min(a, b) c", [](double a, double b, double c) { return 16 * std::min(a, b) * c; }},
      {"min(2 a, b)", [](double a, double b, double) { return std::min(2 * a, b); }},
  };
  for (const auto& [formula, bytes] : known) {
    Observations observations;
    for (const double a : {4, 8, 16, 32}) {
      for (const double b : {6, 12, 24}) {
        for (const double c : {1, 2, 3}) observations.push_back({{a, b, c}, bytes(a, b, c)});
      }
    }
    const Law law = find_law(observations);
    EXPECT_EQ(law.text({"a", "b", "c"}, {32, 24, 3}), formula);
    EXPECT_TRUE(holds(law.at({900, 500, 40}), bytes(900, 500, 40))) << formula;
  }
}

TEST(Laws, StepsHoldEverywhereAndAreAtMostOneStepWide) {
  for (const double ratio : {1.5, 2.0, 3.0}) {
    for (const double start : {1.0, 1.1, 1.3, 1.7}) {
      const Bytes bytes = [&](double n) {
        return 800 * start *
               std::pow(ratio, std::ceil(std::log(n / start) / std::log(ratio) - 1e-9));
      };
      const Law law = find_law(observe(bytes));
      for (int step = 0; step < 200; ++step) {
        const double n = std::round(2000 * std::pow(1.03, step));
        const Interval interval = law.at({n, 1, 1});
        ASSERT_TRUE(holds(interval, bytes(n))) << ratio << ' ' << start << ' ' << n;
        ASSERT_LE(interval.high / interval.low, ratio * 1.01) << ratio << ' ' << start << ' ' << n;
      }
    }
  }
}

TEST(Laws, AParameterThatChangesNothingIsInNoLaw) {
  Observations observations;
  for (const double m : {54, 108, 216}) {
    for (const double n : {27, 54, 108, 216, 432}) {
      observations.push_back({{n, m, 1}, std::floor(0.408541 * n * n)});
    }
  }

  const Interval interval = find_law(observations).at({21600, 3456, 1});

  EXPECT_TRUE(holds(interval, 0.408541 * 21600 * 21600));
  EXPECT_LT(interval.high / interval.low, 1.02);
}

TEST(Laws, ALateCapIsNotRuledOut) {
  const Bytes bytes = [](double n) { return 1024 * std::min(n, 700.0); };

  EXPECT_TRUE(holds(find_law(observe(bytes)).at(kFar), bytes(kFar[0])));
}

TEST(Laws, ALineThatBendsIsNotACubic) {
  // The size of a file of the numbers up to n, from 10,000 to 160,000.
  const auto digits = [](double n) {
    double bytes = 0;
    for (int power = 0; std::pow(10, power) <= n; ++power) bytes += n - std::pow(10, power) + 1;
    return bytes + n;
  };
  Observations observations;
  for (const double n : {1e4, 2e4, 4e4, 8e4, 80001., 96e3, 116e3, 136e3, 16e4}) {
    observations.push_back({{n, 1, 1}, digits(n)});
  }

  const Interval interval = find_law(observations).at({256e4, 1, 1});

  EXPECT_TRUE(holds(interval, digits(256e4)));
  EXPECT_LT(interval.high / interval.low, 1.25);
}

TEST(Laws, NoisyBytesAreHeldNineteenTimesInTwenty) {
  std::mt19937 random(1);
  const auto noise = [&] { return 1 + 0.02 * (static_cast<double>(random()) / 0x1p31 - 1); };
  const std::vector<Bytes> laws = {
      [](double) { return 1e6; },         [](double n) { return 1e4 * std::sqrt(n); },
      [](double n) { return 1e3 * n; },   [](double n) { return 1e3 * n + 2e5; },
      [](double n) { return 5 * n * n; }, [](double n) { return 100 * n * std::log2(n); }};
  for (const Bytes& bytes : laws) {
    int held = 0;
    for (int trial = 0; trial < 100; ++trial) {
      const Law law = find_law(observe([&](double n) { return bytes(n) * noise(); }));
      held += holds(law.at(kFar), bytes(kFar[0])) ? 1 : 0;
    }
    EXPECT_GE(held, 95) << bytes(1024);
  }
}

}  // namespace
}  // namespace peakmark::forecast
