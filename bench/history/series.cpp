#include "history/series.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/thresholds.hpp"
#include "history/references.hpp"

namespace peakmark {
namespace {

/// A series while its values are gathered. One that was not chosen has none.
struct Draft {
  Thresholds thresholds;
  std::vector<double> values;
  std::vector<const Entry*> entries;  ///< Of the values that are not NaN.
};

/// By metric, then by case.
using Drafts = std::map<std::string, std::vector<Draft>>;

Drafts choose_series(const Track& track, const SeriesChoice& choice) {
  std::set<std::string> metrics(choice.metrics.begin(), choice.metrics.end());
  for (const Night& night : track.nights) {
    for (const Entry& entry : night.entries) {
      if (choice.metrics.empty()) metrics.insert(entry.metrics.begin(), entry.metrics.end());
    }
  }
  Drafts drafts;
  for (const std::string& metric : metrics) drafts[metric].resize(track.cases.size());
  for (const auto& [index, saved] : track.tolerances) {
    const CaseName& name = track.cases[index];
    if (!matches(name, choice.case_words)) continue;
    const std::vector<Tolerance> tolerances = tolerances_for({.name = name.name,
                                                              .params = name.params,
                                                              .allocator = {name.allocator},
                                                              .expectations = {saved}},
                                                             choice.tolerances);
    for (auto& [metric, of_cases] : drafts) {
      Draft& draft = of_cases[index];
      draft.thresholds = thresholds_for({metric}, tolerances);
      if (choice.metrics.empty() && !draft.thresholds.is_gated) continue;
      draft.values.assign(track.nights.size(), std::nan(""));
    }
  }
  return drafts;
}

void add_values(const Entry& entry, std::size_t night, Drafts& drafts) {
  for (std::size_t column = 0; column < entry.metrics.size(); ++column) {
    const auto found = drafts.find(entry.metrics[column]);
    if (found == drafts.end()) continue;
    for (const Reading& reading : entry.readings) {
      Draft& draft = found->second[reading.case_index];
      const double value = reading.values[column];
      if (draft.values.empty() || reading.status != Status::ok || std::isnan(value)) continue;
      if (std::isnan(std::exchange(draft.values[night], value))) draft.entries.push_back(&entry);
    }
  }
}

std::vector<Change> changes_in(const Draft& draft) {
  std::vector<double> values;
  std::vector<std::size_t> nights;
  for (std::size_t night = 0; night < draft.values.size(); ++night) {
    if (std::isnan(draft.values[night])) continue;
    values.push_back(draft.values[night]);
    nights.push_back(night);
  }
  std::vector<Change> changes;
  const ChangeFloors floors{draft.thresholds.relative_floor, draft.thresholds.absolute_floor};
  for (ChangePoint point : find_change_points(values, floors)) {
    const bool has_system_changed =
        draft.entries[point.last_before]->system != draft.entries[point.first_after]->system;
    for (std::size_t* position : {&point.index, &point.last_before, &point.first_after}) {
      *position = nights[*position];
    }
    changes.push_back({.point = point, .has_system_changed = has_system_changed});
  }
  return changes;
}

void mark_accepted(const Track& track, const std::vector<std::size_t>& accepted_nights,
                   Series& series) {
  for (Change& change : series.changes) {
    const ChangePoint& point = change.point;
    const std::size_t reached = point.is_gradual ? point.first_after : point.index;
    if (series.baseline_night.value_or(0) < reached) return;
    for (std::size_t i = 0; i < accepted_nights.size() && !change.acceptance; ++i) {
      const std::vector<std::size_t>& cases = track.acceptances[i].cases;
      if (accepted_nights[i] < reached) continue;
      if (cases.empty() || std::ranges::count(cases, series.case_index) != 0) change.acceptance = i;
    }
  }
}

}  // namespace

std::vector<Series> series_of(const Track& track, const SeriesChoice& choice) {
  Drafts drafts = choose_series(track, choice);
  std::map<const Entry*, std::size_t> night_of;
  for (std::size_t night = 0; night < track.nights.size(); ++night) {
    for (const Entry& entry : track.nights[night].entries) {
      add_values(entry, night, drafts);
      night_of[&entry] = night;
    }
  }
  const References baselines = baseline_references(track, track.nights.size());
  const std::vector<std::size_t> accepted = accepted_nights(track);

  std::vector<Series> all;
  for (std::size_t index = 0; index < track.cases.size(); ++index) {
    for (auto& [metric, of_cases] : drafts) {
      Draft& draft = of_cases[index];
      if (draft.entries.empty()) continue;
      Series& series = all.emplace_back(Series{.case_index = index, .metric = metric});
      series.changes = changes_in(draft);
      series.values = std::move(draft.values);
      if (baselines[index] != nullptr) series.baseline_night = night_of[baselines[index]];
      mark_accepted(track, accepted, series);
    }
  }
  return all;
}

}  // namespace peakmark
