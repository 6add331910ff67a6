#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "predict/laws/term.hpp"

namespace peakmark::forecast {

/// A misfit this small is the arithmetic's own.
inline constexpr double kExactMisfit = 1e-9;

/// A sum of terms.
struct Curve {
  struct Part {
    Term term;
    double factor = 0;
  };

  std::vector<Part> parts;
  /// The typical relative error of an observation, allowing for the factors that were fitted.
  double misfit = 0;
  int spare_observations = 0;  ///< Beyond those that the factors used up.

  [[nodiscard]] bool is_exact() const { return misfit <= kExactMisfit; }
  [[nodiscard]] double signed_at(const Point& point) const;
  [[nodiscard]] double at(const Point& point) const { return std::max(signed_at(point), 0.0); }
  [[nodiscard]] double order() const;
  [[nodiscard]] double cost() const;
  [[nodiscard]] std::vector<Term> terms() const;
  void add(const Term& term, double factor);
  /// "4 n^2 + 8,192 n + 48.0 MiB", without the parts that are negligible at `point`.
  [[nodiscard]] std::string text(const ParameterNames& names, const Point& point) const;
};

/// The size of the units that the bytes come in, such as whole blocks or pages.
[[nodiscard]] double unit_of(const Observations& observations);

/// Least squares of the relative errors. Empty if the observations cannot tell the terms apart or
/// leave none to spare, or if a factor is negative where no program would have one.
[[nodiscard]] std::optional<Curve> fit_curve(const Observations& observations,
                                             const std::vector<Term>& terms);

/// Least squares of the errors in bytes, which its misfit is then in. Factors may have any sign.
[[nodiscard]] std::optional<Curve> fit_bytes(const Observations& observations,
                                             const std::vector<Term>& terms);

struct CurveChoice {
  Curve best;  ///< The simplest that no longer one beats by more than chance would.
  std::vector<Curve> alternatives;  ///< Others that the observations do not rule out.
};

/// Needs two observations or more.
[[nodiscard]] CurveChoice choose_curve(const Observations& observations);

/// Whether `longer` fits so much better than `shorter` that luck would do it with this chance.
[[nodiscard]] bool beats(const Curve& longer, const Curve& shorter, double chance);

}  // namespace peakmark::forecast
