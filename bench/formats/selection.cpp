#include "formats/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/errors.hpp"
#include "model/names.hpp"

namespace peakmark {
namespace {

using Cases = std::vector<const CaseResult*>;

std::string listed(std::vector<std::string> names) {
  constexpr std::size_t kMostListed = 12;
  if (names.empty()) return "none";
  if (names.size() > kMostListed) {
    names[kMostListed - 1] = fmt::format("and {} more", names.size() - kMostListed + 1);
    names.resize(kMostListed);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

Cases matching_cases(const Results& results, Scope scope, const std::string& words) {
  Cases labelled;
  Cases matching;
  for (const CaseResult& result : results.cases) {
    if (case_label(result) == words) labelled.push_back(&result);
    if (matches_words(result, words)) matching.push_back(&result);
  }
  // The label of a glibc case is also the start of the others' labels.
  return labelled.empty() || scope == Scope::results ? matching : labelled;
}

[[noreturn]] void reject_words(const Results& results, const std::string& words) {
  std::vector<std::string> labels;
  for (const CaseResult& result : results.cases) labels.push_back("'" + case_label(result) + "'");
  throw InputError(fmt::format("No case matches '{}'. The cases are: {}.", words, listed(labels)));
}

const Process* find_process(const CaseResult& result, const Choice& choice) {
  const Profile& profile = result.profile;
  if (!choice.pid) return profile.largest_process(peak_metric(choice.memory));
  const auto found = std::ranges::find(profile.processes, *choice.pid, &Process::pid);
  return found == profile.processes.end() ? nullptr : &*found;
}

std::optional<double> peak_of(const CaseResult& result, const Choice& choice) {
  const Process* const process = find_process(result, choice);
  if (process == nullptr) return std::nullopt;
  return value_of(process->metrics, peak_metric(choice.memory));
}

/// Keeps those that pass a test, unless none does.
template <typename Test>
void prefer(Cases& cases, const Test& test) {
  if (std::ranges::any_of(cases, test)) std::erase_if(cases, std::not_fn(test));
}

void keep_those_with_process(Cases& cases, const Choice& choice) {
  if (!choice.pid) return;
  std::vector<std::string> pids;
  for (const CaseResult* result : cases) {
    for (const Process& process : result->profile.processes) {
      pids.push_back(fmt::format("{} ({})", process.pid,
                                 process.command.empty() ? "unknown" : process.command[0]));
    }
  }
  std::erase_if(cases, [&](const CaseResult* result) { return !find_process(*result, choice); });
  if (cases.empty()) {
    throw InputError(
        fmt::format("There is no process {}. The processes are: {}.", *choice.pid, listed(pids)));
  }
}

std::string why_unmeasured(const CaseResult& result, const Choice& choice) {
  const std::vector<Process>& processes = result.profile.processes;
  const Process* process = find_process(result, choice);
  if (process == nullptr && !processes.empty()) process = &processes[0];
  const bool has_reason = process != nullptr && !process->unmeasured_reason.empty();
  std::string reason = has_reason ? ": " + process->unmeasured_reason : "";
  if (!reason.ends_with('.')) reason += '.';
  return fmt::format("There is nothing to export, since the {} memory of {} was not measured{}",
                     name_of(choice.memory), case_label(result), reason);
}

/// The process's own totals, as the one site of a made-up frame.
void add_only_site(Process& process, Memory memory) {
  const auto total = [&](const char* name) {
    return std::llround(std::clamp(value_of(process.metrics, name).value_or(0), 0.0, 0x1p62));
  };
  Site site{memory, 0, total(peak_metric(memory)), total(peak_metric(memory))};
  if (memory == Memory::heap) {
    site.allocations = total(metric::kAllocations);
    site.allocated_bytes = total(metric::kAllocated);
    site.leaked_bytes = total(metric::kLeaked);
  }
  process.sites = {site};
}

/// Stands in for a case that lacks stacks, or lacks the memory altogether.
void use_stand_in(const Choice& choice, Selection& selection) {
  const CaseResult& original = selection.only_case();
  const auto stand_in = std::make_shared<CaseResult>(original);
  Profile& profile = stand_in->profile;
  if (peak_of(original, choice)) {
    for (Process& process : profile.processes) add_only_site(process, choice.memory);
    selection.process = find_process(*stand_in, choice);
    const std::vector<std::string>& command = selection.process->command;
    profile.stacks.frames = {
        {.function = "(stacks not recorded)", .module = command.empty() ? "unknown" : command[0]}};
    profile.stacks.nodes = {StackNode{}};
    selection.warnings.emplace_back(
        "No stacks were recorded, so the whole peak is under one frame. Record them with "
        "`peakmark profile` or `peakmark run --stacks`.");
  } else {
    if (choice.pid) throw InputError(why_unmeasured(original, choice));
    selection.warnings.push_back(why_unmeasured(original, choice));
    profile.processes = {{.command = original.command}};
    selection.process = profile.processes.data();
  }
  selection.cases = {stand_in.get()};
  selection.stand_in = stand_in;
}

}  // namespace

std::int64_t figure_of(const Site& site, Measure measure) {
  const std::array figures = {site.bytes_at_peak, site.leaked_bytes, site.allocations,
                              site.allocated_bytes};
  // Only a damaged record gives less, and no format can say it.
  return std::max<std::int64_t>(figures.at(static_cast<std::size_t>(measure)), 0);
}

Selection select(const Results& results, Scope scope, const Choice& choice) {
  Selection selection{.results = &results,
                      .cases = matching_cases(results, scope, choice.case_words),
                      .memory = choice.memory,
                      .measure = choice.measure};
  Cases& cases = selection.cases;
  if (cases.empty() && !choice.case_words.empty()) reject_words(results, choice.case_words);
  if (scope == Scope::results || scope == Scope::runs) {
    selection.runs = {{&results, cases}};
    return selection;
  }
  static const CaseResult kNoCase{.name = "an empty run", .allocator = {.name = "glibc"}};
  if (cases.empty()) cases = {&kNoCase};

  keep_those_with_process(cases, choice);
  prefer(cases, [&](const CaseResult* result) {
    return scope == Scope::stacks ? result->profile.has_stacks && peak_of(*result, choice)
                                  : !result->profile.timeline.empty();
  });
  const CaseResult* const largest = std::ranges::max(
      cases, std::less(), [&](const CaseResult* result) { return peak_of(*result, choice); });
  selection.cases_passed_over = cases.size() - 1;
  cases = {largest};
  if (scope == Scope::timeline) {
    if (largest->profile.timeline.empty()) {
      selection.warnings.emplace_back("There is no timeline. Record one with `peakmark profile`.");
    }
    return selection;
  }

  selection.process = find_process(*largest, choice);
  if (!largest->profile.has_stacks || !peak_of(*largest, choice)) use_stand_in(choice, selection);
  for (const Site& site : selection.process->sites) {
    if (site.memory == choice.memory) selection.sites.push_back(&site);
  }
  return selection;
}

Selection select_runs(std::span<const Results> runs, const Choice& choice) {
  Selection selection;
  for (const Results& run : runs) {
    selection.runs.push_back({&run, matching_cases(run, Scope::results, choice.case_words)});
  }
  const auto is_empty = [](const SelectedRun& run) { return run.cases.empty(); };
  if (!choice.case_words.empty() && std::ranges::all_of(selection.runs, is_empty)) {
    reject_words(runs.empty() ? Results{} : runs.back(), choice.case_words);
  }
  std::ranges::stable_sort(selection.runs, {},
                           [](const SelectedRun& run) { return run.results->started_at; });
  return selection;
}

}  // namespace peakmark
