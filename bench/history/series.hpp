#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/change_points.hpp"
#include "history/history.hpp"
#include "suite/tolerance.hpp"

namespace peakmark {

struct Change {
  ChangePoint point;  ///< Its positions are indices into Track::nights.
  /// The first that took it into the baseline, as an index into Track::acceptances.
  std::optional<std::size_t> acceptance;
  bool has_system_changed = false;  ///< The CPU, kernel, libc or huge-page mode, within its range.
};

/// One metric of one case.
struct Series {
  std::size_t case_index = 0;
  std::string metric;
  std::vector<double> values;  ///< One for each night; NaN if the case was not ok or not measured.
  std::optional<std::size_t> baseline_night;
  std::vector<Change> changes;
};

struct SeriesChoice {
  std::string case_words;             ///< Empty for every case.
  std::vector<std::string> metrics;   ///< Empty for those in each case's gate.
  std::vector<Tolerance> tolerances;  ///< These win over the ones that the latest night saved.
};

/// By case and then by metric. One that has no value at all is left out.
[[nodiscard]] std::vector<Series> series_of(const Track& track, const SeriesChoice& choice);

}  // namespace peakmark
