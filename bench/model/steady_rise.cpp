#include "model/steady_rise.hpp"

#include <algorithm>
#include <functional>
#include <vector>

namespace peakmark {
namespace {

// Shares of the whole time.
constexpr double kStartUp = 1.0 / 8;
constexpr double kCleanUp = 0.15;
constexpr double kTooRecent = 1.0 / 32;  ///< These bytes have not had time to be given back.
constexpr double kKeptForAWhile = 1.0 / 10;
constexpr double kShortestRise = 1.0 / 4;

/// A smaller share of the whole gain is no step of its own.
constexpr double kLeastStep = 1.0 / 50;

/// Each has the least of its own size and all later ones.
std::vector<SizeAt> floor_of(std::span<const SizeAt> sizes) {
  std::vector<SizeAt> floor(sizes.begin(), sizes.end());
  for (std::size_t i = floor.size(); i-- > 1;)
    floor[i - 1].bytes = std::min(floor[i - 1].bytes, floor[i].bytes);
  return floor;
}

std::vector<SizeAt> steps_of(std::span<const SizeAt> floor) {
  const double least_bytes = (floor.back().bytes - floor.front().bytes) * kLeastStep;
  std::vector<SizeAt> steps;
  for (double level = floor.front().bytes; const SizeAt& one : floor) {
    if (one.bytes > level + least_bytes) level = steps.emplace_back(one).bytes;
  }
  return steps;
}

/// On straight lines between the steps, at a share of the time from the first to the last.
double bytes_at(const std::vector<SizeAt>& steps, double share) {
  const double seconds = steps.front().seconds * (1 - share) + steps.back().seconds * share;
  const auto next =
      std::ranges::upper_bound(steps.begin() + 1, steps.end() - 1, seconds, {}, &SizeAt::seconds);
  const SizeAt& before = *(next - 1);
  const double gap = next->seconds - before.seconds;
  return gap > 0 ? before.bytes + (next->bytes - before.bytes) * (seconds - before.seconds) / gap
                 : next->bytes;
}

/// The most bytes that were held for at least this long, and then given back.
double most_given_back(std::span<const SizeAt> sizes, double seconds) {
  const std::vector<SizeAt> floor = floor_of(sizes);
  double most = 0;
  for (std::size_t from = 0; from < sizes.size(); ++from) {
    const auto rest = sizes.subspan(from);
    const auto end =
        std::ranges::upper_bound(rest, rest[0].seconds + seconds, {}, &SizeAt::seconds);
    const double kept = std::ranges::min_element(rest.begin(), end, {}, &SizeAt::bytes)->bytes;
    most = std::max(most, kept - floor[from].bytes);
  }
  return most;
}

/// How long the next step may take. A table that doubles takes twice as long for each.
double patience_seconds(const std::vector<SizeAt>& steps) {
  std::vector<double> gaps;
  for (std::size_t i = 1; i < steps.size(); ++i)
    gaps.push_back(steps[i].seconds - steps[i - 1].seconds);
  std::ranges::sort(gaps, std::greater());
  return 1.1 * gaps[0] * (gaps[0] < 2 * gaps[1] ? gaps[0] / gaps[1] : 2);
}

}  // namespace

std::optional<SteadyRise> find_steady_rise(std::span<const SizeAt> sizes, double least_bytes,
                                           bool has_ended) {
  if (sizes.empty()) return std::nullopt;
  const double whole = sizes.back().seconds - sizes.front().seconds;
  const auto first_from = [](std::span<const SizeAt> all, double seconds) {
    return std::ranges::lower_bound(all, seconds, {}, &SizeAt::seconds);
  };
  const auto start = first_from(sizes, sizes.front().seconds + whole * kStartUp);
  auto last = first_from(sizes, sizes.back().seconds - (has_ended ? whole * kCleanUp : 0));
  for (auto one = last; one != sizes.end(); ++one) {
    if (one->bytes >= last->bytes) last = one;
  }
  if (last <= start) return std::nullopt;

  std::vector<SizeAt> floor = floor_of({start, last + 1});
  std::erase_if(floor,
                [&](SizeAt one) { return one.seconds > last->seconds - whole * kTooRecent; });
  if (floor.empty() || floor.back().bytes - floor.front().bytes < least_bytes) return std::nullopt;
  const std::vector<SizeAt> steps = steps_of(floor);
  if (steps.size() < 3) return std::nullopt;
  const double rise_seconds = steps.back().seconds - steps.front().seconds;
  if (rise_seconds <= 0 || rise_seconds < whole * kShortestRise) return std::nullopt;

  // A cache that has filled.
  if (floor.back().seconds - steps.back().seconds > patience_seconds(steps) + whole / 20)
    return std::nullopt;
  // One that is levelling off, or noise, whose floor rises only at the very end.
  const double early = bytes_at(steps, 1.0 / 3) - steps.front().bytes;
  const double late = steps.back().bytes - bytes_at(steps, 2.0 / 3);
  if (late < early / 2 || late > 8 * early) return std::nullopt;
  // Batches, or a queue that wanders: what it keeps for a while, it also gives back.
  const double gain_bytes = floor.back().bytes - floor.front().bytes;
  if (most_given_back({start, last + 1}, whole * kKeptForAWhile) > gain_bytes / 5)
    return std::nullopt;

  return SteadyRise{*last, (steps.back().bytes - bytes_at(steps, 0.5)) / (rise_seconds / 2)};
}

}  // namespace peakmark
