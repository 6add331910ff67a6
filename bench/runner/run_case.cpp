#include "runner/run_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "capture/interrupts.hpp"
#include "model/summary.hpp"
#include "runner/run_pass.hpp"

namespace peakmark {
namespace {

constexpr std::array kKernelMetrics = {
    metric::kPeakRss, metric::kPeakRssAnon, metric::kPeakRssFile, metric::kPeakTreePss,
    metric::kWall,    metric::kCpu,         metric::kRead,        metric::kWritten};

struct Repeat {
  PassResult result;
  Pass rss_and_time_from = Pass::probed;
};

/// Takes the kernel's figures from the unprobed pass, or else its failure.
void merge_unprobed(PassResult unprobed, Repeat& repeat) {
  Measurement& merged = repeat.result.measurement;
  const Measurement& bare = unprobed.measurement;
  merged.warnings.insert(merged.warnings.end(), bare.warnings.begin(), bare.warnings.end());
  if (bare.outcome.status != Status::ok) {
    merged.outcome = bare.outcome;
    merged.output_tail = bare.output_tail;
    merged.warnings.emplace_back(
        "The first pass of the repeat went well and the second did not, so the figures are the "
        "first's. If the command can only run once, use a set-up command or a single pass.");
    repeat.result.reason = unprobed.reason;
    return;
  }
  for (const char* name : kKernelMetrics) {
    merged.metrics.erase(name);
    if (const auto found = bare.metrics.find(name); found != bare.metrics.end()) {
      merged.metrics.insert(*found);
    }
  }
  repeat.result.counters = std::move(unprobed.counters);
  repeat.rss_and_time_from = Pass::unprobed;
}

bool is_ok(const Repeat& repeat) { return repeat.result.measurement.outcome.status == Status::ok; }

std::vector<Repeat> run_repeats(const Case& spec, const RunContext& context) {
  const double passes = spec.repeats * (spec.has_unprobed_pass ? 2 : 1);
  int passes_done = 0;
  const auto report_progress = [&] {
    if (context.on_progress) context.on_progress(passes_done / passes);
  };
  const auto run = [&](Pass pass) {
    throw_if_interrupted();
    report_progress();
    PassResult result = run_pass(spec, pass, context.scratch, report_progress);
    ++passes_done;
    return result;
  };

  std::vector<Repeat> repeats;
  do {
    Repeat& repeat = repeats.emplace_back(Repeat{run(Pass::probed)});
    if (spec.has_unprobed_pass && is_ok(repeat)) merge_unprobed(run(Pass::unprobed), repeat);
  } while (is_ok(repeats.back()) && std::ssize(repeats) < spec.repeats);
  return repeats;
}

/// The one that failed, or else the one whose peak heap is the case's median.
Repeat& representative(std::vector<Repeat>& repeats) {
  if (!is_ok(repeats.back())) return repeats.back();
  std::vector<std::pair<std::optional<double>, std::size_t>> peaks;
  for (std::size_t i = 0; i < repeats.size(); ++i) {
    peaks.emplace_back(value_of(repeats[i].result.measurement.metrics, metric::kPeakHeap), i);
  }
  std::ranges::sort(peaks);
  return repeats[peaks[(peaks.size() - 1) / 2].second];
}

void add_warnings(const std::vector<std::string>& warnings, CaseResult& result) {
  for (const std::string& warning : warnings) {
    if (std::ranges::count(result.warnings, warning) == 0) result.warnings.push_back(warning);
  }
}

}  // namespace

CaseResult run_case(const Case& spec, const RunContext& context) {
  std::vector<Repeat> repeats = run_repeats(spec, context);
  const Limits& limits = spec.launch.limits;
  CaseResult result{.name = spec.name,
                    .kind = spec.kind,
                    .params = spec.params,
                    .defaults = spec.defaults,
                    .command = spec.launch.command,
                    .setup = spec.setup,
                    .allocator = spec.launch.allocator,
                    .timeout_seconds = limits.timeout_seconds,
                    .heap_limit_bytes = limits.heap_bytes,
                    .rss_limit_bytes = limits.rss_bytes,
                    .device_limit_bytes = limits.device_bytes,
                    .warnings = spec.warnings,
                    .expectations = spec.expectations,
                    .run_arguments = spec.run_arguments};
  for (const auto& [pass, rss_and_time_from] : repeats) {
    const Measurement& measured = pass.measurement;
    Sample sample{measured.outcome, rss_and_time_from};
    // What a program used to find that it cannot run says nothing about the case.
    if (measured.outcome.status != Status::skipped) {
      sample.metrics = measured.metrics;
      sample.phases = measured.phases;
      sample.counters = pass.counters;
    }
    for (const char* name : {metric::kPeakHeap, metric::kPeakRss, metric::kWall}) {
      sample.metrics.try_emplace(name);
    }
    result.samples.push_back(std::move(sample));
    add_warnings(measured.warnings, result);
  }

  PassResult& chosen = representative(repeats).result;
  result.outcome = chosen.measurement.outcome;
  result.libraries = chosen.libraries;
  result.bound_allocator = chosen.measurement.bound_allocator;
  if (result.outcome.status != Status::skipped) {
    result.profile = std::move(chosen.measurement.profile);
  }
  if (is_allocator_unconfirmed(result)) {
    result.warnings.push_back(
        fmt::format("The program may not have used {}: a static program, or one with its own "
                    "malloc, ignores a preloaded allocator.",
                    result.allocator.name));
  }
  if (result.outcome.status != Status::ok) {
    result.reason = chosen.reason;
    result.output_tail = chosen.measurement.output_tail;
  }
  return result;
}

bool has_bad_parameters(const CaseResult& result) {
  return result.kind == CaseKind::scenario && result.outcome.exit_code == 2;
}

}  // namespace peakmark
