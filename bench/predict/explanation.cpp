#include "predict/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "predict/resident/growing_lines.hpp"

namespace peakmark::forecast {
namespace {

constexpr int kCurvePoints = 48;
constexpr std::size_t kMostSites = 8;
/// A site is listed if it is this much of the peak anywhere on the curve.
constexpr double kLeastShare = 0.01;

std::vector<double> curve_sizes(const Observations& measured, const Question& question) {
  std::set<double> sizes = {question.target[question.axis]};
  for (const Observation& run : measured) sizes.insert(run.at[question.axis]);
  const double first = *sizes.begin();
  const double span = *sizes.rbegin() / first;
  for (int i = 1; i < kCurvePoints; ++i) {
    const double size = first * std::pow(span, static_cast<double>(i) / kCurvePoints);
    sizes.insert(size >= 100 ? std::round(size) : size);
  }
  return {sizes.begin(), sizes.end()};
}

std::size_t largest_of(const std::vector<double>& shares) {
  return static_cast<std::size_t>(std::ranges::max_element(shares) - shares.begin());
}

/// What a peak is made of.
struct Parts {
  std::function<std::vector<double>(const Point&)> bytes_at;
  std::function<SiteShare(std::size_t)> describe;
};

Parts sites_of(const PeakModel& peak, const Question& question) {
  return {[&](const Point& point) { return peak.shares_at(point); },
          [&](std::size_t site) {
            const Law& law = peak.sites()[site].law;
            auto [blame, owner] = question.sites.name_of(peak.sites()[site].key);
            return SiteShare{.owner = std::move(owner),
                             .blame = std::move(blame),
                             .law = law.text(question.series.parameters, question.target),
                             .grows = law.shape == Law::Shape::steps ||
                                      (law.is_found() && law.curve.cost() > 0)};
          }};
}

Parts lines_of(const GrowingLines& growth, const Question& question) {
  return {[&](const Point& point) { return growth.bytes_at(point); },
          [&](std::size_t place) {
            // One that is no part of the target's peak has the law of the runs'.
            const Point at =
                growth.bytes_at(question.target)[place] > 0 ? question.target : question.series.top;
            const GrowingLines::Line& line = growth.lines()[place];
            auto [blame, owner] = question.sites.name_of(line.key);
            return SiteShare{.owner = std::move(owner),
                             .blame = std::move(blame),
                             .law = growth.laws_at(at)[place].text(question.series.parameters, at),
                             .grows = true,
                             .kind = line.kind,
                             .processes = line.processes};
          }};
}

std::optional<double> takeover(const Parts& parts, std::size_t site, const Question& question,
                               const std::vector<CurvePoint>& curve) {
  const auto leads = [&](double size) {
    return largest_of(parts.bytes_at(question.at(size))) == site;
  };
  const double target = question.target[question.axis];
  for (std::size_t i = curve.size(); i-- > 0;) {
    if (curve[i].size >= target || leads(curve[i].size)) continue;
    const double before = curve[i].size >= 100 ? std::floor(curve[i].size) : curve[i].size;
    // It draws level at the last size at which it does not lead by a byte.
    return last_size_where(before, curve[i + 1].size,
                           [&](double size) { return !leads(size * (1 - 1e-6)); });
  }
  return std::nullopt;
}

std::vector<SiteShare> site_shares(const Parts& parts, const Question& question,
                                   const std::vector<CurvePoint>& curve) {
  const std::vector<double> at_target = parts.bytes_at(question.target);
  std::vector<std::vector<double>> along;
  std::vector<double> best_share(at_target.size());
  for (const CurvePoint& point : curve) {
    const std::vector<double>& shares = along.emplace_back(parts.bytes_at(question.at(point.size)));
    for (std::size_t site = 0; site < shares.size(); ++site) {
      best_share[site] =
          std::max(best_share[site], shares[site] / std::max(point.bytes.estimate, 1.0));
    }
  }
  std::vector<std::size_t> listed(at_target.size());
  std::iota(listed.begin(), listed.end(), 0);
  std::erase_if(listed, [&](std::size_t site) { return best_share[site] < kLeastShare; });
  const double total = std::max(1.0, std::reduce(at_target.begin(), at_target.end()));
  std::ranges::stable_sort(listed, std::greater(), [&](std::size_t site) {
    return 2 * at_target[site] / total + best_share[site] / 4;
  });
  listed.resize(std::min(listed.size(), kMostSites));
  std::ranges::stable_sort(listed, std::greater(),
                           [&](std::size_t site) { return at_target[site]; });

  std::vector<SiteShare> sites;
  for (const std::size_t site : listed) {
    SiteShare share = parts.describe(site);
    share.bytes = at_target[site];
    if (sites.empty() && share.grows) share.takes_over_at = takeover(parts, site, question, curve);
    for (const std::vector<double>& shares : along) share.curve.push_back(shares[site]);
    sites.push_back(std::move(share));
  }
  return sites;
}

std::string lawless_reason(const Estimator& estimator, const Question& question) {
  if (estimator.peak == nullptr) return "A site grows faster than any law.";
  for (const SiteLaw& site : estimator.peak->sites()) {
    if (std::isfinite(site.at(question.target).high)) continue;
    const Frame blame = question.sites.name_of(site.key).blame;
    if (blame.function.empty()) break;
    return fmt::format("No law fits what {}{} holds.", blame.function,
                       blame.line == 0 ? "" : fmt::format(" at {}:{}", blame.file, blame.line));
  }
  return "No law fits the runs.";
}

}  // namespace

double last_size_where(double holds_at, double fails_at, const std::function<bool(double)>& holds) {
  const bool is_whole = holds_at == std::floor(holds_at) && fails_at == std::floor(fails_at);
  for (int round = 0; round < 64; ++round) {
    const double middle = std::midpoint(holds_at, fails_at);
    const double size = is_whole ? std::floor(middle) : middle;
    if (size == holds_at || size == fails_at) break;
    (holds(size) ? holds_at : fails_at) = size;
  }
  return holds_at;
}

MetricPrediction explain(const Estimator& estimator, const Question& question) {
  MetricPrediction metric{.name = estimator.name,
                          .bytes = estimator.at(question.target),
                          .unknown_reason = estimator.unknown_reason,
                          .holdout_miss = estimator.holdout_miss,
                          .noise = estimator.noise};
  for (const auto& [at, bytes] : estimator.measured) {
    metric.points.push_back({at[question.axis], bytes, at == question.at(at[question.axis])});
  }
  if (!metric.bytes) {
    if (estimator.model) metric.unknown_reason = lawless_reason(estimator, question);
    return metric;
  }
  metric.formula = estimator.formula;
  for (const double size : curve_sizes(estimator.measured, question)) {
    if (const auto bytes = estimator.at(question.at(size))) metric.curve.push_back({size, *bytes});
  }
  if (estimator.peak != nullptr) {
    metric.sites = site_shares(sites_of(*estimator.peak, question), question, metric.curve);
  } else if (estimator.name == metric::kPeakFootprint) {
    const GrowingLines growth(estimator.resident, question.sites);
    metric.sites = site_shares(lines_of(growth, question), question, metric.curve);
  }
  return metric;
}

}  // namespace peakmark::forecast
