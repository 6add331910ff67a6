// Tries the explanations of some observations, from the most certain to the least.

#include <algorithm>
#include <cmath>

#include "predict/laws/law.hpp"

namespace peakmark::forecast {
namespace {

constexpr double kMostMisfit = 0.12;
constexpr double kCloseMisfit = 0.025;
constexpr double kMostCreep = 0.25;
/// A few observations do not reach the ends of their scatter.
constexpr double kScatterMargin = 1.5;
constexpr double kErraticMargin = 2;

bool is_octaves_below(const Point& point, const Point& top) {
  for (std::size_t i = 0; i < kMaxDimensions; ++i) {
    const double octaves = std::log2(top[i] / point[i]);
    if (std::abs(octaves - std::round(octaves)) > 1e-9) return false;
  }
  return true;
}

void follow(CurveChoice choice, const Observations& observations, Law& law) {
  law.shape = Law::Shape::curve;
  law.curve = std::move(choice.best);
  law.alternatives = std::move(choice.alternatives);
  for (const auto& [at, bytes] : observations) {
    const double expected = law.curve.at(at);
    // A small run's error counts as the share that it would be of a larger one.
    const double scale = std::max({expected, law.most_bytes / 4, 1.0});
    const double factor = std::max(0.0, 1 + kScatterMargin * (bytes - expected) / scale);
    law.under = std::min(law.under, factor);
    law.over = std::max(law.over, factor);
  }
}

/// Rounding to powers of two repeats in each octave, so sizes that are octaves apart show the law
/// without it. The other sizes then show how far it strays.
std::optional<CurveChoice> exact_over_octaves(const Observations& observations, const Point& top) {
  Observations octaves;
  std::ranges::copy_if(observations, std::back_inserter(octaves),
                       [&](const Observation& one) { return is_octaves_below(one.at, top); });
  if (octaves.size() < 4 || octaves.size() == observations.size() ||
      varying_dimensions(octaves) != varying_dimensions(observations)) {
    return std::nullopt;
  }
  CurveChoice choice = choose_curve(octaves);
  const auto is_near = [&](const Observation& one) {
    return std::abs(one.bytes - choice.best.at(one.at)) <= 0.25 * one.bytes;
  };
  const bool holds = choice.best.is_exact() && choice.best.spare_observations >= 2 &&
                     std::ranges::all_of(observations, is_near);
  return holds ? std::optional(std::move(choice)) : std::nullopt;
}

/// Leaves out the smallest runs, if the rest then follow a law far better: a cap was reached, or a
/// starting size outgrown. Returns how many.
std::size_t prefer_tail(const Observations& observations, CurveChoice& choice) {
  std::size_t dropped = 0;
  for (std::size_t first = 1; first + 3 <= observations.size() && !choice.best.is_exact();
       ++first) {
    const double span = reach_beyond(observations[first].at, observations.back().at);
    if (span < 2) break;
    CurveChoice tail = choose_curve(
        {observations.begin() + static_cast<std::ptrdiff_t>(first), observations.end()});
    // A short stretch of noisy bytes fits any growth.
    const bool is_telling = span >= 4 || tail.best.misfit <= kCloseMisfit || tail.best.order() == 0;
    const bool is_better =
        beats(tail.best, choice.best, 0.01) && 2 * tail.best.misfit < choice.best.misfit;
    if (!is_telling || !is_better || tail.best.spare_observations < 2) continue;
    choice = std::move(tail);
    dropped = first;
  }
  return dropped;
}

bool ends_level(const Observations& observations) {
  const Observation& last = observations.back();
  return std::ranges::any_of(observations, [&](const Observation& one) {
    return one.bytes >= last.bytes && reach_beyond(one.at, last.at) >= 1.15;
  });
}

/// A clean rise and then a level stretch of less than an octave: a cap, or else a step.
bool follow_late_cap(const Observations& observations, Law& law) {
  const auto level = std::ranges::find(observations, law.most_bytes, &Observation::bytes);
  const auto is_level = [&](const Observation& one) { return one.bytes == law.most_bytes; };
  if (level - observations.begin() < 2 || observations.end() - level < 3 ||
      !std::all_of(level, observations.end(), is_level)) {
    return false;
  }
  Curve rise = choose_curve({observations.begin(), level}).best;
  if (rise.misfit > kCloseMisfit || rise.order() == 0) return false;
  for (Curve::Part& part : rise.parts) part.factor *= 2;
  follow({choose_curve({level, observations.end()}).best, {rise}}, {}, law);
  law.head.assign(observations.begin(), level + 1);
  return true;
}

/// The line through the last three runs, if they lie on it far more closely than `best` or
/// rounding explains. A line that bends, as when numbers gain a digit, would pass for a cubic.
std::optional<Curve> last_line(const Observations& observations, const Curve& best) {
  if (observations.size() < 5 || best.misfit < 1e-3) return std::nullopt;
  const std::size_t axis = varying_dimensions(observations)[0];
  const Observation& first = observations[observations.size() - 3];
  const Observation& middle = observations[observations.size() - 2];
  const Observation& last = observations.back();
  const double slope = (last.bytes - first.bytes) / (last.at[axis] - first.at[axis]);
  Curve line{{{power_term(axis, 1), slope}, {Term{}, last.bytes - slope * last.at[axis]}}};
  const double error = std::max(std::abs(line.at(middle.at) - middle.bytes), unit_of(observations));
  line.misfit = error / last.bytes;
  const bool is_spread =
      std::min(middle.at[axis] / first.at[axis], last.at[axis] / middle.at[axis]) >= 1.1;
  const bool holds = slope > 0 && is_spread && line.misfit < best.misfit / 500;
  return holds ? std::optional(line) : std::nullopt;
}

/// Bytes for each item that crept up over the last two octaves may go on doing so.
void allow_for_creep(const Observations& observations, Law& law) {
  const std::size_t axis = varying_dimensions(observations)[0];
  const Observation& last = observations.back();
  const Observation* from = &observations.front();
  for (const Observation& one : observations) {
    if (one.at[axis] <= last.at[axis] / 4) from = &one;
  }
  if (from->bytes <= 0 || last.bytes <= 0 || law.curve.cost() == 0) return;
  Term term = std::ranges::max(law.curve.terms(), {}, &Term::order);
  const double rise = last.bytes / (from->bytes + unit_of(observations));
  const double creep = std::log(rise * term.at(from->at) / term.at(last.at)) /
                       std::log(last.at[axis] / from->at[axis]);
  // A far steeper rise is that of a site that started late.
  if (!(creep > 0 && creep <= kMostCreep)) return;
  term.growths[axis].power += creep;
  law.alternatives.push_back({{{term, last.bytes / term.at(last.at)}}});
}

/// Sets the parameters that never change the bytes to 1, and keeps one of each observation.
void drop_irrelevant_parameters(Observations& observations, Law& law) {
  for (const std::size_t dimension : varying_dimensions(observations)) {
    Observations merged = observations;
    for (Observation& one : merged) one.at[dimension] = 1;
    std::ranges::sort(merged);
    merged.erase(std::unique(merged.begin(), merged.end()), merged.end());
    const bool is_irrelevant =
        merged.size() > 1 && merged.size() < observations.size() &&
        std::ranges::adjacent_find(merged, {}, &Observation::at) == merged.end();
    if (!is_irrelevant) continue;
    observations = std::move(merged);
    law.is_irrelevant[dimension] = true;
  }
}

/// Whether the runs in the top octave of some parameter hold clearly more than all the others.
bool grows(const Observations& observations, const Point& top) {
  return std::ranges::any_of(varying_dimensions(observations), [&](std::size_t dimension) {
    std::optional<double> lower;
    for (const auto& [at, bytes] : observations) {
      if (at[dimension] <= top[dimension] / 4) lower = std::max(lower.value_or(0), bytes);
    }
    return !lower || most_bytes(observations) > 1.5 * *lower;
  });
}

}  // namespace

bool are_octaves_apart(const Observations& observations) {
  const Point top = largest_point(observations);
  return std::ranges::all_of(observations,
                             [&](const Observation& one) { return is_octaves_below(one.at, top); });
}

Law find_law(Observations observations) {
  std::ranges::sort(observations);
  Law law{.top = largest_point(observations), .most_bytes = most_bytes(observations)};
  if (observations.size() < 2) return law;

  drop_irrelevant_parameters(observations, law);
  const Point top = largest_point(observations);
  CurveChoice choice = choose_curve(observations);
  if (choice.best.is_exact()) {
    follow(std::move(choice), {}, law);
    return law;
  }
  if (const std::optional<Steps> steps = find_steps(observations)) {
    law.shape = Law::Shape::steps;
    law.steps = *steps;
    return law;
  }
  if (std::optional<CurveChoice> exact = exact_over_octaves(observations, top)) {
    follow(std::move(*exact), observations, law);
    return law;
  }

  const bool has_one_parameter = varying_dimensions(observations).size() == 1;
  auto first =
      static_cast<std::ptrdiff_t>(has_one_parameter ? prefer_tail(observations, choice) : 0);
  if (const auto line = has_one_parameter ? last_line(observations, choice.best) : std::nullopt) {
    choice = {*line};
    first = std::ssize(observations) - 3;
  }
  if (has_one_parameter && !choice.best.is_exact() && follow_late_cap(observations, law))
    return law;
  const bool is_runaway =
      has_one_parameter && choice.best.order() > 3.2 && choice.best.misfit > 1e-3;
  if (choice.best.misfit <= kMostMisfit && !is_runaway) {
    follow(std::move(choice), {observations.begin() + first, observations.end()}, law);
    if (first > 0) law.head.assign(observations.begin(), observations.begin() + first + 1);
    if (has_one_parameter) allow_for_creep(observations, law);
    if (has_one_parameter && ends_level(observations)) {
      law.possible_cap = observations.back().bytes * law.under;
    }
  } else if (!grows(observations, top)) {
    law.shape = Law::Shape::erratic;
    for (const Observation& one : observations) {
      law.curve.add(Term{}, one.bytes / static_cast<double>(observations.size()));
    }
    law.over = kErraticMargin;
  }
  return law;
}

}  // namespace peakmark::forecast
