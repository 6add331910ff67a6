#include "analysis/compare.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "model/idle_passes.hpp"
#include "model/names.hpp"
#include "model/summary.hpp"
#include "model/utf8.hpp"
#include "suite/complaints.hpp"

namespace peakmark {
namespace {

/// A site's change is listed from this share of the peak heap's absolute floor.
constexpr double kSiteShareOfFloor = 1.0 / 64;

/// Two runs of one case, and how they are to be judged.
struct Pair {
  const CaseResult& base;
  const CaseResult& candidate;
  std::vector<Tolerance> tolerances;
  bool is_same_machine;
  bool is_part_of_a_gate;
};

/// The host's name is left out: hosted runners are alike, and each has a new one.
std::vector<std::string> machine_differences(const Machine& base, const Machine& candidate) {
  std::vector<std::string> differences;
  const auto check = [&]<typename T>(std::string_view what, T Machine::*fact) {
    const T& before = base.*fact;
    const T& after = candidate.*fact;
    if (before == after || before == T{} || after == T{}) return;
    differences.push_back(fmt::format("{} {} against {}", what, before, after));
  };
  check("CPU", &Machine::cpu);
  check("architecture", &Machine::architecture);
  check("CPU count", &Machine::cpu_count);
  check("kernel", &Machine::kernel);
  check("page size", &Machine::page_bytes);
  check("huge-page mode", &Machine::huge_pages);
  check("libc", &Machine::libc);
  return differences;
}

/// Empty if it is the same one, or if a side does not say.
std::string allocator_difference(const Pair& pair) {
  const auto& before = pair.base.bound_allocator;
  const auto& after = pair.candidate.bound_allocator;
  if (!before || !after) return "";
  if (before->name != after->name) return before->name + " against " + after->name;
  if (before->version == after->version || before->version.empty() || after->version.empty()) {
    return "";
  }
  return fmt::format("{} {} against {}", before->name, before->version, after->version);
}

bool is_judged_for_gate(const MetricComparison& metric) {
  return metric.thresholds.is_gated && metric.why_not_judged.empty();
}

bool is_ok(const CaseResult& result) { return result.outcome.status == Status::ok; }
bool has_run(const CaseResult& result) { return result.outcome.status != Status::skipped; }

std::string describe_failure(const CaseResult& result) {
  const Outcome& outcome = result.outcome;
  if (result.out_of_memory) return "out of memory";
  if (outcome.status == Status::timeout) return "timed out";
  if (outcome.status == Status::over_budget) return "over its limit";
  if (outcome.signal_number) return signal_name(*outcome.signal_number);
  if (outcome.exit_code > 0) return fmt::format("exit code {}", *outcome.exit_code);
  return std::string(name_of(outcome.status));
}

/// Those of either side, and those that a tolerance names. A loop's come first, then the peaks.
std::vector<MetricKey> keys_of(const Pair& pair) {
  std::vector<MetricKey> keys;
  const auto add = [&](const MetricKey& key) {
    if (std::ranges::count(keys, key) == 0) keys.push_back(key);
  };
  for (const CaseResult* result : {&pair.candidate, &pair.base}) {
    if (result->samples.empty()) continue;
    for (const auto& [name, value] : result->samples[0].metrics) add({name});
    for (const Phase& phase : result->samples[0].phases) {
      for (const auto& [name, value] : phase.metrics) add({name, phase.name});
    }
  }
  for (const Tolerance& rule : pair.tolerances) {
    const bool is_metric = rule.key.metric != kAllMetrics && rule.key.metric != kMissingCases;
    if (is_metric && rule.is_required) add(rule.key);
  }
  std::ranges::stable_sort(keys, {}, [](const MetricKey& key) {
    const auto* const of_loop =
        std::ranges::find(kLoopFigures, key.metric, [](const auto& one) { return one.first; });
    return std::tuple(key.phase, of_loop, key.metric != metric::kPeakFootprint,
                      !key.metric.starts_with("peak_"));
  });
  return keys;
}

bool has_widened(const Pair& pair, std::string_view metric) {
  return peakmark::has_widened(metric, pair.base.has_bundled_heap, pair.candidate.has_bundled_heap);
}

std::string why_not_to_judge(const Pair& pair, const MetricComparison& metric) {
  if (!metric.base && !metric.candidate) return "not measured";
  if (!metric.candidate) return "no longer measured";
  if (has_widened(pair, metric.key.metric)) return "the heap's meaning widened";
  if (!metric.base) return "not measured in the baseline";
  if (!is_ok(pair.base) || !is_ok(pair.candidate)) return "the case failed";
  if (!depends_on_machine(metric.key.metric) || metric.thresholds.is_for_any_machine) return "";
  if (!pair.is_same_machine) return "the machines differ";
  if (!allocator_difference(pair).empty()) return "the allocators differ";
  const bool is_same_pass =
      pair.base.samples[0].rss_and_time_from == pair.candidate.samples[0].rss_and_time_from;
  const bool is_time = unit_of(metric.key.metric) == Unit::seconds && !metric.key.phase;
  return is_time && !is_same_pass ? "only one side ran under the probe" : "";
}

/// That a program still uses no GPU says nothing of whether it changed. Nor does an older baseline
/// without these metrics call for a warning.
bool is_unused_device_memory(const MetricComparison& metric) {
  const auto* const kind =
      std::ranges::find(kMemoryKinds, metric.key.metric, &MemoryKind::peak_metric);
  if (kind == kMemoryKinds.end() || !kind->is_from_device_hooks) return false;
  return metric.base == metric.candidate ? metric.base.value_or(0) == 0
                                         : !metric.base && metric.candidate == 0;
}

/// Of the repeats after the first.
std::vector<double> later_values(const CaseResult& result, const MetricKey& key) {
  CaseResult later{.samples = result.samples};
  if (!later.samples.empty()) later.samples.erase(later.samples.begin());
  return values_of(later, key);
}

/// Why the verdict on the first passes does not stand; empty if it does.
std::string doubt_from_idling(const Pair& pair, const MetricComparison& metric, Verdict verdict) {
  const CaseResult& base = pair.base;
  const CaseResult& candidate = pair.candidate;
  if (base.has_idle_passes && candidate.has_idle_passes && verdict != Verdict::regressed) {
    const std::vector<double> before = later_values(base, metric.key);
    const std::vector<double> now = later_values(candidate, metric.key);
    const bool have_grown =
        !before.empty() && !now.empty() &&
        judge(metric.key.metric, before, now, metric.thresholds).verdict == Verdict::regressed;
    return have_grown ? "the later passes grew" : "";
  }
  if (base.has_idle_passes == candidate.has_idle_passes) return "";
  const CaseResult& steady = base.has_idle_passes ? candidate : base;
  if (is_new_setup(steady.setup, base.has_idle_passes ? base.setup : candidate.setup)) return "";
  const bool is_lower = verdict == (base.has_idle_passes ? Verdict::improved : Verdict::regressed);
  return is_lower ? "the lower side may have idled" : "";
}

constexpr const char* kOtherIterations = "one side was too slow for as many iterations";

/// Whether a loop's change may only be what the further iterations of one side did.
bool has_other_iterations(const Pair& pair) {
  const std::optional<Loop>& base = pair.base.profile.loop;
  const std::optional<Loop>& candidate = pair.candidate.profile.loop;
  return base && candidate && base->is_cut_short != candidate->is_cut_short &&
         !(base->is_cut_short ? candidate : base)->is_even;
}

/// The floors that a timed loop calls for, before the user's tolerances.
Floor floor_for(const Pair& pair, const MetricKey& key) {
  const Metric& metric = metric_named(key.metric);
  Floor floor = metric.floor;
  const std::optional<Loop>& loop = pair.candidate.profile.loop;
  if (!loop) return floor;
  if (metric.scope != Metric::loop) {
    // The process's peaks have the threads' own only as far as those happened to coincide.
    if (loop->threads > 1 && key.metric.starts_with("peak_")) {
      floor.absolute += median(values_of(pair.base, metric::kLoopHeap)).value_or(0);
    }
    return floor;
  }
  if (key.metric != metric::kLoopHeap) {
    floor.absolute /= static_cast<double>(loop->batch);
  } else if (loop->threads > 1) {
    floor = floors::kSharedLoopHeap;
  }
  if (loop->is_noisy || (pair.base.profile.loop && pair.base.profile.loop->is_noisy)) {
    floor.relative = std::max(floor.relative, floors::kNoisyLoopShare);
    // What is kept may be next to nothing, but varies with all that is allocated.
    if (key.metric == metric::kLoopRetained) {
      floor.absolute += floors::kNoisyLoopShare *
                        median(values_of(pair.base, metric::kLoopAllocated)).value_or(0);
    }
  }
  return floor;
}

MetricComparison compare_metric(const Pair& pair, const MetricKey& key) {
  const std::vector<double> base = values_of(pair.base, key);
  const std::vector<double> candidate = values_of(pair.candidate, key);
  MetricComparison metric{key, median(base), median(candidate),
                          thresholds_for(key, pair.tolerances, floor_for(pair, key))};
  const Thresholds& thresholds = metric.thresholds;
  if (is_unused_device_memory(metric) && !thresholds.is_required)
    metric.thresholds.is_gated = false;
  metric.why_not_judged = why_not_to_judge(pair, metric);
  if (!metric.why_not_judged.empty()) {
    const bool is_lost = metric.base && !metric.candidate;
    if (thresholds.is_gated && is_lost) metric.gate = Gate::undecided;
    if (thresholds.is_gated && thresholds.is_required) metric.gate = Gate::failed;
    return metric;
  }
  const Judgement judgement = judge(key.metric, base, candidate, thresholds);
  metric.why_not_judged = doubt_from_idling(pair, metric, judgement.verdict);
  if (metric_named(key.metric).scope == Metric::loop && judgement.verdict != Verdict::unchanged &&
      has_other_iterations(pair)) {
    metric.why_not_judged = kOtherIterations;
  }
  if (!metric.why_not_judged.empty()) {
    if (thresholds.is_gated) metric.gate = Gate::undecided;
    return metric;
  }
  metric.verdict = judgement.verdict;
  metric.repeats_needed = judgement.repeats_needed;
  if (thresholds.is_gated && metric.verdict == Verdict::regressed) metric.gate = Gate::failed;
  if (thresholds.is_gated && metric.verdict == Verdict::inconclusive) metric.gate = Gate::undecided;
  return metric;
}

/// A signal that killed a child now, and none in the baseline.
std::optional<int> new_killing(const Pair& pair) {
  if (pair.candidate.out_of_memory && !pair.base.out_of_memory) return SIGKILL;
  for (const Process& process : pair.candidate.profile.processes) {
    if (process.killed_by && std::ranges::count(pair.base.profile.processes, process.killed_by,
                                                &Process::killed_by) == 0) {
      return process.killed_by;
    }
  }
  return std::nullopt;
}

/// Why a case in which nothing regressed has not passed either. Empty if it has, or if noise is all
/// that is in the way.
std::string why_not_to_pass(const Pair& pair, const CaseComparison& result) {
  if (result.gate == Gate::failed) return "A required metric could not be judged.";
  if (const std::optional<int> signal = new_killing(pair)) {
    return fmt::format("A child is now killed ({}), so the figures may lack a part of the work.",
                       signal_name(*signal));
  }
  bool has_gate = false;
  for (const MetricComparison& metric : result.metrics) {
    has_gate |= metric.thresholds.is_gated;
    if (metric.gate != Gate::undecided || metric.why_not_judged.empty()) continue;
    if (metric.why_not_judged == kOtherIterations) {
      return "Its iterations differ, and its speed changed how many ran. Set its Iterations.";
    }
    if (metric.candidate) return "The job did less after its first pass. See --setup.";
    return "A metric that the baseline has is no longer measured. `peakmark show` says why.";
  }
  // One that the user has taken out of the gate altogether does not hold it up.
  return has_gate && !result.was_judged() ? "No metric in the gate could be judged." : "";
}

void conclude_from_metrics(const Pair& pair, CaseComparison& result) {
  const auto has_gated = [&](Verdict verdict) {
    return std::ranges::any_of(result.metrics, [&](const MetricComparison& metric) {
      return is_judged_for_gate(metric) && metric.verdict == verdict;
    });
  };
  for (const MetricComparison& metric : result.metrics) {
    result.gate = std::max(result.gate, metric.gate);
  }
  if (has_gated(Verdict::regressed)) {
    result.verdict = Verdict::regressed;
    return;
  }
  result.reason = why_not_to_pass(pair, result);
  if (!result.reason.empty()) result.gate = std::max(result.gate, Gate::undecided);
  if (result.gate != Gate::passed) {
    result.verdict = Verdict::inconclusive;
  } else if (has_gated(Verdict::improved)) {
    result.verdict = Verdict::improved;
  } else if (!result.was_judged()) {
    result.verdict = Verdict::inconclusive;
    result.reason = "Tolerances leave none of its metrics in the gate.";
  }
}

void conclude_from_outcomes(const Pair& pair, CaseComparison& result) {
  if (is_ok(pair.base)) {
    result.verdict = Verdict::regressed;
    result.gate = Gate::failed;
    result.reason = fmt::format("It now fails ({}).", describe_failure(pair.candidate));
  } else if (is_ok(pair.candidate)) {
    result.verdict = Verdict::improved;
    if (!pair.is_part_of_a_gate) result.gate = Gate::undecided;
    result.reason = fmt::format("It no longer fails ({}), but has no figures to be held to.",
                                describe_failure(pair.base));
  } else {
    result.verdict = Verdict::inconclusive;
    result.gate = Gate::undecided;
    result.reason = fmt::format("It fails ({}), as it did before ({}), so no figure is judged.",
                                describe_failure(pair.candidate), describe_failure(pair.base));
  }
}

std::string listed(const std::vector<std::string>& texts) {
  return texts.empty() ? "none" : fmt::format("'{}'", fmt::join(texts, "', '"));
}

void add_warnings(const Pair& pair, CaseComparison& result) {
  std::vector<std::string>& warnings = result.warnings;
  if (const std::string change = allocator_difference(pair);
      pair.is_same_machine && !change.empty()) {
    warnings.push_back("The allocators differ (" + change +
                       "), so the footprint, RSS and time are not judged.");
  }
  for (const Parameter& now : pair.candidate.defaults) {
    const auto before = std::ranges::find(pair.base.defaults, now.name, &Parameter::name);
    if (before == pair.base.defaults.end() || before->value == now.value) continue;
    warnings.push_back(fmt::format("The default of '{}' changed from {} to {}.", now.name,
                                   before->value, now.value));
  }
  const std::vector<std::string>& before = pair.base.expectations.tolerances;
  const std::vector<std::string>& now = pair.candidate.expectations.tolerances;
  if (before != now) {
    warnings.push_back(fmt::format("The saved tolerances changed from {} to {}. The new ones hold.",
                                   listed(before), listed(now)));
  }
  if (!is_ok(pair.base) || !is_ok(pair.candidate)) return;
  if (pair.base.has_idle_passes || pair.candidate.has_idle_passes) {
    warnings.emplace_back(kIdlePassesWarning);
  }
  if (has_widened(pair, metric::kPeakHeap)) {
    warnings.emplace_back(
        "The heap's meaning widened: it has the blocks of the job's bundled allocator, which "
        "peakmark 0.1.0 took for mappings. Neither is judged until there is a new baseline.");
  }
  for (const MetricComparison& metric : result.metrics) {
    if (!metric.thresholds.is_gated || (metric.base && metric.candidate)) continue;
    if (metric.candidate && has_widened(pair, metric.key.metric)) continue;
    warnings.push_back(
        fmt::format("{} is not judged: {}.", text_of(metric.key), metric.why_not_judged));
  }
  const bool shows_noise = result.base_repeats + result.candidate_repeats > 2 ||
                           (pair.candidate.profile.loop && !pair.candidate.profile.loop->is_noisy);
  if (result.verdict == Verdict::regressed && !shows_noise) {
    warnings.emplace_back(
        "One run on each side shows no noise. If the program's memory varies, use repeats.");
  }
}

void compare_pair(const Pair& pair, CaseComparison& result) {
  for (const MetricKey& key : keys_of(pair)) {
    result.metrics.push_back(compare_metric(pair, key));
  }
  if (is_ok(pair.base) && is_ok(pair.candidate)) {
    conclude_from_metrics(pair, result);
  } else {
    conclude_from_outcomes(pair, result);
  }
  result.has_stacks = pair.base.profile.has_stacks && pair.candidate.profile.has_stacks;
  const double floor = thresholds_for({metric::kPeakHeap}, pair.tolerances).absolute_floor;
  if (!has_widened(pair, metric::kPeakHeap)) {
    std::vector<std::string> changed;
    for (const Verdict verdict : {Verdict::regressed, Verdict::inconclusive, Verdict::improved}) {
      // A leak or a count says more of a loop's change than the peak that follows from it.
      for (const MetricComparison& metric :
           std::vector(result.metrics.rbegin(), result.metrics.rend())) {
        if (metric.verdict == verdict && !metric.key.phase) changed.push_back(metric.key.metric);
      }
    }
    result.site_changes =
        site_changes(pair.base.profile, pair.candidate.profile, floor * kSiteShareOfFloor, changed);
  }
  // Holders are sampled, so a small change among them is noise.
  const double footprint_floor =
      thresholds_for({metric::kPeakFootprint}, pair.tolerances).absolute_floor;
  result.holder_changes =
      holder_changes(pair.base.profile, pair.candidate.profile, footprint_floor / 4);
  add_warnings(pair, result);
}

bool may_be_missing(const std::vector<Tolerance>& tolerances) {
  bool is_allowed = false;
  for (const Tolerance& rule : tolerances) {
    if (rule.key.metric == kMissingCases) is_allowed = rule.is_gated == false;
  }
  return is_allowed;
}

/// Either side may be null. A case that was skipped counts as not there.
CaseComparison compare_case(const CaseResult* base, const CaseResult* candidate, const Rules& rules,
                            bool is_same_machine) {
  const CaseResult& latest = candidate != nullptr ? *candidate : *base;
  CaseComparison result{latest.name, latest.params, latest.allocator.name, latest.run_arguments};
  if (base != nullptr) {
    result.base_outcome = base->outcome;
    result.base_repeats = base->has_idle_passes ? 1 : base->samples.size();
  }
  if (candidate != nullptr) {
    result.candidate_outcome = candidate->outcome;
    result.candidate_repeats = candidate->has_idle_passes ? 1 : candidate->samples.size();
  }
  const std::vector<Tolerance> tolerances = tolerances_for(latest, rules.tolerances);
  const bool ran_before = base != nullptr && has_run(*base);
  const bool ran_now = candidate != nullptr && has_run(*candidate);
  if (ran_before && ran_now) {
    compare_pair({*base, *candidate, tolerances, is_same_machine, rules.is_part_of_a_gate}, result);
  } else if (ran_now) {
    result.verdict = Verdict::added;
    if (is_ok(latest)) return result;
    result.gate = Gate::failed;
    result.reason = fmt::format("It is new, and it fails ({}).", describe_failure(latest));
  } else if (ran_before) {
    result.verdict = Verdict::missing;
    if (!may_be_missing(tolerances)) result.gate = Gate::failed;
    result.reason = candidate == nullptr ? "It is only in the baseline."
                                         : "It ran in the baseline, and is now skipped.";
  } else {
    result.reason = "It was skipped, and has not run on either side.";
  }
  return result;
}

/// A misspelt phase or case would otherwise leave the user believing that it is gated.
void warn_of_idle_tolerances(const Results& candidate, const Rules& rules, Comparison& comparison) {
  std::map<std::string, bool> is_used;
  for (const Tolerance& rule : rules.tolerances) {
    is_used[rule.text] = std::ranges::any_of(comparison.cases, [&](const CaseComparison& c) {
      return !rule.key.phase && matches_words(c.name, c.params, c.allocator, rule.case_words);
    });
  }
  for (const CaseResult& result : candidate.cases) {
    for (const Tolerance& rule : tolerances_for(result, rules.tolerances)) {
      if (!rule.key.phase) continue;
      is_used[rule.text] |= !is_ok(result) || !values_of(result, rule.key).empty();
    }
  }
  for (const auto& [text, was_used] : is_used) {
    if (was_used) continue;
    comparison.warnings.push_back(
        fmt::format("The tolerance '{}' applies to nothing. Check its case and its phase.", text));
  }
}

/// Why a comparison in which no case failed has not passed either; empty if it has.
std::string why_not_to_pass(const Results& base, const Results& candidate, const Rules& rules,
                            const std::vector<CaseComparison>& cases) {
  if (candidate.is_interrupted) return "the new run was interrupted, so it may lack cases";
  if (base.is_interrupted &&
      std::ranges::count(cases, Verdict::added, &CaseComparison::verdict) != 0) {
    return "the baseline's run was interrupted, and lacks cases";
  }
  const auto is_decisive = [](const CaseComparison& c) {
    return c.was_judged() || c.gate != Gate::passed;
  };
  const bool is_whole = !rules.is_part_of_a_gate && !candidate.shard;
  return is_whole && std::ranges::none_of(cases, is_decisive) ? "no case could be judged" : "";
}

/// Release 0.1.0 saved each byte that is not UTF-8 as the replacement character.
CaseIdentity lossy_identity(const CaseResult& result) {
  Parameters params = result.params;
  for (Parameter& parameter : params) parameter.value = valid_utf8(parameter.value);
  return case_identity(valid_utf8(result.name), params, result.allocator.name);
}

}  // namespace

std::string CaseComparison::label() const { return case_label(name, params, allocator); }

bool CaseComparison::was_judged() const { return std::ranges::any_of(metrics, is_judged_for_gate); }

bool CaseComparison::repeats_would_settle() const {
  return gate == Gate::undecided && std::ranges::any_of(metrics, [](const MetricComparison& one) {
           return one.gate == Gate::undecided && one.repeats_needed;
         });
}

Rules parse_rules(const std::vector<std::string>& tolerances) {
  Rules rules;
  for (const std::string& text : tolerances) {
    rules.tolerances.push_back(
        at_place("--tolerance " + text, [&] { return parse_tolerance(text); }));
  }
  return rules;
}

Comparison compare(const Results& base, const Results& candidate, const Rules& rules) {
  Comparison comparison;
  if (base.is_interrupted) comparison.warnings.emplace_back("The baseline's run was interrupted.");

  std::map<CaseIdentity, const CaseResult*> unmatched;
  for (const CaseResult& result : base.cases) unmatched.try_emplace(case_identity(result), &result);
  bool has_match = false;
  std::map<std::vector<std::string>, std::size_t> cases_by_differences;
  for (const CaseResult& result : candidate.cases) {
    auto match = unmatched.extract(case_identity(result));
    if (!match) match = unmatched.extract(lossy_identity(result));
    has_match |= !match.empty();
    // After a merge or Slurm, each case has a machine of its own.
    std::vector<std::string> differences;
    if (match) {
      differences =
          machine_differences(machine_of(base, *match.mapped()), machine_of(candidate, result));
      ++cases_by_differences[differences];
    }
    comparison.cases.push_back(
        compare_case(match ? match.mapped() : nullptr, &result, rules, differences.empty()));
  }
  for (const CaseResult& result : base.cases) {
    if (unmatched.erase(case_identity(result)) == 0) continue;
    comparison.cases.push_back(compare_case(&result, nullptr, rules, true));
  }
  for (const auto& [differences, count] : cases_by_differences) {
    if (differences.empty()) continue;
    comparison.warnings.push_back(fmt::format(
        "The machines differ ({}), so the footprint, RSS and time are not judged{}.",
        fmt::join(differences, "; "),
        cases_by_differences.size() > 1 ? fmt::format(" for {} of the cases", count) : ""));
  }
  comparison.is_comparable = has_match || base.cases.empty() || candidate.cases.empty();
  warn_of_idle_tolerances(candidate, rules, comparison);
  comparison.assertions = check_assertions(candidate);
  comparison.gate = gate_of(comparison.assertions);
  for (const CaseComparison& result : comparison.cases) {
    comparison.gate = std::max(comparison.gate, result.gate);
  }
  const std::string doubt = why_not_to_pass(base, candidate, rules, comparison.cases);
  if (!doubt.empty()) {
    comparison.gate = std::max(comparison.gate, Gate::undecided);
    comparison.warnings.push_back("The gate cannot pass: " + doubt + ".");
  }
  return comparison;
}

int exit_code_for(const Comparison& comparison) {
  return comparison.is_comparable ? exit_code_for(comparison.gate) : 2;
}

}  // namespace peakmark
