#pragma once

#include <string>
#include <vector>

#include "history/history.hpp"
#include "suite/tolerance.hpp"

// From results to what a night file keeps of them, and back.

namespace peakmark {

/// For one of Entry::metrics.
[[nodiscard]] MetricKey metric_key_of(const std::string& name);

/// Those of the whole run and of each phase, measured or not.
[[nodiscard]] std::vector<MetricKey> metric_keys_in(const CaseResult& result);

/// Gives `entry` the results' system and readings. Of the phases' figures, it keeps those that are
/// in a gate.
void add_readings(const Results& results, const std::vector<Tolerance>& overrides, Track& track,
                  Entry& entry);

/// A case with one repeat, which holds the medians of the whole run.
[[nodiscard]] CaseResult case_of_medians(const Track& track, const Entry& entry,
                                         const Reading& reading);

/// As tolerances_for() of the case that was read.
[[nodiscard]] std::vector<Tolerance> tolerances_for(const Track& track, const Reading& reading,
                                                    const std::vector<Tolerance>& overrides);

enum class RunDetail {
  medians,  ///< One sample for each case, from the night files alone.
  repeats,  ///< All but the profiles. A results file that cannot be read is added to `skipped`.
};

/// Each night as one run, with its shards joined, and with its track's machine as the host.
[[nodiscard]] std::vector<Results> runs_of(History& history, RunDetail detail);

}  // namespace peakmark
