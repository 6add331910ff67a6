#include "runner/run_case.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <peakmark/size.hpp>

#include "base/interrupts.hpp"
#include "capture/capture.hpp"
#include "model/idle_passes.hpp"
#include "model/masked_results.hpp"
#include "model/summary.hpp"
#include "runner/brief_profile.hpp"
#include "runner/folding.hpp"
#include "runner/outside_work.hpp"
#include "runner/run_pass.hpp"
#include "runner/small_processes.hpp"
#include "runner/steady_loop.hpp"
#include "suite/matrix.hpp"

namespace peakmark {
namespace {

struct Repeat {
  PassResult result;
  std::optional<PassResult> unprobed;
  Pass rss_and_time_from = Pass::probed;
};

/// Takes the kernel's figures from the unprobed pass, or else its failure.
void merge_unprobed(Repeat& repeat) {
  PassResult& unprobed = repeat.unprobed.value();
  Measurement& merged = repeat.result.measurement;
  const Measurement& bare = unprobed.measurement;
  merged.warnings.insert(merged.warnings.end(), bare.warnings.begin(), bare.warnings.end());
  if (!merged.out_of_memory) merged.out_of_memory = bare.out_of_memory;
  if (bare.outcome.status != Status::ok) {
    merged.outcome = bare.outcome;
    merged.output_tail = bare.output_tail;
    merged.warnings.emplace_back(
        "The first pass of the repeat went well and the second did not, so the figures are the "
        "first's. If the command can only run once, use a set-up command or a single pass.");
    repeat.result.reason = unprobed.reason;
    return;
  }
  std::erase_if(merged.metrics,
                [](const auto& one) { return metric_named(one.first).source == Metric::kernel; });
  for (const auto& [name, value] : bare.metrics) {
    if (metric_named(name).source == Metric::kernel) merged.metrics[name] = value;
  }
  repeat.result.counters = std::move(unprobed.counters);
  repeat.rss_and_time_from = Pass::unprobed;
}

bool is_ok(const PassResult& pass) { return pass.measurement.outcome.status == Status::ok; }
bool is_ok(const Repeat& repeat) {
  return is_ok(repeat.result) && (!repeat.unprobed || is_ok(*repeat.unprobed));
}

/// For a job that fits in its memory, but not with the probe beside it.
void do_without_probe(Repeat& repeat) {
  PassResult bare = std::move(repeat.unprobed.value());
  for (const auto& [name, value] : repeat.result.measurement.metrics)
    bare.measurement.metrics.try_emplace(name);
  bare.measurement.warnings.emplace_back(
      "The job was killed for lack of memory under the probe, and not without it. So only the "
      "kernel's figures were measured. For the rest, give it a little more memory.");
  repeat = {std::move(bare), std::nullopt, Pass::unprobed};
}

/// Before their passes are merged, since the first repeat's second pass idles too. The first pass
/// may be higher by `allowance_bytes`.
bool have_idled(const std::vector<Repeat>& repeats, CaseKind kind, double allowance_bytes) {
  if (kind == CaseKind::scenario || !is_ok(repeats.back())) return false;
  CaseResult probed{.kind = kind};
  for (const Repeat& repeat : repeats) {
    probed.samples.push_back({.metrics = repeat.result.measurement.metrics});
  }
  Metrics& first = probed.samples[0].metrics;
  for (const char* name : {metric::kPeakHeap, metric::kPeakMapped, metric::kPeakRss}) {
    if (first[name]) *first[name] -= allowance_bytes;
  }
  if (repeats.size() > 1) return repeats_idled(probed) || first_repeat_stands_out(probed);
  return repeats[0].unprobed && second_pass_idled(first, repeats[0].unprobed->measurement.metrics);
}

/// Compiling took 30 to 40 times the size of the .pyc file, for modules of 100 KB to 1 MB.
double compiling_bytes(const std::vector<Repeat>& repeats) {
  constexpr double kBytesPerBytecodeByte = 60;
  return kBytesPerBytecodeByte * static_cast<double>(repeats[0].result.measurement.bytecode_bytes);
}

std::string name_of_process(const Process& process) {
  return fmt::format("{}", fmt::join(program_and_script(process.command), " "));
}

/// The kernel's name for a process is cut short, and lacks its script.
void name_victim(Measurement& measurement) {
  std::optional<OutOfMemory>& kill = measurement.out_of_memory;
  for (const Process& process : measurement.profile.processes) {
    if (kill && kill->pid == process.pid && !process.command.empty())
      kill->program = name_of_process(process);
  }
}

std::vector<Repeat> run_repeats(const Case& spec, const RunContext& context) {
  const double passes = spec.repeats * (spec.has_unprobed_pass ? 2 : 1);
  int passes_done = 0;
  const auto report_progress = [&] {
    if (context.on_progress) context.on_progress(passes_done / passes);
  };
  const RunLoop run_loop = [&](std::int64_t iterations) {
    throw_if_interrupted();
    Case longer = spec;
    longer.launch.loop_iterations = iterations;
    return run_pass(longer, Pass::probed, context.scratch, report_progress);
  };
  std::optional<Loop> loop;
  const auto run = [&](Pass pass) {
    throw_if_interrupted();
    report_progress();
    if (context.prepare) context.prepare();
    PassResult result = run_pass(spec, pass, context.scratch, report_progress, context.deadline_ns);
    name_victim(result.measurement);
    if (is_ok(result) && result.measurement.loop && !context.is_for_prediction) {
      add_steady_loop(spec.name, run_loop, loop, result.measurement);
      loop = result.measurement.profile.loop;
    }
    ++passes_done;
    return result;
  };

  std::vector<Repeat> repeats;
  do {
    Repeat& repeat = repeats.emplace_back(Repeat{run(Pass::probed)});
    const bool ran_out = repeat.result.measurement.out_of_memory.has_value();
    if (!spec.has_unprobed_pass || (!is_ok(repeat) && !ran_out)) continue;
    const PassResult& bare = repeat.unprobed.emplace(run(Pass::unprobed));
    if (ran_out && is_ok(bare) && !bare.measurement.out_of_memory) {
      do_without_probe(repeat);
    } else if (!is_ok(repeat.result)) {
      // Killed either way, so peakmark's share was not the cause.
      repeat.result.measurement.out_of_memory.value().peakmark_bytes = 0;
      repeat.unprobed.reset();
    }
  } while (is_ok(repeats.back()) && std::ssize(repeats) < spec.repeats &&
           !(spec.repeats_only_noise && loop && !loop->is_noisy));
  // A first pass that is only higher for compiling Python is no finding, and no fair sample either.
  const bool may_stand_out = context.is_for_prediction && repeats.size() == 1
                                 ? is_ok(repeats[0]) && compiling_bytes(repeats) > 0
                                 : have_idled(repeats, spec.kind, 0);
  if (may_stand_out && !have_idled(repeats, spec.kind, compiling_bytes(repeats))) {
    --passes_done;
    repeats[0].result = run(Pass::probed);
    if (!is_ok(repeats[0].result)) {
      repeats[0].unprobed.reset();
      repeats.resize(1);
    }
  }
  return repeats;
}

std::vector<std::string> killed_children_of(const Measurement& measurement) {
  std::vector<std::string> warnings;
  const std::optional<OutOfMemory>& kill = measurement.out_of_memory;
  const auto add = [&](const std::string& name, int signal_number, const char* cause) {
    warnings.push_back(
        fmt::format("A child, {}, was killed by {}{}. The figures lack whatever work it had left.",
                    name.empty() ? "of unknown name" : name, signal_name(signal_number), cause));
  };
  if (kill && !kill->is_the_command) add(kill->program, SIGKILL, " for lack of memory");
  for (const Process& process : measurement.profile.processes) {
    if (!process.killed_by || (kill && kill->pid == process.pid)) continue;
    add(name_of_process(process), *process.killed_by,
        process.killed_by == SIGKILL ? ", which is also how a lack of memory ends one" : "");
  }
  return warnings;
}

/// The container is charged for peakmark too.
void warn_of_own_share(const OutOfMemory& kill, CaseResult& result) {
  if (!kill.limit_bytes || kill.peakmark_bytes < *kill.limit_bytes / 100) return;
  result.warn(
      fmt::format("peakmark itself held {} of that memory, so the job may fit without it. "
                  "`peakmark run` also tries it without the probe.",
                  format_size(kill.peakmark_bytes)));
}

/// The one that failed, one that lost a child, or else the one whose peak heap is the case's
/// median.
Repeat& representative(std::vector<Repeat>& repeats) {
  if (!is_ok(repeats.back())) return repeats.back();
  for (Repeat& repeat : repeats) {
    if (!killed_children_of(repeat.result.measurement).empty()) return repeat;
  }
  std::vector<std::pair<std::optional<double>, std::size_t>> peaks;
  for (std::size_t i = 0; i < repeats.size(); ++i) {
    peaks.emplace_back(value_of(repeats[i].result.measurement.metrics, metric::kPeakHeap), i);
  }
  std::ranges::sort(peaks);
  return repeats[peaks[(peaks.size() - 1) / 2].second];
}

/// A client's figures must not pass for the job's.
void keep_only_wall_time(Metrics& metrics) {
  for (auto& [name, value] : metrics) {
    if (name != metric::kWall) value.reset();
  }
}

CaseResult unmeasured_case(const Case& spec) {
  CaseResult result{.name = spec.name,
                    .kind = spec.kind,
                    .params = spec.params,
                    .defaults = spec.defaults,
                    .command = spec.launch.command,
                    .setup = spec.setup,
                    .allocator = spec.launch.allocator,
                    .limits = spec.launch.limits,
                    .expectations = spec.expectations,
                    .run_arguments = spec.run_arguments};
  for (const std::string& name : spec.unused_params) {
    result.warnings.push_back(describe_unused(name));
  }
  return result;
}

void add_measurements(std::vector<Repeat>& repeats, bool has_idled, CaseResult& result) {
  for (const auto& [pass, unprobed, rss_and_time_from] : repeats) {
    const Measurement& measured = pass.measurement;
    Sample sample{measured.outcome, rss_and_time_from};
    // What a program used to find that it cannot run says nothing about the case.
    if (measured.outcome.status != Status::skipped) {
      sample.metrics = measured.metrics;
      sample.phases = measured.phases;
      sample.counters = pass.counters;
    }
    for (const char* name :
         {metric::kPeakFootprint, metric::kPeakHeap, metric::kPeakRss, metric::kWall}) {
      sample.metrics.try_emplace(name);
    }
    result.samples.push_back(std::move(sample));
    for (const std::string& warning : measured.warnings) result.warn(warning);
    for (const std::string& warning : killed_children_of(measured)) result.warn(warning);
  }
  if (has_idled) note_idle_passes(result);

  PassResult& chosen = (has_idled ? repeats.front() : representative(repeats)).result;
  result.outcome = chosen.measurement.outcome;
  result.out_of_memory = chosen.measurement.out_of_memory;
  if (result.out_of_memory) warn_of_own_share(*result.out_of_memory, result);
  result.libraries = chosen.libraries;
  result.bound_allocator = chosen.measurement.bound_allocator;
  result.has_bundled_heap = chosen.measurement.has_bundled_heap;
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
  if (const auto warning = outside_work_of(result.command, result.profile)) {
    result.warnings.insert(result.warnings.begin(), *warning);
    for (Sample& sample : result.samples) keep_only_wall_time(sample.metrics);
  }
}

std::string describe_recovery(const Recovered& recovered) {
  const Outcome& outcome = recovered.measurement.outcome;
  if (outcome.exit_code || outcome.signal_number) return "";
  std::string text = "Its footprint was then " + format_size(recovered.last_footprint_bytes);
  if (const auto limit = recovered.measurement.profile.container_limit_bytes) {
    text += ", and its container's limit " + format_size(*limit);
  }
  return text +
         ". Whatever started peakmark may know why: Kubernetes says OOMKilled for a lack of "
         "memory.";
}

}  // namespace

CaseResult run_case(const Case& spec, const RunContext& context) {
  std::vector<Repeat> repeats = run_repeats(spec, context);
  const bool has_idled = have_idled(repeats, spec.kind, compiling_bytes(repeats));
  for (Repeat& repeat : repeats) {
    if (repeat.unprobed && !(has_idled && &repeat == &repeats.front())) merge_unprobed(repeat);
  }
  CaseResult result = unmeasured_case(spec);
  add_measurements(repeats, has_idled, result);
  // A sweep keeps all, for `predict`, and a fault may need it.
  if (spec.params.empty() && !spec.keeps_all_stacks) {
    if (result.profile.loop && !result.out_of_memory) make_brief(result.profile);
    join_small_processes(result.profile);
    fold_small_stacks(result.profile);
  }
  mask_secrets(spec.secrets, spec.launch.environment, result);
  return result;
}

CaseResult case_at_start(const Case& spec) {
  CaseResult result = unmeasured_case(spec);
  result.outcome.status = Status::killed;
  mask_secrets(spec.secrets, spec.launch.environment, result);
  return result;
}

bool recover_case(const LeftFolder& folder, CaseResult& result) {
  if (result.command.empty()) return false;
  std::optional<Recovered> recovered = recover_capture({.command = result.command,
                                                        .allocator = result.allocator,
                                                        .probe = ProbeMode::stacks,
                                                        .recovery_folder = folder.path,
                                                        .has_timelapse = true});
  if (!recovered) return false;
  std::vector<Repeat> repeats(1);
  Measurement& measurement = recovered->measurement;
  if (folder.is_in_use) {
    measurement.outcome = {Status::running};
    std::vector<TimelinePoint>& timeline = measurement.profile.timeline;
    if (!timeline.empty() && recovered->last_footprint_bytes > 0) {
      timeline.push_back({.seconds = std::max(measurement.metrics[metric::kWall].value_or(0),
                                              timeline.back().seconds),
                          .footprint_bytes = recovered->last_footprint_bytes});
    }
  } else {
    repeats[0].result.reason = describe_recovery(*recovered);
    result.warn(
        "This profile was recovered after peakmark was killed. RSS, CPU time and I/O were not "
        "measured.");
  }
  repeats[0].result.measurement = std::move(measurement);
  add_measurements(repeats, false, result);
  join_small_processes(result.profile);
  fold_small_stacks(result.profile);
  mask_secrets({}, {}, result);
  return true;
}

bool has_bad_parameters(const CaseResult& result) {
  return result.kind == CaseKind::scenario && result.outcome.exit_code == 2;
}

}  // namespace peakmark
