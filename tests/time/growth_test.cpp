// The seeded experiment whose figures are in docs/time.md.

#include "model/growth.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <iostream>
#include <random>

#include "made_up_job.hpp"

namespace peakmark {
namespace {

/// A size from 0 to about 1, at a time from 0 to 1.
using Shape = std::function<double(double)>;

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_()) / 0x1p32;
  }

 private:
  std::mt19937 engine_;
};

struct Kind {
  const char* name;
  bool is_leak;
  Shape (*make)(Dice&);
};

Shape bursts(Dice& dice) {
  std::vector<double> times(static_cast<std::size_t>(dice.between(20, 200)));
  for (double& time : times) time = dice.between(0, 1);
  std::ranges::sort(times);
  return [times](double t) {
    return static_cast<double>(std::ranges::upper_bound(times, t) - times.begin()) /
           static_cast<double>(times.size());
  };
}

// clang-format off
const Kind kKinds[] = {
    {"steady leak", true, [](Dice&) -> Shape { return [](double t) { return t; }; }},
    {"leak in random bursts", true, bursts},
    {"leak into a table that doubles", true, [](Dice& dice) -> Shape {
       return [k = dice.between(1, 2)](double t) { return std::exp2(std::floor(std::log2(t * k))); }; }},
    {"leak that starts late", true, [](Dice& dice) -> Shape {
       return [from = dice.between(0.3, 0.6)](double t) { return std::max(t - from, 0.0); }; }},
    {"leak under a collector", true, [](Dice& dice) -> Shape {
       return [period = dice.between(0.01, 0.1), size = dice.between(0.1, 1)](double t) {
         return t + size * std::fmod(t, period) / period; }; }},
    {"leak that is cleaned up at the end", true, [](Dice& dice) -> Shape {
       return [end = dice.between(0.88, 1)](double t) { return t < end ? t : end * (1 - t) / (1 - end); }; }},
    {"cache that fills", false, [](Dice& dice) -> Shape {
       return [full = dice.between(0.05, 0.75)](double t) { return std::min(t / full, 1.0); }; }},
    {"cache that levels off", false, [](Dice& dice) -> Shape {
       return [time = dice.between(0.03, 0.4)](double t) { return 1 - std::exp(-t / time); }; }},
    {"start-up spike", false, [](Dice& dice) -> Shape {
       return [end = dice.between(0.02, 0.6)](double t) { return t < end ? t / end : 0.1; }; }},
    {"batches", false, [](Dice& dice) -> Shape {
       return [period = dice.between(0.01, 0.45)](double t) { return std::fmod(t, period) / period; }; }},
    {"queue that wanders", false, [](Dice& dice) -> Shape {
       return [&dice, pull = dice.between(0.01, 0.2), size = 0.5](double) mutable {
         return std::abs(size += (0.5 - size) * pull + dice.between(-0.1, 0.1)); }; }},
    {"one late step", false, [](Dice& dice) -> Shape {
       return [at = dice.between(0.2, 0.98)](double t) { return t < at ? 0.1 : 1; }; }},
};
// clang-format on

/// From 5 seconds to a week, and from 10 MB to 1 GB. The line has short-lived blocks too, and
/// another line has spikes.
CaseResult run_with(const Shape& shape, Dice& dice) {
  constexpr int kSamples = 800;
  const double seconds = 5 * std::pow(120'000, dice.between(0, 1));
  const double bytes = 1e7 * std::pow(100, dice.between(0, 1));
  const double noise = std::pow(dice.between(0, 1), 2) * 0.3;
  MadeUpJob job(2);
  for (int sample = 1; sample <= kSamples; ++sample) {
    const double time = static_cast<double>(sample) / kSamples;
    job.hold(seconds * time, {{1, bytes * (shape(time) + dice.between(0, noise))},
                              {2, dice.between(0, 1) < 0.02 ? 2 * bytes : bytes / 2}});
  }
  return job.result();
}

TEST(GrowingSites, NoisyLeaksAreCaughtAndOtherShapesAreNot) {
  constexpr int kRuns = 100;
  for (unsigned seed = 500'000; const Kind& kind : kKinds) {
    int named = 0;
    for (int run = 0; run < kRuns; ++run) {
      Dice dice(++seed);
      const std::vector<GrowingSite> suspects = growing_sites(run_with(kind.make(dice), dice));
      named += static_cast<int>(std::ranges::count(suspects, 0U, &GrowingSite::stack));
      EXPECT_EQ(std::ranges::count(suspects, 1U, &GrowingSite::stack), 0);
    }
    std::cout << kind.name << ": named in " << named << " of " << kRuns << "\n";
    EXPECT_TRUE(kind.is_leak ? named >= 85 : named <= 3) << kind.name;
  }
}

TEST(GrowingSites, TheRateAndTheTimeToTheNearestLimitAreThoseOfTheLeak) {
  MadeUpJob job(1);
  for (int second = 1; second <= 100; ++second) job.hold(second, {{1, second * 1e6}});
  CaseResult result = job.result();
  result.profile.timeline = {{.seconds = 100, .footprint_bytes = 150'000'000}};
  const auto seconds_left = [&] { return growing_sites(result).at(0).seconds_to_limit; };

  EXPECT_EQ(growing_sites(result).at(0).bytes, 100'000'000);
  EXPECT_NEAR(growing_sites(result).at(0).bytes_per_second, 1e6, 1e3);
  EXPECT_EQ(seconds_left(), std::nullopt);
  result.profile.container_limit_bytes = 950'000'000;
  EXPECT_NEAR(seconds_left().value_or(0), 800, 1);
  result.limits.heap_bytes = 400'000'000;
  EXPECT_NEAR(seconds_left().value_or(0), 300, 1);

  // A second worker brings the job's limit nearer, and not that of each process.
  std::vector<SiteTrack>& tracks = result.profile.timelapse.tracks;
  tracks.emplace_back(SiteTrack(tracks.at(0))).pid = 7;
  EXPECT_NEAR(seconds_left().value_or(0), 300, 1);
  result.limits.heap_bytes.reset();
  EXPECT_NEAR(seconds_left().value_or(0), 400, 1);
}

TEST(GrowingSites, ASpanFindsALeakThatEndedWithItsLoad) {
  MadeUpJob job(1);
  for (int second = 1; second <= 100; ++second) job.hold(second, {{1, std::min(second, 40) * 1e6}});

  EXPECT_TRUE(growing_sites(job.result()).empty());
  EXPECT_EQ(growing_sites(job.result(), 5, 40).size(), 1U);
}

}  // namespace
}  // namespace peakmark
