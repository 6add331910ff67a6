#include "history/verdict.hpp"

#include <algorithm>

#include "history/baselines.hpp"
#include "history/readings.hpp"
#include "history/stored_cases.hpp"
#include "model/summary.hpp"

namespace peakmark {
namespace {

using CaseOrigins = std::vector<CaseOrigin>;

CaseOrigin whole(const CaseInNight& source) { return {source, source, source}; }

CaseOrigin baseline_origin(const CaseInNight& first,
                           const std::map<std::string, MetricBaseline>& gated) {
  CaseOrigin origin = whole(first);
  for (const auto& [name, held] : gated) origin.metrics[name] = held.source;
  if (gated.contains(metric::kPeakHeap)) origin.main = gated.at(metric::kPeakHeap).source;
  const auto resident = std::ranges::find_if(gated, [](const auto& figure) {
    return depends_on_machine(metric_key_of(figure.first).metric);
  });
  origin.rss_and_time = resident != gated.end() ? resident->second.source : origin.main;
  return origin;
}

/// Where the systems take turns, as hosted runners do, last night's RSS could never be judged.
CaseOrigin previous_origin(const CaseInNight& previous, const CaseOrigin* baseline,
                           const System& system) {
  CaseOrigin origin = whole(previous);
  if (baseline != nullptr && previous.reading->status == Status::ok &&
      !previous.entry->system.is_like(system) &&
      baseline->rss_and_time.entry->system.is_like(system)) {
    origin.rss_and_time = baseline->rss_and_time;
  }
  return origin;
}

std::set<const Reading*> readings_in(const CaseOrigins& origins) {
  std::set<const Reading*> readings;
  for (const CaseOrigin& origin : origins) {
    for (const CaseInNight& source : origin.sources()) readings.insert(source.reading);
  }
  return readings;
}

/// Shards that keep their own copies of the history all get the same sequence.
bool was_seen_whole(const Night& night) {
  return std::ranges::count(night.entries, night.entries.back().sequence, &Entry::sequence) == 1;
}

/// compare() does not judge these, and a new kernel must not turn a red night green.
bool is_unsettled(const CaseInNight& tonight, const std::string& name, const MetricBaseline& held,
                  const std::vector<Tolerance>& tolerances) {
  const MetricKey figure = metric_key_of(name);
  const Thresholds thresholds = thresholds_for(figure, tolerances);
  const double level = held.source.median_of(name).value();
  return held.is_exceeded && depends_on_machine(figure.metric) && !thresholds.is_for_any_machine &&
         !held.source.entry->system.is_like(tonight.entry->system) &&
         tonight.median_of(name) > level + thresholds.floor_at(level);
}

void compare_with_stored(const StoredNight& tonight, const Results& results, Rules rules,
                         const CaseOrigins& last, const CaseOrigins& held, NightVerdict& verdict) {
  using enum NightCheck::Against;
  const bool has_measured = std::ranges::any_of(results.cases, [](const CaseResult& result) {
    return !values_of(result, metric::kPeakRss).empty();
  });
  const auto check = [&](NightCheck::Against against, const CaseOrigins& origins) {
    NightCheck& made = verdict.checks.emplace_back(NightCheck{against});
    made.base =
        stored_results(tonight.track, origins, tonight.entry(), results.machine, verdict.warnings);
    for (const CaseOrigin& origin : origins) {
      made.nights.insert({origin.main.night, origin.rss_and_time.night});
    }
    // Against the baseline, something must be judged. A first night must have measured something.
    rules.is_part_of_a_gate = against == previous || (against == nothing && has_measured);
    made.comparison = compare(made.base, results, rules);
    verdict.gate = std::max(verdict.gate, made.comparison.gate);
  };
  if (readings_in(last) == readings_in(held) && readings_in(held).size() == held.size()) {
    return check(held.empty() ? nothing : both, held);
  }
  if (!last.empty()) check(previous, last);
  if (!held.empty()) check(baseline, held);
}

/// The shard that completes a night checks it. If none could, the next night's first shard does.
void check_whole_night(const StoredNight& tonight, const Machine& machine, NightVerdict& verdict) {
  const Track& track = tonight.track;
  std::size_t night = tonight.night;
  if (!track.nights[night].is_complete()) {
    if (tonight.entry().shard != 1 || night == 0) return;
    const Night& before = track.nights[--night];
    if (!before.is_complete() || was_seen_whole(before)) return;
  }
  CaseOrigins origins;
  for (const Entry& entry : track.nights[night].entries) {
    for (const Reading& one : entry.readings) origins.push_back(whole({night, &entry, &one}));
  }
  const Results stored =
      stored_results(track, origins, track.nights[night].first(), machine, verdict.warnings);
  verdict.whole_night = WholeNight{night, check_assertions(stored)};
  verdict.gate = std::max(verdict.gate, gate_of(verdict.whole_night->assertions));
}

}  // namespace

NightVerdict judge_night(const StoredNight& tonight, const Results& results, const Plan& all_shards,
                         const Rules& rules) {
  const Track& track = tonight.track;
  const Entry& entry = tonight.entry();
  std::set<CaseIdentity> planned;
  for (const Case& spec : all_shards.cases) planned.insert(spec.identity());
  std::vector<const Reading*> readings(track.cases.size());
  for (const Reading& reading : entry.readings) readings[reading.case_index] = &reading;

  const Baselines baselines(track, tonight.night);
  NightVerdict verdict;
  CaseOrigins last;
  CaseOrigins held;
  for (std::size_t index = 0; index < track.cases.size(); ++index) {
    const Reading* const own = readings[index];
    if (own != nullptr) {
      verdict.missing_nights.merge(baselines.missing_nights(index, tonight.lost_ids));
    } else if (entry.shard != 1 || planned.contains(track.cases[index].identity())) {
      continue;
    }
    const std::optional<CaseInNight> first = baselines.first(index);
    if (first) {
      const std::vector<Tolerance> tolerances =
          tolerances_for(track, own != nullptr ? *own : *first->reading, rules.tolerances);
      const std::map<std::string, MetricBaseline> gated = baselines.gated(index, tolerances, entry);
      held.push_back(baseline_origin(*first, gated));
      for (const auto& [name, level] : gated) {
        if (own == nullptr ||
            !is_unsettled({tonight.night, &entry, own}, name, level, tolerances)) {
          continue;
        }
        verdict.unsettled.push_back(case_label(track.cases[index]) + ": " + name);
      }
    }
    if (const std::optional<CaseInNight> previous = baselines.previous(index)) {
      last.push_back(previous_origin(*previous, first ? &held.back() : nullptr, entry.system));
    }
  }
  if (!verdict.missing_nights.empty() || !verdict.unsettled.empty()) verdict.gate = Gate::undecided;
  compare_with_stored(tonight, results, rules, last, held, verdict);
  if (results.shard) check_whole_night(tonight, results.machine, verdict);
  return verdict;
}

}  // namespace peakmark
