#include "analysis/change_points.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace peakmark {
namespace {

using Values = std::vector<double>;

double lower_median(Values values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// Noise grows with the level, except near zero, where the absolute floor takes over.
Values on_log_scale(std::span<const double> values, const ChangeFloors& floors) {
  const double offset = std::max(floors.absolute / std::max(floors.relative, 0.01), 1e-6);
  Values scaled;
  for (const double value : values) scaled.push_back(std::log(std::max(value, 0.0) + offset));
  return scaled;
}

/// How far each value lies outside the range of its two neighbours. A step has none.
Values spikes_of(const Values& values) {
  Values spikes(values.size());
  for (std::size_t i = 1; i + 1 < values.size(); ++i) {
    const auto [low, high] = std::minmax(values[i - 1], values[i + 1]);
    spikes[i] = values[i] - std::clamp(values[i], low, high);
  }
  return spikes;
}

/// The standard deviation of Gaussian noise, from the differences between neighbours.
double steady_noise(const Values& values) {
  constexpr std::size_t kFewestValues = 5;
  constexpr double kMedianDifference = 0.954;  // Of two standard normal values.
  constexpr double kFarDifference = 4.5;
  if (values.size() < kFewestValues) return 0;
  Values differences;
  for (std::size_t i = 1; i < values.size(); ++i) {
    differences.push_back(std::abs(values[i] - values[i - 1]));
  }
  // The median ignores steps but is itself noisy, so it only chooses what to average.
  const double limit = kFarDifference * lower_median(differences) / kMedianDifference;
  std::erase_if(differences, [&](double difference) { return difference > limit; });
  const double squares =
      std::inner_product(differences.begin(), differences.end(), differences.begin(), 0.0);
  return std::sqrt(squares / 2 / static_cast<double>(differences.size()));
}

/// Noise goes up and down. Without spikes, even a change on every night is no noise.
double most_noise(const Values& spikes) {
  const double squares = std::inner_product(spikes.begin(), spikes.end(), spikes.begin(), 0.0);
  return 4 * std::sqrt(squares / static_cast<double>(spikes.size()));
}

/// A series that is exact on most nights, but often flips to a second value, is noisy too.
double flipping_noise(Values spikes) {
  const std::size_t outliers = 1 + spikes.size() / 50;
  for (double& spike : spikes) spike *= spike;
  const auto kept_end = spikes.end() - static_cast<std::ptrdiff_t>(outliers);
  std::nth_element(spikes.begin(), kept_end, spikes.end());
  const double squares = std::accumulate(spikes.begin(), kept_end, 0.0);
  return 1.3 * std::sqrt(squares / static_cast<double>(spikes.size()));
}

/// The series in units of its noise, without its lone outliers.
Values standardized(std::span<const double> series, const ChangeFloors& floors) {
  constexpr double kOutlier = 3;
  Values values = on_log_scale(series, floors);
  const Values spikes = spikes_of(values);
  // With no noise at all, one value at the floors must still be enough for a level of its own.
  const double least_noise = std::max(floors.relative, 1e-3) / 30;
  const double noise = std::max(
      {std::min(steady_noise(values), most_noise(spikes)), flipping_noise(spikes), least_noise});
  const double origin = values[0];
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::abs(spikes[i]) > kOutlier * noise) values[i] -= spikes[i];
    values[i] = (values[i] - origin) / noise;
  }
  return values;
}

/// What a level or a line explains of the sum of squares of any stretch [begin, end).
class Fits {
 public:
  explicit Fits(const Values& values) : sums_(values.size() + 1), moments_(values.size() + 1) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      sums_[i + 1] = sums_[i] + values[i];
      moments_[i + 1] = moments_[i] + static_cast<double>(i) * values[i];
    }
  }

  [[nodiscard]] std::size_t size() const { return sums_.size() - 1; }

  [[nodiscard]] double level(std::size_t begin, std::size_t end) const {
    const double sum = sums_[end] - sums_[begin];
    return sum * sum / static_cast<double>(end - begin);
  }

  [[nodiscard]] double step(std::size_t begin, std::size_t split, std::size_t end) const {
    return level(begin, split) + level(split, end);
  }

  [[nodiscard]] double line(std::size_t begin, std::size_t end) const {
    const auto count = static_cast<double>(end - begin);
    const double centre = static_cast<double>(begin + end - 1) / 2;
    const double moment = moments_[end] - moments_[begin] - centre * (sums_[end] - sums_[begin]);
    return level(begin, end) + moment * moment / (count * (count * count - 1) / 12);
  }

 private:
  Values sums_;
  Values moments_;
};

