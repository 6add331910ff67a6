#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace peakmark::forecast {

inline constexpr std::size_t kMaxDimensions = 3;

/// A value above 0 for each parameter that is predicted over, and 1 for the unused places.
using Point = std::array<double, kMaxDimensions>;
using ParameterNames = std::vector<std::string>;

struct Observation {
  Point at;
  double bytes = 0;

  auto operator<=>(const Observation&) const = default;
};
using Observations = std::vector<Observation>;

/// x^power, times log2(x) if `has_log`.
struct Growth {
  double power = 0;
  bool has_log = false;

  bool operator==(const Growth&) const = default;
};

/// min(scale * x[first], x[second]).
struct Smaller {
  std::size_t first = 0;
  std::size_t second = 0;
  double scale = 1;

  bool operator==(const Smaller&) const = default;
};

/// A product of one growth for each parameter. The default is the constant 1.
struct Term {
  std::array<Growth, kMaxDimensions> growths;
  std::optional<Smaller> smaller;

  bool operator==(const Term&) const = default;

  [[nodiscard]] bool is_constant() const { return *this == Term{}; }
  [[nodiscard]] double at(const Point& point) const;
  /// The sum of its powers, with a little for each logarithm.
  [[nodiscard]] double order() const;
  /// How unusual it is. Of two terms that fit alike, the cheaper is believed.
  [[nodiscard]] double cost() const;
  /// "n^2", "n log2(n)", "min(n, cap)"; empty for the constant.
  [[nodiscard]] std::string text(const ParameterNames& names) const;
};

[[nodiscard]] Term power_term(std::size_t dimension, double power);

/// The places of a Point in which the observations differ.
[[nodiscard]] std::vector<std::size_t> varying_dimensions(const Observations& observations);
[[nodiscard]] Point largest_point(const Observations& observations);
[[nodiscard]] double most_bytes(const Observations& observations);
/// The product of the factors by which `point` is beyond `top`; 1 if it is not.
[[nodiscard]] double reach_beyond(const Point& top, const Point& point);

/// Every term but the constant that a law may use for these observations, cheapest first.
[[nodiscard]] std::vector<Term> candidate_terms(const Observations& observations);

/// "8,192", "0.125", "3e-05".
[[nodiscard]] std::string number_text(double number);

}  // namespace peakmark::forecast
