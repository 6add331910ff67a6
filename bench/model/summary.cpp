#include "model/summary.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace peakmark {
namespace {

/// A damaged file may hold sizes that no sum has room for.
std::int64_t sum_of_sizes(std::int64_t a, std::int64_t b) {
  return std::min(a + b, std::int64_t{1} << 61);
}

const Metrics* metrics_in(const Sample& sample, std::optional<std::string_view> phase) {
  if (!phase) return &sample.metrics;
  const auto found = std::ranges::find(sample.phases, *phase, &Phase::name);
  return found == sample.phases.end() ? nullptr : &found->metrics;
}

Metrics median_metrics(const CaseResult& result, std::optional<std::string_view> phase) {
  Metrics medians;
  for (const Sample* sample : telling_samples(result)) {
    const Metrics* const metrics = metrics_in(*sample, phase);
    if (metrics == nullptr) continue;
    for (const auto& [name, value] : *metrics) {
      if (!medians.contains(name)) medians[name] = median(values_of(result, name, phase));
    }
  }
  return medians;
}

}  // namespace

std::vector<const Sample*> telling_samples(const CaseResult& result) {
  const bool is_ok = result.outcome.status == Status::ok;
  if (is_ok && result.has_idle_passes && !result.samples.empty()) return {result.samples.data()};
  std::vector<const Sample*> samples;
  for (const Sample& sample : result.samples) {
    if ((sample.outcome.status == Status::ok) == is_ok) samples.push_back(&sample);
  }
  return samples;
}

std::vector<double> values_of(const CaseResult& result, std::string_view metric_name,
                              std::optional<std::string_view> phase) {
  std::vector<double> values;
  for (const Sample* sample : telling_samples(result)) {
    const Metrics* const metrics = metrics_in(*sample, phase);
    if (metrics == nullptr) return {};
    const std::optional<double> value = value_of(*metrics, metric_name);
    if (!value) return {};
    values.push_back(*value);
  }
  return values;
}

std::string text_of(const MetricKey& key) {
  return key.phase ? key.metric + "@" + *key.phase : key.metric;
}

std::optional<double> median(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

std::vector<std::string> library_versions(const Results& results) {
  std::set<std::string> versions;
  for (const CaseResult& result : results.cases) {
    for (const auto& [name, version] : result.libraries) {
      versions.insert(std::string(name).append(" ").append(version));
    }
  }
  return {versions.begin(), versions.end()};
}

bool is_allocator_unconfirmed(const CaseResult& result) {
  return result.allocator.name != "glibc" && !result.bound_allocator &&
         !result.profile.processes.empty();
}

Summary summarize(const CaseResult& result) {
  Summary summary{.metrics = median_metrics(result, std::nullopt)};
  std::map<std::string, std::vector<double>> counters;
  for (const Sample* sample : telling_samples(result)) {
    summary.rss_and_time_from = sample->rss_and_time_from;
    for (const auto& [name, value] : sample->counters) counters[name].push_back(value);
    for (const Phase& phase : sample->phases) {
      if (std::ranges::count(summary.phases, phase.name, &Phase::name) != 0) continue;
      summary.phases.push_back({phase.name, median_metrics(result, phase.name)});
    }
  }
  for (const auto& [name, values] : counters) summary.counters[name] = *median(values);
  return summary;
}

std::vector<FootprintHolder> holders_by_line(const Profile& profile, std::size_t top) {
  std::vector<FootprintHolder> rows;
  std::map<std::tuple<Holding, FrameIdentity, std::string_view>, std::size_t> positions;
  for (const FootprintHolder& holder : profile.holders) {
    const Frame* const blame = profile.stacks.blame(holder.stack);
    const auto [position, is_new] =
        positions.try_emplace({holder.kind, line_identity(blame), holder.name}, rows.size());
    if (is_new) {
      rows.push_back(holder);
    } else {
      rows[position->second].bytes = sum_of_sizes(rows[position->second].bytes, holder.bytes);
    }
  }
  std::ranges::stable_sort(rows, std::greater(), &FootprintHolder::bytes);
  if (top == 0 || rows.size() <= top) return rows;
  FootprintHolder rest{Holding::smaller};
  for (; rows.size() > top; rows.pop_back())
    rest.bytes = sum_of_sizes(rest.bytes, rows.back().bytes);
  rows.push_back(rest);
  return rows;
}

std::vector<PhasePeak> peaks_of_phase(const Profile& profile, std::string_view phase) {
  std::vector<PhasePeak> peaks;
  for (const PhasePeak& peak : profile.phase_peaks) {
    if (peak.phase == phase) peaks.push_back(peak);
  }
  return peaks;
}

std::vector<PeakSite> peak_sites(const Profile& profile, std::size_t top) {
  std::vector<PeakSite> sites;
  for (const Memory memory : kMemories) {
    const Process* const process = profile.largest_process(peak_metric(memory));
    if (process == nullptr) continue;
    for (const Site& site : process->sites) {
      if (site.memory == memory) sites.push_back({process, &site});
    }
  }
  std::stable_sort(sites.begin(), sites.end(), [](const PeakSite& a, const PeakSite& b) {
    return std::tie(a.site->bytes_at_peak, a.site->highest_bytes) >
           std::tie(b.site->bytes_at_peak, b.site->highest_bytes);
  });
  if (top != 0 && sites.size() > top) sites.resize(top);
  return sites;
}

}  // namespace peakmark
