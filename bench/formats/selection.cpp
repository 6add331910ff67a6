#include "formats/selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "model/line_sizes.hpp"
#include "model/names.hpp"
#include "model/summary.hpp"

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

Cases matching_cases(const Results& results, bool holds_one, const std::string& words) {
  Cases labelled;
  Cases matching;
  for (const CaseResult& result : results.cases) {
    if (case_label(result) == words) labelled.push_back(&result);
    if (matches_words(result, words)) matching.push_back(&result);
  }
  // The label of a glibc case is also the start of the others' labels.
  return labelled.empty() || !holds_one ? matching : labelled;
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

void keep_those_with_process(Cases& cases, const Choice& choice) {
  std::vector<std::string> pids;
  bool has_joined = false;
  for (const CaseResult* result : cases) {
    for (const Process& process : result->profile.processes) {
      has_joined |= process.count > 1;
      pids.push_back(fmt::format("{} ({})", process.pid,
                                 process.command.empty() ? "unknown" : process.command[0]));
    }
  }
  std::erase_if(cases, [&](const CaseResult* result) { return !find_process(*result, choice); });
  if (cases.empty()) {
    throw InputError(
        fmt::format("There is no process {}. The processes are: {}.{}", *choice.pid, listed(pids),
                    has_joined ? " The smallest were joined as 0; --all-stacks saves each." : ""));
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
void select_totals(Selection& selection) {
  const auto total = [&](const char* name) {
    const double value = value_of(selection.process->metrics, name).value_or(0);
    return std::llround(std::clamp(value, 0.0, 0x1p62));
  };
  const std::int64_t peak = total(peak_metric(selection.memory));
  Site& site = selection.sites.emplace_back(Site{selection.memory, 0, peak, peak});
  if (selection.memory == Memory::heap) {
    site.allocations = total(metric::kAllocations);
    site.allocated_bytes = total(metric::kAllocated);
    site.leaked_bytes = total(metric::kLeaked);
  }
  const std::string program = selection.command().empty() ? "unknown" : selection.command()[0];
  selection.stacks = {{{.function = "(stacks not recorded)", .module = program}}, {StackNode{}}};
  selection.warnings.emplace_back(
      "No stacks were recorded, so the whole peak is under one frame. Record them with "
      "`peakmark profile` or `peakmark run --stacks`.");
}

void select_sites(Selection& selection, const Choice& choice) {
  const CaseResult& result = selection.only_case();
  selection.timelapse.seconds = {median(values_of(result, metric::kWall)).value_or(0)};
  if (!peak_of(result, choice)) {
    if (choice.pid) throw InputError(why_unmeasured(result, choice));
    return selection.warnings.push_back(why_unmeasured(result, choice));
  }
  selection.process = find_process(result, choice);
  if (!result.profile.has_stacks) return select_totals(selection);
  selection.stacks = result.profile.stacks;
  for (const Site& site : selection.process->sites) {
    if (site.memory == choice.memory) selection.sites.push_back(site);
  }
  for (const SiteTrack* track : tracks_of(result.profile.timelapse, choice.memory)) {
    if (track->pid == selection.process->pid) selection.timelapse.tracks.push_back(*track);
  }
  if (!selection.timelapse.tracks.empty())
    selection.timelapse.seconds = result.profile.timelapse.seconds;
}

void select_largest_case(Selection& selection, Scope scope, const Choice& choice) {
  static const CaseResult kNoCase{.name = "an empty run"};
  Cases& cases = selection.runs.at(0).cases;
  if (cases.empty()) cases = {&kNoCase};
  if (choice.pid) keep_those_with_process(cases, choice);
  const auto is_lacking = [&](const CaseResult* result) {
    return scope == Scope::stacks ? !result->profile.has_stacks || !peak_of(*result, choice)
                                  : result->profile.timeline.empty();
  };
  if (!std::ranges::all_of(cases, is_lacking)) std::erase_if(cases, is_lacking);
  selection.cases_passed_over = cases.size() - 1;
  cases = {
      std::ranges::max(cases, {}, [&](const CaseResult* one) { return peak_of(*one, choice); })};
  if (scope == Scope::stacks) return select_sites(selection, choice);
  if (is_lacking(cases[0])) {
    selection.warnings.emplace_back("There is no timeline. Record one with `peakmark profile`.");
  }
}

}  // namespace

std::int64_t amount_of(const Site& site, Measure measure) {
  const std::array amounts = {site.bytes_at_peak, site.leaked_bytes, site.allocations,
                              site.allocated_bytes};
  // Only a damaged record gives less, and no format can say it.
  return std::max<std::int64_t>(amounts.at(static_cast<std::size_t>(measure)), 0);
}

std::size_t Selection::peak_moment() const {
  const std::vector<SizeAt> sizes = sizes_of(timelapse, tracks_of(timelapse, memory));
  return std::ranges::max_element(sizes, {}, &SizeAt::bytes) - sizes.begin();
}

Selection select(std::span<const Results> runs, Scope scope, const Choice& choice) {
  const bool holds_one = scope == Scope::stacks || scope == Scope::timeline;
  Selection selection{.memory = choice.memory, .measure = choice.measure};
  bool has_match = choice.case_words.empty();
  for (const Results& run : runs) {
    selection.runs.push_back({&run, matching_cases(run, holds_one, choice.case_words)});
    has_match |= !selection.runs.back().cases.empty();
  }
  if (!has_match) reject_words(runs.back(), choice.case_words);
  std::ranges::stable_sort(selection.runs, {},
                           [](const SelectedRun& run) { return run.results->started_at; });
  if (holds_one) select_largest_case(selection, scope, choice);
  return selection;
}

}  // namespace peakmark
