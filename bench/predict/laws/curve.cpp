#include "predict/laws/curve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <peakmark/size.hpp>

namespace peakmark::forecast {
namespace {

using Column = std::vector<double>;

/// Keeps the smallest runs, whose relative errors are largest, from deciding the fit.
constexpr double kErrorFloorShare = 0.05;

double dot(const Column& a, const Column& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Takes the part along `unit` out of `column`, and returns it.
double remove_part(Column& column, const Column& unit) {
  const double part = dot(column, unit);
  for (std::size_t i = 0; i < column.size(); ++i) column[i] -= part * unit[i];
  return part;
}

/// By modified Gram-Schmidt. Leaves the residual in `target`.
std::optional<Column> least_squares(std::vector<Column> columns, Column& target) {
  const std::size_t count = columns.size();
  std::vector<double> triangle(count * count);
  Column factors(count);
  for (std::size_t j = 0; j < count; ++j) {
    const double length_before = std::sqrt(dot(columns[j], columns[j]));
    for (std::size_t i = 0; i < j; ++i) {
      triangle[i * count + j] = remove_part(columns[j], columns[i]);
    }
    const double length = std::sqrt(dot(columns[j], columns[j]));
    if (!(length > 1e-7 * length_before)) return std::nullopt;
    for (double& value : columns[j]) value /= length;
    triangle[j * count + j] = length;
    factors[j] = remove_part(target, columns[j]);
  }
  for (std::size_t j = count; j-- > 0;) {
    for (std::size_t i = j + 1; i < count; ++i) factors[j] -= triangle[j * count + i] * factors[i];
    factors[j] /= triangle[j * count + j];
  }
  return factors;
}

std::optional<Curve> fit_weighted(const Observations& observations, const std::vector<Term>& terms,
                                  const Column& weights) {
  if (observations.size() <= terms.size()) return std::nullopt;
  std::vector<Column> columns(terms.size(), Column(observations.size()));
  Column target(observations.size());
  for (std::size_t row = 0; row < observations.size(); ++row) {
    const auto& [at, bytes] = observations[row];
    target[row] = weights[row] * bytes;
    for (std::size_t j = 0; j < terms.size(); ++j) columns[j][row] = weights[row] * terms[j].at(at);
  }
  const std::optional<Column> factors = least_squares(std::move(columns), target);
  if (!factors) return std::nullopt;

  Curve curve;
  for (std::size_t j = 0; j < terms.size(); ++j) curve.parts.push_back({terms[j], (*factors)[j]});
  curve.spare_observations = static_cast<int>(observations.size() - terms.size());
  curve.misfit = std::max(kExactMisfit, std::sqrt(dot(target, target) / curve.spare_observations));
  return curve;
}

/// Programs do compute n (n - 1) / 2, but with noise a negative part only bends a wrong law to fit.
bool has_plausible_signs(const Curve& curve, double most) {
  const double order = curve.order();
  return std::ranges::all_of(curve.parts, [&](const Curve::Part& part) {
    if (part.factor >= 0) return true;
    if (curve.is_exact() && curve.spare_observations >= 2) return part.term.order() < order;
    return part.term.is_constant() && order > 0 && -part.factor <= kErrorFloorShare * most;
  });
}

}  // namespace

double Curve::signed_at(const Point& point) const {
  double sum = 0;
  for (const auto& [term, factor] : parts) sum += factor * term.at(point);
  return sum;
}

double Curve::order() const {
  double highest = 0;
  for (const Part& part : parts) highest = std::max(highest, part.term.order());
  return highest;
}

double Curve::cost() const {
  double sum = 0;
  for (const Part& part : parts) sum += part.term.cost();
  return sum;
}

std::vector<Term> Curve::terms() const {
  std::vector<Term> all;
  all.reserve(parts.size());
  for (const Part& part : parts) all.push_back(part.term);
  return all;
}

void Curve::add(const Term& term, double factor) {
  const auto same = std::ranges::find(parts, term, &Part::term);
  if (same == parts.end()) {
    parts.push_back({term, factor});
  } else {
    same->factor += factor;
  }
}

std::string Curve::text(const ParameterNames& names, const Point& point) const {
  std::vector<Part> sorted = parts;
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const Part& part) { return part.term.order(); });
  std::string text;
  for (const auto& [term, factor] : sorted) {
    const double size = std::abs(factor);
    if (size * term.at(point) <= 1e-4 * at(point)) continue;
    if (!text.empty() || factor < 0) text += factor < 0 ? " - " : " + ";
    if (term.is_constant()) {
      text += format_size(std::llround(std::min(size, 0x1p62)));
    } else {
      const std::string number = number_text(size);
      text += (number == "1" ? "" : number + " ") + term.text(names);
    }
  }
  return text.empty() ? "0" : text;
}

double unit_of(const Observations& observations) {
  std::int64_t unit = 0;
  for (const Observation& one : observations) {
    const double difference = std::abs(one.bytes - observations[0].bytes);
    if (difference > 0x1p53 || difference != std::floor(difference)) return 0;
    unit = std::gcd(unit, static_cast<std::int64_t>(difference));
  }
  return static_cast<double>(unit);
}

std::optional<Curve> fit_bytes(const Observations& observations, const std::vector<Term>& terms) {
  return fit_weighted(observations, terms, Column(observations.size(), 1));
}

std::optional<Curve> fit_curve(const Observations& observations, const std::vector<Term>& terms) {
  const double most = most_bytes(observations);
  const double floor = most > 0 ? kErrorFloorShare * most : 1;
  Column weights;
  for (const Observation& one : observations) weights.push_back(1 / (std::abs(one.bytes) + floor));
  std::optional<Curve> curve = fit_weighted(observations, terms, weights);
  if (!curve) return std::nullopt;
  // Unless it is exact, a fit that is closer than rounding to whole units allows is only luck.
  if (!curve->is_exact()) {
    const double mean_square_weight = dot(weights, weights) / static_cast<double>(weights.size());
    curve->misfit =
        std::max(curve->misfit, unit_of(observations) * std::sqrt(mean_square_weight / 12));
  }
  return has_plausible_signs(*curve, most) ? curve : std::nullopt;
}

}  // namespace peakmark::forecast
