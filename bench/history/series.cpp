#include "history/series.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/thresholds.hpp"
#include "history/baselines.hpp"
#include "history/readings.hpp"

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
  std::map<std::size_t, const Reading*> latest;
  for (const Night& night : track.nights) {
    for (const Entry& entry : night.entries) {
      if (choice.metrics.empty()) metrics.insert(entry.metrics.begin(), entry.metrics.end());
      for (const Reading& reading : entry.readings) latest[reading.case_index] = &reading;
    }
  }
  std::erase_if(metrics, [](const std::string& name) { return figure_named(name).phase; });
  Drafts drafts;
  for (const std::string& metric : metrics) drafts[metric].resize(track.cases.size());
  for (const auto& [index, reading] : latest) {
    if (!matches(track.cases[index], choice.case_words)) continue;
    const std::vector<Tolerance> tolerances = tolerances_for(track, *reading, choice.tolerances);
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

/// Figures that mean different things are no series, so each meaning is searched alone.
std::vector<Change> changes_in(const Draft& draft, const std::string& metric) {
  struct Stretch {
    std::vector<double> values;
    std::vector<std::size_t> nights;
    std::vector<const System*> systems;
  };
  std::map<int, Stretch> stretches;
  auto entry = draft.entries.begin();
  for (std::size_t night = 0; night < draft.values.size(); ++night) {
    if (std::isnan(draft.values[night])) continue;
    Stretch& stretch = stretches[meaning_of((*entry)->meanings, metric)];
    stretch.values.push_back(draft.values[night]);
    stretch.nights.push_back(night);
    stretch.systems.push_back(&(*entry++)->system);
  }
  std::vector<Change> changes;
  const ChangeFloors floors{draft.thresholds.relative_floor, draft.thresholds.absolute_floor};
  for (const auto& [meaning, stretch] : stretches) {
    for (ChangePoint point : find_change_points(stretch.values, floors)) {
      const bool has_system_changed =
          !stretch.systems[point.last_before]->is_like(*stretch.systems[point.first_after]);
      for (std::size_t* position : {&point.index, &point.last_before, &point.first_after}) {
        *position = stretch.nights[*position];
      }
      changes.push_back({.point = point, .has_system_changed = has_system_changed});
    }
  }
  return changes;
}

/// `first_night` is where the acceptances that still hold let the case's baseline start.
void mark_accepted(const Track& track, const std::vector<std::size_t>& accepted_nights,
                   std::size_t first_night, Series& series) {
  for (Change& change : series.changes) {
    const ChangePoint& point = change.point;
    const std::size_t reached = point.is_gradual ? point.first_after : point.index;
    if (first_night < reached) continue;
    for (std::size_t i = 0; i < accepted_nights.size() && !change.acceptance; ++i) {
      if (accepted_nights[i] >= reached && track.acceptances[i].is_for(series.case_index)) {
        change.acceptance = i;
      }
    }
  }
}

}  // namespace

std::vector<Series> series_of(const Track& track, const SeriesChoice& choice) {
  Drafts drafts = choose_series(track, choice);
  for (std::size_t night = 0; night < track.nights.size(); ++night) {
    for (const Entry& entry : track.nights[night].entries) add_values(entry, night, drafts);
  }
  const Baselines baselines(track, track.nights.size());
  const std::vector<std::size_t> accepted = accepted_nights(track);

  std::vector<Series> all;
  for (std::size_t index = 0; index < track.cases.size(); ++index) {
    for (auto& [metric, of_cases] : drafts) {
      Draft& draft = of_cases[index];
      if (draft.entries.empty()) continue;
      Series& series = all.emplace_back(Series{.case_index = index, .metric = metric});
      series.changes = changes_in(draft, metric);
      series.values = std::move(draft.values);
      const auto held = baselines.held(index, {metric}, draft.thresholds, *draft.entries.back());
      if (held) series.baseline_night = held->source.night;
      const std::optional<Source> first = baselines.first(index);
      mark_accepted(track, accepted, first ? first->night : 0, series);
    }
  }
  return all;
}

}  // namespace peakmark
