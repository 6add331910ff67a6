#include "predict/laws/steps.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace peakmark::forecast {
namespace {

constexpr double kLeastRatio = 1.2;
/// A shorter flat stretch may only be rounding.
constexpr double kLeastTread = 1.1;
constexpr double kLevelTolerance = 0.01;
constexpr double kMostDrift = 0.03;

struct Level {
  double bytes;
  double first_term;
  double last_term;
};

/// Empty unless the bytes rise with the term, in jumps only.
std::vector<Level> levels_of(const Observations& observations, const Term& term, double offset) {
  std::vector<std::pair<double, double>> sorted;
  for (const auto& [at, bytes] : observations) {
    if (bytes > offset) sorted.emplace_back(term.at(at), bytes - offset);
  }
  std::ranges::sort(sorted);
  std::vector<Level> levels;
  for (const auto& [value, bytes] : sorted) {
    if (value <= 0) return {};
    if (!levels.empty() && std::abs(bytes / levels.back().bytes - 1) <= kLevelTolerance) {
      levels.back().last_term = value;
    } else if (levels.empty() ||
               (bytes >= kLeastRatio * levels.back().bytes && value > levels.back().last_term)) {
      levels.push_back({bytes, value, value});
    } else {
      return {};
    }
  }
  return levels;
}

/// Sets the ratio, and the drift if every jump is a whole number of steps.
void measure_jumps(std::span<const Level> levels, Steps& steps) {
  // The first levels of a hash table are less regular than the later ones.
  constexpr std::size_t kTellingLevels = 5;
  levels = levels.last(std::min(levels.size(), kTellingLevels));
  std::vector<double> jumps;
  for (std::size_t i = 1; i < levels.size(); ++i) {
    jumps.push_back(levels[i].bytes / levels[i - 1].bytes);
  }
  const double least = std::ranges::min(jumps);
  const auto one_step = [&](double jump) {
    return std::pow(jump, 1 / std::round(std::log(jump) / std::log(least)));
  };
  steps.ratio = one_step(jumps.back());
  double drift = 0;
  for (const double jump : jumps) {
    drift = std::max(drift, std::abs(one_step(jump) / steps.ratio - 1));
  }
  if (jumps.size() >= 2 && drift <= kMostDrift) {
    steps.drift = drift;
  } else {
    steps.ratio = std::max(least, std::min(std::ranges::max(jumps), 2.0));
  }
}

std::optional<Steps> steps_along(const Observations& observations, const Term& term,
                                 double offset) {
  const std::vector<Level> levels = levels_of(observations, term, offset);
  if (levels.size() < 2) return std::nullopt;
  // The first level may be a starting size, as wide as it likes.
  const std::span<const Level> later = std::span(levels).subspan(1);
  const auto tread = [](const Level& level) { return level.last_term / level.first_term; };
  if (tread(std::ranges::max(later, {}, tread)) < std::pow(kLeastTread, term.order())) {
    return std::nullopt;
  }
  Steps steps{.term = term, .offset_bytes = offset};
  measure_jumps(levels, steps);
  // No step is as wide as its ratio: that is a cap.
  const double cap_tread = std::max(steps.ratio, std::pow(2, term.order()));
  if (tread(levels.back()) >= cap_tread * (1 - 1e-12)) return std::nullopt;

  double least = levels[0].bytes / levels[0].last_term;
  double most = 0;
  for (const Level& level : later) {
    least = std::min(least, level.bytes / level.last_term);
    most = std::max(most, level.bytes / level.first_term);
  }
  if (most / least > steps.ratio * (1 + kMostDrift)) return std::nullopt;
  // The rate varies by exactly the ratio along a step, which bounds the ends that no run hit.
  steps.least_rate = std::min(least, most / steps.ratio);
  steps.most_rate = std::max(most, least * steps.ratio);
  steps.first_level = levels[0].bytes;
  steps.last_level = levels.back().bytes;
  return steps;
}

/// The constant under a staircase, from its top three levels; 0 if they show none.
double offset_of(const Observations& observations) {
  std::vector<double> levels;
  for (const Observation& observation : observations) levels.push_back(observation.bytes);
  std::ranges::sort(levels, std::greater());
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  if (levels.size() < 4) return 0;
  const double ratio = (levels[0] - levels[1]) / (levels[1] - levels[2]);
  if (ratio < kLeastRatio) return 0;
  return std::clamp(levels[2] - (levels[1] - levels[2]) / (ratio - 1), 0.0, levels.back());
}

}  // namespace

Interval Steps::at(const Point& point) const {
  const double value = term.at(point);
  Interval interval{0, least_rate * value, std::max(most_rate * value, first_level)};
  interval.estimate = std::sqrt(interval.low * interval.high);
  if (drift && interval.low > 0) {
    const auto steps_to = [&](double bytes) {
      return std::log(bytes / last_level) / std::log(ratio);
    };
    const auto level = [&](double count) { return last_level * std::pow(ratio, count); };
    const double doubt = std::pow(1 + *drift, 1 + std::abs(steps_to(interval.high))) * (1 + 1e-12);
    const double lowest = std::ceil(steps_to(interval.low / doubt));
    const double highest = std::floor(steps_to(interval.high * doubt));
    if (lowest <= highest) {
      interval = {level(std::clamp(std::round(steps_to(interval.estimate)), lowest, highest)),
                  level(lowest) / doubt, level(highest) * doubt};
    }
  } else if (!drift) {
    // A jump or two do not show that there will be more.
    interval.low = std::min(interval.low, last_level);
  }
  interval += Interval::exactly(offset_bytes);
  return interval;
}

std::optional<Steps> find_steps(const Observations& observations) {
  const std::vector<Term> terms = candidate_terms(observations);
  const double offset = offset_of(observations);
  for (const Term& term : terms) {
    if (term.order() < 0.5) continue;
    const std::optional<Steps> plain = steps_along(observations, term, 0);
    const std::optional<Steps> raised =
        offset > 0 ? steps_along(observations, term, offset) : std::nullopt;
    const bool is_raised_better =
        raised && raised->drift && (!plain || !plain->drift || *raised->drift < *plain->drift / 10);
    if (is_raised_better) return raised;
    if (plain) return plain;
  }
  return std::nullopt;
}

}  // namespace peakmark::forecast
