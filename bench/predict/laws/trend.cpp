#include "predict/laws/trend.hpp"

#include <algorithm>
#include <cmath>

namespace peakmark::forecast {
namespace {

/// The kernel's counts waver by this much in a program that does the same each time.
constexpr double kJitterBytes = 96 << 10;
/// How many times smaller a further term must make the scatter.
constexpr double kGainOfLine = 1.3;
constexpr double kGainOfBend = 2.5;
constexpr std::size_t kRunsThatShowABend = 5;

double scatter_of(const Curve& curve) { return std::max(curve.misfit, kJitterBytes); }

/// A slope may hide in the scatter, but one within the kernel's jitter is taken for none.
bool is_level(const Curve& curve) { return curve.cost() == 0 && curve.misfit <= 2 * kJitterBytes; }

bool is_straight(const Term& term) {
  return !term.smaller && std::ranges::all_of(term.growths, [](const Growth& growth) {
    return growth == Growth{} || growth == Growth{1, false};
  });
}

/// Adds the term that explains most, for as long as one explains enough.
Curve fit_terms(const Observations& observations) {
  const std::size_t dimensions = varying_dimensions(observations).size();
  std::vector<Term> candidates = candidate_terms(observations);
  std::erase_if(candidates, [&](const Term& term) {
    // A root or a logarithm would turn a job's warming up into a promise.
    const bool may_bend =
        observations.size() >= kRunsThatShowABend && (dimensions > 1 || term.order() >= 2);
    return !is_straight(term) && !may_bend;
  });
  Curve best = fit_bytes(observations, {Term{}}).value_or(Curve());
  for (std::size_t round = 0; round <= dimensions; ++round) {
    const std::vector<Term> chosen = best.terms();
    // Bytes that are not level get a line in any case, against which a bend is then weighed.
    double to_beat = round == 0 && !is_level(best) ? HUGE_VAL : scatter_of(best) / kGainOfLine;
    for (const Term& term : candidates) {
      std::vector<Term> terms = chosen;
      terms.push_back(term);
      const std::optional<Curve> curve = fit_bytes(observations, terms);
      const double handicap = is_straight(term) ? 1 : kGainOfBend;
      // Nothing falls ever faster.
      if (curve && !is_straight(term) && curve->parts.back().factor < 0) continue;
      if (!curve || scatter_of(*curve) * handicap >= to_beat) continue;
      to_beat = scatter_of(*curve) * handicap;
      best = *curve;
    }
  }
  return best;
}

/// Through the runs from a share of the largest on.
std::optional<Curve> line_from(Observations observations, std::size_t axis, double share) {
  const double least = largest_point(observations)[axis] * share;
  std::erase_if(observations, [&](const Observation& one) { return one.at[axis] < least; });
  if (observations.size() < 3) return std::nullopt;
  return fit_bytes(observations, {Term{}, power_term(axis, 1)});
}

}  // namespace

Trend::Trend(const Observations& observations)
    : curve_(fit_terms(observations)), earlier_(curve_), top_(largest_point(observations)) {
  const std::vector<std::size_t> dimensions = varying_dimensions(observations);
  if (dimensions.size() != 1) return;
  // A cap was reached, or a starting size outgrown.
  const std::optional<Curve> late = line_from(observations, dimensions[0], 0.5);
  if (!late || scatter_of(*late) * kGainOfBend >= scatter_of(curve_)) return;
  curve_ = *late;
  earlier_ = line_from(observations, dimensions[0], 0.25).value_or(*late);
}

Interval Trend::change_to(const Point& point) const {
  const auto change_of = [&](const Curve& curve) {
    return curve.signed_at(point) - curve.signed_at(top_);
  };
  Interval change = Interval::exactly(change_of(curve_));
  change.include(change_of(earlier_));
  double reach = reach_beyond(top_, point);
  for (const Term& term : curve_.terms()) reach = std::max(reach, term.at(point) / term.at(top_));
  const double doubt = 2 * curve_.misfit * (is_level(curve_) ? 1 : reach);
  change.low -= doubt;
  change.high += doubt;
  return change;
}

}  // namespace peakmark::forecast
