#include "history/readings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/thresholds.hpp"
#include "base/errors.hpp"
#include "cluster/digest.hpp"
#include "model/results_file.hpp"
#include "model/summary.hpp"

namespace peakmark {
namespace {

System system_of(const Results& results) {
  // Under Slurm, the machine that submitted the night did not measure it.
  const Machine& machine =
      results.cases.empty() ? results.machine : machine_of(results, results.cases[0]);
  return {fmt::format("{}, Linux {}, {}, huge pages {}", machine.cpu, machine.kernel, machine.libc,
                      machine.huge_pages),
          machine.cpu_count};
}

CaseResult case_without_samples(const Track& track, const Reading& reading) {
  const CaseName& name = track.cases[reading.case_index];
  return {.name = name.name,
          .params = name.params,
          .allocator = {name.allocator},
          .outcome = {reading.status},
          .expectations = {*reading.tolerances}};
}

}  // namespace

MetricKey metric_key_of(const std::string& name) {
  const std::size_t at = name.find('@');
  if (at == std::string::npos) return {name};
  return {name.substr(0, at), name.substr(at + 1)};
}

std::vector<MetricKey> metric_keys_in(const CaseResult& result) {
  const Summary summary = summarize(result);
  std::vector<MetricKey> figures;
  for (const auto& [name, value] : summary.metrics) figures.push_back({name});
  for (const Phase& phase : summary.phases) {
    for (const auto& [name, value] : phase.metrics) figures.push_back({name, phase.name});
  }
  return figures;
}

void add_readings(const Results& results, const std::vector<Tolerance>& overrides, Track& track,
                  Entry& entry) {
  std::map<std::string, MetricKey> figures;
  for (const CaseResult& result : results.cases) {
    const std::vector<Tolerance> tolerances = tolerances_for(result, overrides);
    for (const MetricKey& figure : metric_keys_in(result)) {
      if (figure.phase && !thresholds_for(figure, tolerances).is_gated) continue;
      figures[text_of(figure)] = figure;
    }
  }
  entry.system = system_of(results);
  for (const Metric& metric : kMetrics) {
    if (metric.definition != 1) entry.definitions[metric.name] = metric.definition;
  }
  for (const auto& [name, figure] : figures) entry.metrics.push_back(name);
  for (const CaseResult& result : results.cases) {
    Reading& reading = entry.readings.emplace_back();
    reading.case_index = add_case(track, {result.name, result.params, result.allocator.name});
    reading.status = result.outcome.status;
    reading.has_killed_child = std::ranges::any_of(
        result.profile.processes, [](const Process& child) { return child.killed_by.has_value(); });
    reading.has_idle_passes = result.has_idle_passes;
    reading.has_bundled_heap = result.has_bundled_heap;
    reading.has_setup = result.kind != CaseKind::scenario && !result.setup.empty();
    if (reading.has_setup)
      reading.setup_digest = static_cast<std::uint32_t>(digest_of(result.setup));
    reading.tolerances =
        std::make_shared<const std::vector<std::string>>(result.expectations.tolerances);
    for (const auto& [name, figure] : figures) {
      const std::vector<double> values = values_of(result, figure.metric, figure.phase);
      reading.values.push_back(median(values).value_or(std::nan("")));
      const double range = values.empty() ? 0 : std::ranges::max(values) - std::ranges::min(values);
      reading.ranges.push_back(static_cast<float>(range));
    }
  }
}

CaseResult case_of_medians(const Track& track, const Entry& entry, const Reading& reading) {
  CaseResult result = case_without_samples(track, reading);
  result.has_idle_passes = reading.has_idle_passes;
  result.has_bundled_heap = reading.has_bundled_heap;
  Sample& sample = result.samples.emplace_back(Sample{.outcome = result.outcome});
  for (std::size_t i = 0; i < entry.metrics.size(); ++i) {
    if (std::isnan(reading.values[i])) continue;
    const MetricKey figure = metric_key_of(entry.metrics[i]);
    if (!figure.phase) sample.metrics[figure.metric] = reading.values[i];
  }
  return result;
}

std::vector<Tolerance> tolerances_for(const Track& track, const Reading& reading,
                                      const std::vector<Tolerance>& overrides) {
  return tolerances_for(case_without_samples(track, reading), overrides);
}

std::vector<Results> runs_of(History& history, RunDetail detail) {
  std::vector<Results> runs;
  const auto add_cases = [&](const Track& track, const Entry& entry) {
    std::vector<CaseResult>& cases = runs.back().cases;
    if (detail == RunDetail::medians) {
      for (const Reading& one : entry.readings) cases.push_back(case_of_medians(track, entry, one));
      return;
    }
    try {
      for (CaseResult& result : read_results(entry.results_file).cases) {
        result.profile = {};
        result.machine.reset();
        cases.push_back(std::move(result));
      }
    } catch (const InputError& error) {
      history.skipped.push_back(std::string(error.what()) + " It is skipped.");
    }
  };
  for (const Track& track : history.tracks) {
    for (const Night& night : track.nights) {
      runs.push_back({.started_at = night.first().started_at,
                      .machine = {.hostname = track.name.machine},
                      .git = night.first().git});
      for (const Entry& entry : night.entries) add_cases(track, entry);
    }
  }
  return runs;
}

}  // namespace peakmark
