#include "runner/run_pass.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>

#include "base/clock.hpp"
#include "base/errors.hpp"
#include "capture/capture.hpp"
#include "model/files.hpp"
#include "runner/gbench_report.hpp"
#include "runner/pass_inputs.hpp"
#include "suite/gbench.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr int kScenarioSkipped = 77;
constexpr std::size_t kMaxReportBytes = 64 << 20;

std::string last_line(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  return std::string(text.substr(text.rfind('\n') + 1));
}

PassResult launch(CaptureOptions options, CaseKind kind, const fs::path& scratch) {
  if (kind == CaseKind::scenario) {
    options.command.push_back("--peakmark_scratch=" + scratch.string());
  }
  PassResult result;
  try {
    result.measurement = capture(options);
  } catch (const LaunchError& error) {
    if (options.is_attached) throw;
    result.measurement.outcome = {Status::failed, launch_exit_code(error)};
    result.reason = error.what();
  }
  if (kind == CaseKind::scenario && result.measurement.outcome.exit_code == kScenarioSkipped) {
    result.measurement.outcome.status = Status::skipped;
    result.reason = last_line(result.measurement.output_tail);
  }
  return result;
}

std::optional<double> timeout_of(const Case& spec, std::optional<std::int64_t> deadline_ns) {
  const std::optional<double> own = spec.launch.limits.timeout_seconds;
  if (!deadline_ns) return own;
  const double left = std::max(to_seconds(*deadline_ns - now_ns()), 0.001);
  return std::min(own.value_or(left), left);
}

/// Empty when the set-up went well.
std::optional<PassResult> run_setup(const Case& spec, const fs::path& scratch,
                                    const std::function<void()>& on_progress,
                                    std::optional<double> timeout_seconds) {
  if (spec.setup.empty()) return std::nullopt;
  PassResult setup = launch({.command = spec.setup,
                             .directory = spec.launch.directory,
                             .environment = spec.launch.environment,
                             .probe = ProbeMode::off,
                             .limits = {.timeout_seconds = timeout_seconds},
                             .on_progress = on_progress},
                            spec.kind, scratch);
  const Measurement& measured = setup.measurement;
  if (measured.outcome.status == Status::ok) return std::nullopt;
  PassResult failure{.measurement = {.outcome = measured.outcome}, .reason = setup.reason};
  failure.measurement.output_tail = measured.output_tail;
  if (failure.reason.empty()) {
    failure.reason =
        fmt::format("The set-up {}, so the command did not run.",
                    measured.outcome.status == Status::timeout ? "took too long" : "failed");
  }
  return failure;
}

/// A program may write the report in a format of its own. Then only the probe knows of an error.
GbenchReport read_report(const fs::path& file, const LoopRun& loop) {
  std::error_code ignored;
  if (!fs::exists(file, ignored)) return {};
  try {
    return parse_gbench_report(read_file(file, kMaxReportBytes));
  } catch (const std::runtime_error&) {
    if (loop.has_failed) return {1, Status::failed, "The benchmark reported an error."};
    if (loop.was_skipped) return {1, Status::skipped, "The benchmark skipped itself."};
    return {.runs = 1};
  }
}

/// A benchmark that reports an error, or that never ran, still exits with 0.
void apply_report(const fs::path& file, CaseKind kind, PassResult& result) {
  Status& status = result.measurement.outcome.status;
  const LoopRun loop = result.measurement.loop.value_or(LoopRun());
  const GbenchReport report = read_report(file, loop);
  result.counters = report.counters;
  if (result.reason.empty()) result.reason = report.message;
  if (status != Status::ok) return;
  status = report.status;
  const bool has_declined = loop.threads > 0 ? loop.was_skipped : !report.has_iterated;
  if (kind == CaseKind::gbench && status == Status::failed && has_declined && !loop.has_failed) {
    status = Status::skipped;
  }
  if (report.runs == 0) {
    status = Status::failed;
    result.reason = "The program did not report that the benchmark ran.";
  } else if (report.runs > 1) {
    result.measurement.warnings.push_back(
        fmt::format("One process ran {} benchmarks or repetitions of this name. The loop's figures "
                    "are those of the first, and the others cover them all.",
                    report.runs));
  }
}

/// Each line is a name, a tab and a version.
Libraries read_libraries(const fs::path& file) {
  Libraries libraries;
  std::ifstream lines(file);
  for (std::string name, version;
       std::getline(lines, name, '\t') && std::getline(lines, version);) {
    libraries[name] = version;
  }
  return libraries;
}

}  // namespace

int launch_exit_code(const LaunchError& error) { return error.error_number == ENOENT ? 127 : 126; }

PassResult run_pass(const Case& spec, Pass pass, const fs::path& scratch,
                    const std::function<void()>& on_progress,
                    std::optional<std::int64_t> deadline_ns) {
  const fs::path libraries_file = scratch / "peakmark-libraries";
  fs::remove(libraries_file);
  if (std::optional<PassResult> failure =
          run_setup(spec, scratch, on_progress, timeout_of(spec, deadline_ns))) {
    return std::move(*failure);
  }
  CaptureOptions options = spec.launch;
  options.on_progress = on_progress;
  options.limits.timeout_seconds = timeout_of(spec, deadline_ns);
  if (pass == Pass::unprobed) options.probe = ProbeMode::off;
  options.ends_daemons = !options.is_attached;
  const auto measure = [&] {
    PassInputs inputs(spec);
    options.inputs = inputs.descriptors();
    PassResult result = launch(std::move(options), spec.kind, scratch);
    inputs.finish();
    return result;
  };
  if (spec.kind == CaseKind::command) return measure();

  if (spec.kind == CaseKind::gbench) {
    reset_gbench_variables(options.environment);
    if (!options.loop_iterations) options.loop_iterations = 0;
  }
  const fs::path report_file = scratch / "benchmark-report.json";
  fs::remove(report_file);
  options.command.push_back("--benchmark_out=" + report_file.string());
  options.command.emplace_back("--benchmark_out_format=json");
  PassResult result = measure();
  apply_report(report_file, spec.kind, result);
  result.libraries = read_libraries(libraries_file);
  return result;
}

}  // namespace peakmark
