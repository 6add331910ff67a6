#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/results.hpp"

namespace peakmark {

/// The repeats that speak for a case: all of an ok case's that did not idle, or else only the one
/// that failed.
[[nodiscard]] std::vector<const Sample*> telling_samples(const CaseResult& result);

/// A metric in each telling repeat, for the whole process or for the named phase.
/// Empty if any of them lacks it: a median of the rest would pass for the whole.
[[nodiscard]] std::vector<double> values_of(const CaseResult& result, std::string_view metric_name,
                                            std::optional<std::string_view> phase = std::nullopt);

/// A metric of the whole process, or of one phase.
struct MetricKey {
  std::string metric;
  std::optional<std::string> phase;

  bool operator==(const MetricKey&) const = default;
};

/// "METRIC" or "METRIC@PHASE".
[[nodiscard]] std::string text_of(const MetricKey& key);

[[nodiscard]] inline std::vector<double> values_of(const CaseResult& result, const MetricKey& key) {
  return values_of(result, key.metric, key.phase);
}

/// The middle value, or the lower of the middle two: always one that was really measured.
[[nodiscard]] std::optional<double> median(std::vector<double> values);

/// Medians over the telling repeats.
struct Summary {
  Metrics metrics;
  std::vector<Phase> phases;
  Counters counters;
  Pass rss_and_time_from = Pass::probed;
};

[[nodiscard]] Summary summarize(const CaseResult& result);

struct PeakSite {
  const Process* process;
  const Site* site;
};

/// For each kind of memory, the sites of the process with the largest peak of it.
/// Largest at the peak first, and at most `top` of them; 0 means all.
[[nodiscard]] std::vector<PeakSite> peak_sites(const Profile& profile, std::size_t top);

/// One for each kind of memory. Empty if the phase's holders were not recorded.
[[nodiscard]] std::vector<PhasePeak> peaks_of_phase(const Profile& profile, std::string_view phase);

/// The footprint's holders, with the stacks that are blamed on one line as one row, under the
/// largest of them. Largest first. Those past `top`, unless that is 0, are one more row.
[[nodiscard]] std::vector<FootprintHolder> holders_by_line(const Profile& profile, std::size_t top);

/// "zarr 3.1.6" for each library and version that some case ran through, in order of name.
[[nodiscard]] std::vector<std::string> library_versions(const Results& results);

/// True if an allocator was preloaded, the program ran, and the probe never saw it being used.
[[nodiscard]] bool is_allocator_unconfirmed(const CaseResult& result);

}  // namespace peakmark
