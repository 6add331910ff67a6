// Chooses among the curves that fit some observations.

#include <algorithm>
#include <cmath>

#include "predict/laws/curve.hpp"

namespace peakmark::forecast {
namespace {

constexpr std::size_t kMostTerms = 4;
/// How many of the best curves of one length are tried with a further term.
constexpr std::size_t kBeamWidth = 12;
/// Small, because there are many candidates and a spurious term is multiplied by the reach.
constexpr double kChanceToBelieve = 0.002;
constexpr double kChanceToSuspect = 0.05;
/// The costlier of two curves of one length must fit this much better, for each unit of cost.
constexpr double kMisfitPerCost = 1.5;
constexpr double kHighestFreePower = 6;

using Curves = std::vector<Curve>;

double score(const Curve& curve) { return curve.misfit * std::pow(kMisfitPerCost, curve.cost()); }

/// Nearly every site has some overhead, so a constant needs far less proof than another term.
bool only_adds_constant(const Curve& longer, const Curve& shorter) {
  std::vector<Term> terms = shorter.terms();
  terms.emplace_back();
  return std::ranges::is_permutation(longer.terms(), terms);
}

/// The best curves that are one of `starts` and one more term, best first.
Curves lengthen(const Observations& observations, const std::vector<std::vector<Term>>& starts,
                const std::vector<Term>& candidates) {
  Curves all;
  for (std::vector<Term> terms : starts) {
    terms.emplace_back();
    for (const Term& term : candidates) {
      if (std::find(terms.begin(), terms.end() - 1, term) != terms.end() - 1) continue;
      terms.back() = term;
      if (auto curve = fit_curve(observations, terms)) all.push_back(std::move(*curve));
    }
  }
  std::ranges::stable_sort(all, {}, score);
  Curves kept;
  for (Curve& curve : all) {
    const std::vector<Term> terms = curve.terms();
    const auto is_same = [&](const Curve& other) {
      return std::ranges::is_permutation(other.terms(), terms);
    };
    if (std::ranges::none_of(kept, is_same)) kept.push_back(std::move(curve));
    if (kept.size() == kBeamWidth) break;
  }
  return kept;
}

/// a x^p, with or without a constant, for the best p. It exposes a law that lies between two of
/// the usual ones, which their sum would match over the measured range and then miss by far.
std::optional<Curve> fit_free_power(const Observations& observations, std::size_t dimension,
                                    bool has_constant) {
  std::optional<Curve> best;
  double best_power = 0;
  const auto try_power = [&](double power) {
    std::vector<Term> terms = {power_term(dimension, power)};
    if (has_constant) terms.emplace_back();
    const std::optional<Curve> curve = fit_curve(observations, terms);
    if (!curve || (best && curve->misfit >= best->misfit)) return;
    best = curve;
    best_power = power;
  };
  constexpr double kCoarseStep = 0.25;
  for (int i = 1; i * kCoarseStep <= kHighestFreePower; ++i) try_power(i * kCoarseStep);
  for (int halvings = 1; best && halvings <= 12; ++halvings) {
    const double middle = best_power;
    try_power(middle - std::ldexp(kCoarseStep, -halvings));
    try_power(middle + std::ldexp(kCoarseStep, -halvings));
  }
  if (!best || best->spare_observations < 2) return std::nullopt;
  // The power used up one more observation.
  const double spare = best->spare_observations--;
  if (!best->is_exact()) best->misfit *= std::sqrt(spare / (spare - 1));
  return best;
}

/// A trend that hides in the noise of a flat site still adds up over a long reach.
Curves alternatives_to_constant(const Observations& observations) {
  Curves alternatives;
  for (const std::size_t dimension : varying_dimensions(observations)) {
    if (auto line = fit_curve(observations, {Term{}, power_term(dimension, 1)})) {
      alternatives.push_back(std::move(*line));
    }
  }
  return alternatives;
}

Curves alternatives_to(const Curve& best, const Curves& tried, const Observations& observations) {
  if (best.parts.size() == 1 && best.parts[0].term.is_constant()) {
    return best.is_exact() ? Curves() : alternatives_to_constant(observations);
  }
  Curves alternatives;
  for (const Curve& curve : tried) {
    const bool is_longer = curve.spare_observations < best.spare_observations;
    const double chance = only_adds_constant(curve, best) ? 1 : kChanceToSuspect;
    const bool is_plausible =
        is_longer ? beats(curve, best, chance) : !beats(best, curve, 2 * kChanceToSuspect);
    const bool is_far_steeper = curve.order() > best.order() + 1.05;
    if (is_plausible && !is_far_steeper) alternatives.push_back(curve);
  }
  if (best.is_exact()) return alternatives;
  // How far the curve moves without any one observation stands for the doubt in its factors.
  for (std::size_t i = 0; i < observations.size(); ++i) {
    Observations others = observations;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
    if (auto curve = fit_curve(others, best.terms())) alternatives.push_back(std::move(*curve));
  }
  return alternatives;
}

}  // namespace

bool beats(const Curve& longer, const Curve& shorter, double chance) {
  // An idle term cuts the misfit by a factor f with a chance of about f^-spare.
  return longer.misfit * std::pow(chance, -1.0 / longer.spare_observations) < shorter.misfit;
}

CurveChoice choose_curve(const Observations& observations) {
  std::vector<Term> candidates = candidate_terms(observations);
  candidates.insert(candidates.begin(), Term{});
  Curve best = fit_curve(observations, {Term{}}).value_or(Curve{{{Term{}, 0}}, 1, 1});
  Curves tried;
  std::vector<std::vector<Term>> starts(1);
  for (std::size_t length = 1; length <= kMostTerms && !best.is_exact(); ++length) {
    const Curves curves = lengthen(observations, starts, candidates);
    if (curves.empty()) break;
    const double chance = only_adds_constant(curves[0], best) ? kChanceToSuspect : kChanceToBelieve;
    if (length == 1 || beats(curves[0], best, chance)) best = curves[0];
    starts.clear();
    // Most laws have a constant, however badly it fits alone.
    if (length == 1) starts.push_back({Term{}});
    for (const Curve& curve : curves) starts.push_back(curve.terms());
    tried.insert(tried.end(), curves.begin(), curves.end());
  }

  const std::vector<std::size_t> dimensions = varying_dimensions(observations);
  Curves free_powers;
  if (dimensions.size() == 1 && !best.is_exact()) {
    for (const bool has_constant : {false, true}) {
      const std::optional<Curve> curve = fit_free_power(observations, dimensions[0], has_constant);
      if (!curve) continue;
      if (beats(*curve, best, kChanceToBelieve)) best = *curve;
      free_powers.push_back(*curve);
    }
  }
  Curves alternatives = alternatives_to(best, tried, observations);
  for (const Curve& curve : free_powers) {
    const bool is_near = best.order() > 0 && curve.order() <= best.order() + 1;
    if (is_near && curve.misfit < best.misfit) alternatives.push_back(curve);
  }
  return {std::move(best), std::move(alternatives)};
}

}  // namespace peakmark::forecast
