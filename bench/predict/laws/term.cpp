#include "predict/laws/term.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace peakmark::forecast {
namespace {

constexpr auto kGrowths = std::to_array<Growth>(
    {{1, false}, {2, false}, {0, true}, {0.5, false}, {1, true}, {3, false}, {-1, false}});
/// Leaves out such products as sqrt(a) log(b) / c, which fit noise more often than programs.
constexpr double kMostCost = 5;

double cost_of(const Growth& growth) {
  if (growth == Growth{}) return 0;
  if (growth == Growth{1, false}) return 1;
  return growth == Growth{2, false} ? 1.5 : 2;
}

std::string text_of(const Growth& growth, const std::string& name) {
  std::string text;
  if (growth.power == 1) {
    text = name;
  } else if (growth.power == 0.5) {
    text = fmt::format("sqrt({})", name);
  } else if (growth.power != 0) {
    text = fmt::format("{}^{:.3g}", name, growth.power);
  }
  if (growth.has_log) text += fmt::format("{}log2({})", text.empty() ? "" : " ", name);
  return text;
}

/// The two may be in different units, such as items and bytes, so the data gives a scale too.
void add_smaller_terms(const Observations& observations, std::size_t first, std::size_t second,
                       std::vector<Term>& terms) {
  double per_first = 0;
  double per_second = 0;
  for (const auto& [at, bytes] : observations) {
    per_first = std::max(per_first, bytes / at[first]);
    per_second = std::max(per_second, bytes / at[second]);
  }
  std::vector<double> scales = {1};
  if (per_second > 0 && std::abs(per_first / per_second - 1) > 1e-3)
    scales.push_back(per_first / per_second);
  for (const double scale : scales) {
    const auto first_is_smaller = [&](const Observation& observation) {
      return scale * observation.at[first] < observation.at[second];
    };
    if (std::ranges::all_of(observations, first_is_smaller) ||
        std::ranges::none_of(observations, first_is_smaller)) {
      continue;
    }
    terms.push_back({.smaller = Smaller{first, second, scale}});
    for (const std::size_t third : varying_dimensions(observations)) {
      if (third == first || third == second) continue;
      terms.push_back({power_term(third, 1).growths, Smaller{first, second, scale}});
    }
  }
}

}  // namespace

double Term::at(const Point& point) const {
  double value = 1;
  if (smaller) value = std::min(smaller->scale * point[smaller->first], point[smaller->second]);
  for (std::size_t i = 0; i < kMaxDimensions; ++i) {
    const auto [power, has_log] = growths[i];
    if (power != 0) value *= power == 1 ? point[i] : std::pow(point[i], power);
    if (has_log) value *= std::log2(std::max(point[i], 1.0));
  }
  return value;
}

double Term::order() const {
  double sum = smaller ? 1 : 0;
  for (const Growth& growth : growths) sum += growth.power + (growth.has_log ? 0.1 : 0);
  return sum;
}

double Term::cost() const {
  double sum = 0;
  if (smaller) sum = smaller->scale == 1 ? 2 : 2.5;
  for (const Growth& growth : growths) sum += cost_of(growth);
  return sum;
}

std::string Term::text(const ParameterNames& names) const {
  std::string text;
  if (smaller) {
    text =
        fmt::format("min({}{}, {})", smaller->scale == 1 ? "" : number_text(smaller->scale) + " ",
                    names[smaller->first], names[smaller->second]);
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (growths[i] == Growth{}) continue;
    text.append(text.empty() ? "" : " ").append(text_of(growths[i], names[i]));
  }
  return text;
}

Term power_term(std::size_t dimension, double power) {
  Term term;
  term.growths[dimension].power = power;
  return term;
}

std::vector<std::size_t> varying_dimensions(const Observations& observations) {
  std::vector<std::size_t> dimensions;
  for (std::size_t i = 0; i < kMaxDimensions; ++i) {
    const auto differs = [&](const Observation& other) {
      return other.at[i] != observations[0].at[i];
    };
    if (std::ranges::any_of(observations, differs)) dimensions.push_back(i);
  }
  return dimensions;
}

Point largest_point(const Observations& observations) {
  Point top{};
  for (const Observation& observation : observations) {
    for (std::size_t i = 0; i < kMaxDimensions; ++i) top[i] = std::max(top[i], observation.at[i]);
  }
  return top;
}

double most_bytes(const Observations& observations) {
  double most = 0;
  for (const Observation& observation : observations) most = std::max(most, observation.bytes);
  return most;
}

double reach_beyond(const Point& top, const Point& point) {
  double reach = 1;
  for (std::size_t i = 0; i < kMaxDimensions; ++i) reach *= std::max(1.0, point[i] / top[i]);
  return reach;
}

std::vector<Term> candidate_terms(const Observations& observations) {
  const std::vector<std::size_t> dimensions = varying_dimensions(observations);
  std::vector<Term> terms(1);
  for (const std::size_t dimension : dimensions) {
    const std::size_t before = terms.size();
    for (std::size_t i = 0; i < before; ++i) {
      for (const Growth& growth : kGrowths) {
        Term term = terms[i];
        term.growths[dimension] = growth;
        if (term.cost() <= kMostCost) terms.push_back(term);
      }
    }
  }
  terms.erase(terms.begin());
  for (const std::size_t first : dimensions) {
    for (const std::size_t second : dimensions) {
      if (first < second) add_smaller_terms(observations, first, second, terms);
    }
  }
  std::ranges::stable_sort(terms, {}, &Term::cost);
  return terms;
}

std::string number_text(double number) {
  const double whole = std::round(number);
  const bool is_whole = whole >= 1000 || (whole >= 1 && std::abs(number - whole) < 1e-4 * whole);
  if (!is_whole || whole >= 1e15) return fmt::format("{:.4g}", number);
  std::string digits = fmt::format("{:.0f}", whole);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

}  // namespace peakmark::forecast
