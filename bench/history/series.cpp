#include "history/series.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/thresholds.hpp"
#include "history/baselines.hpp"
#include "history/readings.hpp"

namespace peakmark {
namespace {

/// Figures that mean different things are no series, so each definition is searched alone.
std::vector<Change> changes_in(const std::vector<CaseInNight>& nights, const Series& series,
                               const Thresholds& thresholds) {
  const bool is_bundled = std::ranges::any_of(
      nights, [](const CaseInNight& night) { return night.reading->has_bundled_heap == true; });
  std::map<std::pair<int, bool>, std::vector<CaseInNight>> by_definition;
  for (const CaseInNight& night : nights) {
    const bool is_widened =
        !has_widened(series.metric, night.reading->has_bundled_heap, is_bundled);
    by_definition[{night.entry->definition_of(series.metric), is_widened}].push_back(night);
  }
  std::vector<Change> changes;
  for (const auto& [definition, stretch] : by_definition) {
    std::vector<double> values;
    values.reserve(stretch.size());
    for (const CaseInNight& night : stretch) values.push_back(series.values[night.night]);
    for (ChangePoint point :
         find_change_points(values, {thresholds.relative_floor, thresholds.absolute_floor})) {
      const System& before = stretch[point.last_before].entry->system;
      const bool has_system_changed = !before.is_like(stretch[point.first_after].entry->system);
      for (std::size_t* position : {&point.index, &point.last_before, &point.first_after}) {
        *position = stretch[*position].night;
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
  std::set<std::string> metrics(choice.metrics.begin(), choice.metrics.end());
  std::map<std::size_t, std::vector<CaseInNight>> by_case;
  for (std::size_t night = 0; night < track.nights.size(); ++night) {
    for (const Entry& entry : track.nights[night].entries) {
      if (choice.metrics.empty()) metrics.insert(entry.metrics.begin(), entry.metrics.end());
      for (const Reading& one : entry.readings) {
        by_case[one.case_index].push_back({night, &entry, &one});
      }
    }
  }
  std::erase_if(metrics, [](const std::string& name) { return metric_key_of(name).phase; });
  const Baselines baselines(track, track.nights.size());
  const std::vector<std::size_t> accepted = accepted_nights(track);

  std::vector<Series> all;
  for (const auto& [index, nights] : by_case) {
    if (!track.cases[index].matches(choice.case_words)) continue;
    const auto tolerances = tolerances_for(track, *nights.back().reading, choice.tolerances);
    for (const std::string& metric : metrics) {
      const Thresholds thresholds = thresholds_for({metric}, tolerances);
      if (choice.metrics.empty() && !thresholds.is_gated) continue;
      Series series{index, metric, std::vector(track.nights.size(), std::nan(""))};
      std::vector<CaseInNight> measured;
      for (const CaseInNight& night : nights) {
        const std::optional<double> median = night.median_of(metric);
        if (!median || night.reading->status != Status::ok) continue;
        // Two shards have the same case if the suite changed between them.
        if (std::isnan(std::exchange(series.values[night.night], *median))) {
          measured.push_back(night);
        }
      }
      if (measured.empty()) continue;
      series.changes = changes_in(measured, series, thresholds);
      const auto held = baselines.baseline_of(index, {metric}, thresholds, *measured.back().entry);
      if (held) series.baseline_night = held->source.night;
      mark_accepted(track, accepted, baselines.first(index).value_or(CaseInNight{}).night, series);
      all.push_back(std::move(series));
    }
  }
  return all;
}

}  // namespace peakmark
