#include "analysis/rank_test.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace peakmark {
namespace {

constexpr std::size_t kMostForExactTest = 60;

double upper_tail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

double z_with_upper_tail(double chance) {
  double low = 0;
  double high = 10;
  while (high - low > 1e-6) {
    const double middle = (low + high) / 2;
    (upper_tail(middle) > chance ? low : high) = middle;
  }
  return high;
}

/// Doubled, so that the mean rank of a tie is whole.
std::vector<std::size_t> doubled_ranks(const std::vector<double>& values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  std::vector<std::size_t> ranks;
  for (const double value : values) {
    const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
    ranks.push_back(static_cast<std::size_t>((first - sorted.begin()) + (last - sorted.begin())));
  }
  return ranks;
}

/// The share of all choices of `count` ranks whose sum reaches `observed`.
double exact_tail(const std::vector<std::size_t>& ranks, std::size_t count, std::size_t observed) {
  // ways[k][sum], where the last sum stands for all that reach it.
  std::vector ways(count + 1, std::vector<double>(observed + 1));
  ways[0][0] = 1;
  for (const std::size_t rank : ranks) {
    for (std::size_t k = count; k > 0; --k) {
      for (std::size_t sum = 0; sum <= observed; ++sum) {
        ways[k][std::min(sum + rank, observed)] += ways[k - 1][sum];
      }
    }
  }
  return ways[count].back() / std::accumulate(ways[count].begin(), ways[count].end(), 0.0);
}

double normal_tail(const std::vector<std::size_t>& ranks, double count, double observed) {
  const auto total = static_cast<double>(ranks.size());
  double squares = 0;  // The mean of the doubled ranks is `total`.
  for (const std::size_t rank : ranks) squares += std::pow(static_cast<double>(rank) - total, 2);
  if (squares == 0) return 1;
  const double variance = squares * count * (total - count) / (total * (total - 1));
  return upper_tail((observed - 1 - count * total) / std::sqrt(variance));
}

}  // namespace

double chance_of_outranking(const std::vector<double>& higher, const std::vector<double>& lower) {
  std::vector<double> all = higher;
  all.insert(all.end(), lower.begin(), lower.end());
  const std::vector<std::size_t> ranks = doubled_ranks(all);
  const std::size_t observed =
      std::accumulate(ranks.begin(), ranks.begin() + std::ssize(higher), std::size_t{0});
  if (all.size() <= kMostForExactTest) return exact_tail(ranks, higher.size(), observed);
  return normal_tail(ranks, static_cast<double>(higher.size()), static_cast<double>(observed));
}

int repeats_to_find(double effect, double significance) {
  // No difference is significant until the one ordering that parts the sides is rare enough.
  int fewest = 1;
  for (double orderings = 2; 1 / orderings > significance; ++fewest) {
    orderings *= 2.0 * (2 * fewest + 1) / (fewest + 1);
  }
  // The t-test's sample size, with its correction for few runs, and the worst that ranks can do
  // against it.
  constexpr double kRankEfficiency = 0.864;
  const double z = z_with_upper_tail(significance);
  const double for_t_test = 2 * std::pow((z + z_with_upper_tail(0.1)) / effect, 2) + z * z / 4;
  const double needed = std::ceil(for_t_test / kRankEfficiency);
  return std::max(fewest, static_cast<int>(std::min(needed, 100'000.0)));
}

}  // namespace peakmark
