#include "predict/resident/resident_model.hpp"

#include <algorithm>
#include <cmath>

namespace peakmark::forecast {
namespace {

/// A share of what is gained beyond the runs, for each doubling of the size.
struct Doubt {
  double for_each_octave;
  double most;

  [[nodiscard]] double after(double octaves) const {
    return std::min(for_each_octave * octaves, most);
  }
};

// Real programs level off more often than they steepen, and a law is surer than a trend.
constexpr Doubt kLawUnder{0.03, 0.15};
constexpr Doubt kLawOver{0.01, 0.05};
constexpr Doubt kTrendUnder{0.05, 0.4};
constexpr Doubt kTrendOver{0.04, 0.5};
/// The error of the measured figure itself.
constexpr double kFigureDoubt = 0.02;
/// Sites that rose by less than this share of the trend say nothing of it.
constexpr double kLeastRiseShare = 0.1;
/// Sites first grow into what the allocator already has, so a fall by less says nothing of later.
constexpr double kMostSlackBytes = 8 << 20;

std::vector<ResidentRun> take_odd_runs(std::vector<ResidentRun>& runs) {
  const auto is_regular = [all = runs](const ResidentRun& run) {
    return std::ranges::none_of(all, [&](const ResidentRun& larger) {
      return reach_beyond(larger.at, run.at) == 1 && run.bytes > 1.3 * larger.bytes + (4 << 20);
    });
  };
  // If many are odd, that is how the job goes.
  if (std::ranges::count_if(runs, is_regular) * 4 < std::ssize(runs) * 3) return {};
  const auto odd = std::stable_partition(runs.begin(), runs.end(), is_regular);
  std::vector<ResidentRun> taken(odd, runs.end());
  runs.erase(odd, runs.end());
  return taken;
}

/// How many processes have a site, and how many were seen to hold one line at once.
std::pair<double, double> processes_of(const ResidentRun& run, SiteKey key,
                                       const SiteNames& names) {
  const Profile& profile = run.result->profile;
  const auto having = std::ranges::count_if(profile.processes, [&](const Process& process) {
    return std::ranges::any_of(process.sites, [&](const Site& site) {
      return names.key_of(run.table, site.stack) == key;
    });
  });
  int at_once = 1;
  for (const FootprintHolder& holder : profile.holders) {
    if (holder.stack != kNoStack) at_once = std::max(at_once, processes_holding(holder, run));
  }
  return {std::max<double>(static_cast<double>(having), 1), at_once};
}

/// All that have the site if they ran together, so that more workers count, or else as a pool does.
Curve processes_at_once(const std::vector<ResidentRun>& runs, SiteKey key, const SiteNames& names) {
  Observations having;
  double most_at_once = 1;
  for (const ResidentRun& run : runs) {
    const auto [count, at_once] = processes_of(run, key, names);
    having.push_back({run.at, count});
    most_at_once = std::max(most_at_once, std::min(count, at_once));
  }
  const Curve law = choose_curve(having).best;
  return law.is_exact() && most_at_once == most_bytes(having) ? law
                                                              : Curve{{{Term{}, most_at_once}}};
}

}  // namespace

int processes_holding(const FootprintHolder& holder, const ResidentRun& run) {
  const auto bytes = static_cast<double>(holder.bytes);
  if (holder.processes == 1 || bytes < run.bytes / 100) return 1;
  std::int64_t most_in_one = 0;
  for (const Process& process : run.result->profile.processes) {
    for (const Site& site : process.sites) {
      if (site.stack == holder.stack) most_in_one = std::max(most_in_one, site.highest_bytes);
    }
  }
  if (holder.stack == kNoStack || most_in_one == 0) return holder.processes;
  const double count = std::round(bytes / static_cast<double>(most_in_one));
  return static_cast<int>(std::clamp<double>(count, 1, holder.processes));
}

ResidentModel::ResidentModel(std::vector<ResidentRun> runs, bool is_whole_job,
                             const SiteNames& names, const Point& target)
    : odd_runs_(take_odd_runs(runs)),
      runs_(std::move(runs)),
      sites_{LawfulSites(runs_, Memory::heap, names, target),
             LawfulSites(runs_, Memory::mapped, names, target)} {
  if (const auto growing = growing_sites_at(target); !growing.empty()) {
    const SiteLaw& leader = *std::ranges::max(growing, {}, &LawfulSites::Share::bytes).site;
    if (is_whole_job) processes_ = processes_at_once(runs_, leader.key, names);
    has_steep_sites_ = leader.law.curve.order() >= kSteepOrder;
  }
  Observations rest;
  for (const ResidentRun& run : runs_)
    rest.push_back({run.at, run.bytes - sites_at(run.at).estimate});
  top_ = largest_point(rest);
  rest_ = Trend(rest);
  const Curve& curve = rest_.curve();
  const double change = curve.signed_at(top_) - curve.signed_at(runs_.front().at);
  if (change < 0 && change > -kMostSlackBytes) return;
  std::ranges::copy_if(curve.parts, std::back_inserter(other_growth_.parts),
                       [](const Curve::Part& part) { return !part.term.is_constant(); });
}

double ResidentModel::processes_at(const Point& point) const {
  return std::max(processes_.at(point), 1.0);
}

Interval ResidentModel::sites_at(const Point& point) const {
  Interval sum = sites_[0].at(point);
  return (sum += sites_[1].at(point)).times(processes_at(point));
}

std::vector<LawfulSites::Share> ResidentModel::growing_sites_at(const Point& point) const {
  std::vector<LawfulSites::Share> all;
  for (const LawfulSites& kind : sites_) {
    for (const auto& [site, bytes] : kind.growing_at(point)) {
      all.push_back({site, bytes * processes_at(point)});
    }
  }
  return all;
}

Interval ResidentModel::regular_at(const Point& point) const {
  const double octaves = std::log2(reach_beyond(top_, point));
  const Interval sites = sites_at(point);
  const Interval sites_at_top = sites_at(top_);
  const double by_laws = sites.estimate - sites_at_top.estimate;
  const double by_trend = other_growth_.signed_at(point) - other_growth_.signed_at(top_);
  const Interval change = rest_.change_to(point);
  const double at_top = sites_at_top.estimate + rest_.curve().signed_at(top_);
  const double least = octaves > 0 ? at_top : 0;
  const double estimate = std::max(at_top + by_laws + by_trend, std::max(least, 0.0));

  // What no site explains may be as steep as the sites are, and too small yet to show it.
  const Point& first = runs_.front().at;
  const double sites_rise = sites_at_top.estimate - sites_at(first).estimate;
  const double trend_rise = other_growth_.signed_at(top_) - other_growth_.signed_at(first);
  const double if_as_steep =
      has_steep_sites_ && sites_rise >= kLeastRiseShare * trend_rise && trend_rise > 0
          ? by_laws * trend_rise / sites_rise
          : 0;

  // The doubts are independent, so they add as squares do.
  const double under =
      std::hypot(std::hypot(sites.estimate - sites.low, by_trend - std::min(change.low, by_trend)),
                 std::abs(by_laws) * kLawUnder.after(octaves) +
                     std::abs(by_trend) * kTrendUnder.after(octaves),
                 estimate * kFigureDoubt);
  const double over = std::hypot(
      std::hypot(sites.high - sites.estimate, change.high - change.estimate),
      std::abs(by_laws) * kLawOver.after(octaves) + std::abs(by_trend) * kTrendOver.after(octaves),
      estimate * kFigureDoubt);
  return {estimate, std::clamp(estimate - under, 0.0, estimate),
          estimate + over + std::max(if_as_steep - by_trend, 0.0)};
}

Interval ResidentModel::at(const Point& point) const {
  Interval interval = regular_at(point);
  // A size that is the largest run's doubled has its arithmetic. Any other may be odd too.
  if (are_octaves_apart({{top_}, {point}})) return interval;
  for (const ResidentRun& odd : odd_runs_) {
    const double excess = odd.bytes - regular_at(odd.at).estimate;
    interval.include(interval.estimate + excess * reach_beyond(odd.at, point));
  }
  return interval;
}

}  // namespace peakmark::forecast