/// Where each level begins, and then the series' end: least squares with a penalty for each level.
/// Trying every start of the last level would be quadratic, so only the best few are kept.
std::vector<std::size_t> partition(const Fits& fits) {
  constexpr std::size_t kMostStarts = 32;
  constexpr std::size_t kYoungStarts = 8;  // Too young to have shown their worth.
  // Noise with a long tail often gives a few high values in a row.
  constexpr double kBrevityPenalty = 30;
  const double penalty = 4 + 2 * std::log(static_cast<double>(fits.size()));
  Values best(fits.size() + 1);
  std::vector<std::size_t> best_start(fits.size() + 1);
  std::vector<std::size_t> starts;
  Values scores;
  for (std::size_t end = 1; end <= fits.size(); ++end) {
    starts.push_back(end - 1);
    scores.clear();
    for (const std::size_t start : starts) {
      const double brevity = kBrevityPenalty / static_cast<double>(end - start);
      scores.push_back(best[start] + fits.level(start, end) - brevity);
    }
    const auto winner = std::ranges::max_element(scores);
    best[end] = *winner - penalty;
    best_start[end] = starts[static_cast<std::size_t>(winner - scores.begin())];
    if (starts.size() < kMostStarts) continue;
    const auto loser = std::min_element(scores.begin(), scores.end() - kYoungStarts);
    starts.erase(starts.begin() + (loser - scores.begin()));
  }
  std::vector<std::size_t> bounds{fits.size()};
  while (bounds.back() != 0) bounds.push_back(best_start[bounds.back()]);
  std::reverse(bounds.begin(), bounds.end());
  return bounds;
}

struct Level {
  std::size_t begin;
  std::size_t end;
  double median;

  [[nodiscard]] std::size_t middle() const { return (begin + end - 1) / 2; }
};

bool passes(const Level& old_level, const Level& new_level, const ChangeFloors& floors) {
  const double change = std::abs(new_level.median - old_level.median);
  return change > floors.absolute && change > floors.relative * std::abs(old_level.median);
}

ChangePoint drift_between(const Level& old_level, const Level& new_level) {
  return {.index = new_level.begin,
          .last_before = old_level.middle(),
          .first_after = new_level.middle(),
          .before = old_level.median,
          .after = new_level.median,
          .is_gradual = true};
}

ChangePoint change_between(const Level& old_level, const Level& new_level, const Fits& fits) {
  constexpr double kClearlyBetter = 2;
  constexpr double kNearlyAsGood = 7.35;  // The 95% bound of a change point's likelihood ratio.
  const double fit = fits.step(old_level.begin, new_level.begin, new_level.end);
  ChangePoint change = drift_between(old_level, new_level);
  if (fits.line(old_level.begin, new_level.end) > fit + kClearlyBetter) return change;
  change.is_gradual = false;
  change.last_before = change.index - 1;
  change.first_after = change.index;
  for (std::size_t split = old_level.begin + 1; split < new_level.end; ++split) {
    if (fits.step(old_level.begin, split, new_level.end) < fit - kNearlyAsGood) continue;
    change.last_before = std::min(change.last_before, split - 1);
    change.first_after = std::max(change.first_after, split);
  }
  return change;
}

/// A drift that goes on is one change.
void add_change(const ChangePoint& change, std::vector<ChangePoint>& changes) {
  const auto rises = [](const ChangePoint& point) { return point.after > point.before; };
  if (changes.empty() || !change.is_gradual || !changes.back().is_gradual ||
      rises(change) != rises(changes.back())) {
    return changes.push_back(change);
  }
  changes.back().first_after = change.first_after;
  changes.back().after = change.after;
}

}  // namespace

std::vector<ChangePoint> find_change_points(std::span<const double> values,
                                            const ChangeFloors& floors) {
  if (values.size() < 2) return {};
  const Fits fits(standardized(values, floors));
  const std::vector<std::size_t> bounds = partition(fits);
  std::vector<Level> levels;
  for (std::size_t i = 1; i < bounds.size(); ++i) {
    const auto part = values.subspan(bounds[i - 1], bounds[i] - bounds[i - 1]);
    levels.push_back({bounds[i - 1], bounds[i], lower_median({part.begin(), part.end()})});
  }

  std::vector<ChangePoint> changes;
  std::size_t settled = 0;  // The level that the last change reached.
  for (std::size_t i = 1; i < levels.size(); ++i) {
    const bool is_step = passes(levels[i - 1], levels[i], floors);
    if (!is_step && !passes(levels[settled], levels[i], floors)) continue;
    ChangePoint change = is_step ? change_between(levels[i - 1], levels[i], fits)
                                 : drift_between(levels[settled], levels[i]);
    change.is_confirmed = change.index + 1 < values.size();
    add_change(change, changes);
    settled = i;
  }
  return changes;
}

}  // namespace peakmark
