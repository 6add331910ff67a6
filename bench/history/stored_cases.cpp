#include "history/stored_cases.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "history/readings.hpp"
#include "model/results_file.hpp"
#include "model/summary.hpp"

namespace peakmark {
namespace {

Metrics& metrics_for(Sample& sample, const MetricKey& figure) {
  if (!figure.phase) return sample.metrics;
  const auto phase = std::ranges::find(sample.phases, *figure.phase, &Phase::name);
  if (phase != sample.phases.end()) return phase->metrics;
  return sample.phases.emplace_back(Phase{*figure.phase}).metrics;
}

/// With more values than repeats, it takes ones that are evenly spaced from the least to the most.
void set_values(CaseResult& result, const MetricKey& figure, std::vector<double> values) {
  std::ranges::sort(values);
  const std::size_t count = result.samples.size();
  for (std::size_t i = 0; i < count; ++i) {
    metrics_for(result.samples[i], figure)[figure.metric] =
        values.empty() || count == 1 ? median(values)
                                     : values[i * (values.size() - 1) / (count - 1)];
  }
}

/// Every figure of a case has the same number of repeats, and none is ever made up.
void take_metric(CaseResult& result, const MetricKey& figure, const CaseResult& other) {
  const std::size_t count = std::max<std::size_t>(telling_samples(other).size(), 1);
  if (count < result.samples.size()) {
    const CaseResult whole{.outcome = result.outcome, .samples = result.samples};
    result.samples.resize(count);
    for (const MetricKey& own : metric_keys_in(whole))
      set_values(result, own, values_of(whole, own));
  }
  set_values(result, figure, values_of(other, figure));
}

CaseResult case_from_night_file(const Track& track, const CaseInNight& source, const Entry& tonight,
                                const Machine& machine) {
  const Entry& entry = *source.entry;
  CaseResult result = case_of_medians(track, entry, *source.reading);
  for (const std::string& name : entry.metrics) {
    const std::optional<double> median = source.median_of(name);
    if (median) set_values(result, metric_key_of(name), {*median});
  }
  result.machine =
      entry.system.is_like(tonight.system) ? machine : Machine{.cpu = entry.system.description};
  return result;
}

void drop_redefined_metrics(CaseResult& result, const Entry& then, const Entry& now) {
  const auto has_changed = [&](const auto& figure) {
    return then.definition_of(figure.first) != now.definition_of(figure.first);
  };
  for (Sample& sample : result.samples) {
    std::erase_if(sample.metrics, has_changed);
    for (Phase& phase : sample.phases) std::erase_if(phase.metrics, has_changed);
  }
}

/// Empty if the file cannot be read.
std::map<CaseIdentity, CaseResult> read_cases(const Entry& entry, std::set<std::string>& warnings) {
  std::map<CaseIdentity, CaseResult> cases;
  try {
    Results stored = read_results(entry.results_file);
    for (CaseResult& result : stored.cases) {
      result.machine = machine_of(stored, result);
      std::swap(cases[case_identity(result)], result);
    }
  } catch (const InputError& error) {
    warnings.insert(std::string(error.what()) + " That night's medians stand in for it.");
  }
  return cases;
}

CaseResult compose_case(const CaseOrigin& origin,
                        const std::map<const Reading*, CaseResult>& cases) {
  CaseResult result = cases.at(origin.main.reading);
  const std::vector<CaseInNight> sources = origin.sources();
  if (std::ranges::count(sources, origin.main) == std::ssize(sources)) return result;
  result.samples.resize(std::max<std::size_t>(telling_samples(result).size(), 1));
  if (origin.rss_and_time != origin.main) {
    const CaseResult& other = cases.at(origin.rss_and_time.reading);
    result.machine = other.machine;
    result.bound_allocator = other.bound_allocator;
    for (Sample& sample : result.samples) {
      sample.rss_and_time_from = other.samples[0].rss_and_time_from;
    }
    for (const MetricKey& figure : metric_keys_in(result)) {
      if (depends_on_machine(figure.metric)) take_metric(result, figure, other);
    }
  }
  for (const auto& [name, source] : origin.metrics) {
    const MetricKey figure = metric_key_of(name);
    const CaseResult& other = cases.at(source.reading);
    take_metric(result, figure, other);
    if (has_widened(figure.metric, result.has_bundled_heap, other.has_bundled_heap)) {
      result.has_bundled_heap = true;
    }
  }
  // A night file has only the phases that were in the gate then, so its Level may have begun late.
  const CaseResult& first = cases.at(origin.phases.reading);
  for (const MetricKey& figure : metric_keys_in(first)) {
    if (!figure.phase || depends_on_machine(figure.metric)) continue;
    if (has_widened(figure.metric, first.has_bundled_heap, result.has_bundled_heap)) continue;
    const std::optional<double> then = median(values_of(first, figure));
    if (!origin.metrics.contains(text_of(figure)) ||
        (then && then < median(values_of(result, figure)))) {
      take_metric(result, figure, first);
    }
  }
  return result;
}

}  // namespace

std::vector<CaseInNight> CaseOrigin::sources() const {
  std::vector<CaseInNight> all{main, rss_and_time, phases};
  for (const auto& [name, source] : metrics) all.push_back(source);
  return all;
}

Results stored_results(const Track& track, const std::vector<CaseOrigin>& origins,
                       const Entry& tonight, const Machine& machine,
                       std::set<std::string>& warnings) {
  std::map<const Entry*, std::map<const Reading*, CaseInNight>> by_entry;
  for (const CaseOrigin& origin : origins) {
    for (const CaseInNight& source : origin.sources())
      by_entry[source.entry][source.reading] = source;
  }
  std::map<const Reading*, CaseResult> cases;
  for (const auto& [entry, sources] : by_entry) {
    std::map<CaseIdentity, CaseResult> stored = read_cases(*entry, warnings);
    for (const auto& [reading, source] : sources) {
      CaseResult& result = cases[reading] =
          std::move(stored[track.cases[reading->case_index].identity()]);
      if (result.samples.empty()) result = case_from_night_file(track, source, tonight, machine);
      drop_redefined_metrics(result, *entry, tonight);
    }
  }
  Results results;
  for (const CaseOrigin& origin : origins) {
    results.machine = machine_of(results, results.cases.emplace_back(compose_case(origin, cases)));
  }
  return results;
}

}  // namespace peakmark
