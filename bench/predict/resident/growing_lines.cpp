#include "predict/resident/growing_lines.hpp"

#include <algorithm>
#include <cmath>

namespace peakmark::forecast {
namespace {

/// Holders are sampled, so a smaller part of the trend is noise.
constexpr double kLeastShareOfTrend = 0.1;

}  // namespace

GrowingLines::GrowingLines(std::shared_ptr<const ResidentModel> model, const SiteNames& names)
    : model_(std::move(model)), names_(names) {
  for (const auto& [site, bytes] : model_->growing_sites_at(model_->runs().back().at)) {
    line_of_site_.push_back(place_of(site->key, Holding::line));
  }
  share_out_trend();
}

std::size_t GrowingLines::place_of(SiteKey key, Holding kind) {
  if (kind == Holding::arena_slack) kind = Holding::slack;
  const auto [place, is_new] = places_.try_emplace({kind, names_.line_key_of(key)}, lines_.size());
  if (is_new) lines_.push_back({key, kind});
  return place->second;
}

void GrowingLines::share_out_trend() {
  const std::vector<ResidentRun>& runs = model_->runs();
  const Curve& trend = model_->other_growth();
  double mean = 0;
  for (const ResidentRun& run : runs) mean += trend.at(run.at) / static_cast<double>(runs.size());
  double variance = 0;
  for (const ResidentRun& run : runs) variance += std::pow(trend.at(run.at) - mean, 2);

  // The slope of each line against the trend: by what its noisy sites asked for, which is exact,
  // and by what it held resident beyond its lawful sites.
  std::map<std::size_t, double> requested;
  std::map<std::size_t, double> resident;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const auto& [at, bytes, result, table] = runs[run];
    const double weight = variance > 0 ? (trend.at(at) - mean) / variance : 0;
    for (const FootprintHolder& holder : result->profile.holders) {
      const std::size_t place = place_of(names_.key_of(table, holder.stack), holder.kind);
      resident[place] += weight * static_cast<double>(holder.bytes);
      int& processes = lines_[place].processes;
      processes = std::max(processes, processes_holding(holder, runs[run]));
    }
    for (std::size_t i = 0; const LawfulSites::Share& share : model_->growing_sites_at(at)) {
      resident[line_of_site_[i++]] -= weight * share.bytes;
    }
    for (const LawfulSites& kind : model_->sites()) {
      for (const SiteLaw* site : kind.noisy_sites()) {
        requested[place_of(site->key, Holding::line)] += weight * site->usages[run].bytes_at_peak;
      }
    }
  }
  if (variance == 0) return;

  // What was not traced in time is most likely more of the rest.
  const std::size_t unseen = place_of(SiteNames::kUnknown, Holding::unseen);
  double sum = 0;
  for (std::size_t place = 0; place < lines_.size(); ++place) {
    const double slope = std::max(requested[place], resident[place]);
    if (place != unseen && slope >= kLeastShareOfTrend) sum += lines_[place].share_of_trend = slope;
  }
  if (sum < 2 * kLeastShareOfTrend) sum += lines_[unseen].share_of_trend = 1 - sum;
  for (Line& line : lines_) line.share_of_trend /= sum;
}

std::vector<double> GrowingLines::bytes_at(const Point& point) const {
  std::vector<double> bytes;
  for (const Curve& law : laws_at(point)) bytes.push_back(law.at(point));
  return bytes;
}

std::vector<Curve> GrowingLines::laws_at(const Point& point) const {
  std::vector<Curve> laws(lines_.size());
  const auto add = [&](std::size_t line, const Curve& curve, double scale) {
    for (const auto& [term, factor] : curve.parts) {
      if (!term.is_constant()) laws[line].add(term, factor * scale);
    }
  };
  for (std::size_t i = 0; const auto& [site, bytes] : model_->growing_sites_at(point)) {
    const std::size_t line = line_of_site_[i++];
    if (bytes > 0) add(line, site->law.curve, bytes / std::max(site->law.curve.at(point), 1.0));
  }
  for (std::size_t line = 0; line < lines_.size(); ++line) {
    if (lines_[line].share_of_trend > 0)
      add(line, model_->other_growth(), lines_[line].share_of_trend);
  }
  return laws;
}

}  // namespace peakmark::forecast
