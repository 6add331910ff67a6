#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "analysis/compare.hpp"
#include "analysis/sweeps.hpp"
#include "capture/errors.hpp"
#include "capture/interrupts.hpp"
#include "cli/commands.hpp"
#include "cli/comparison_table.hpp"
#include "cli/history_commands.hpp"
#include "cli/history_table.hpp"
#include "cli/output_file.hpp"
#include "cli/pages/articles.hpp"
#include "cli/results_table.hpp"
#include "cli/wording.hpp"
#include "cluster/shard.hpp"
#include "history/accept.hpp"
#include "history/history_files.hpp"
#include "history/journal.hpp"
#include "history/layout.hpp"
#include "history/references.hpp"
#include "model/files.hpp"
#include "report/renderer.hpp"
#include "runner/run_case.hpp"
#include "runner/run_facts.hpp"
#include "suite/selectors.hpp"

namespace peakmark {
namespace {

using Keys = std::set<std::string>;

std::string key_of(const Case& spec) {
  return key_of(CaseName{spec.name, spec.params, spec.launch.allocator.name});
}

Keys keys_of(const Plan& plan) {
  Keys keys;
  for (const Case& spec : plan.cases) keys.insert(key_of(spec));
  return keys;
}

/// Runs the cases that the journal lacks, and gives `results` all of the plan's, in its order.
void finish_cases(const Plan& plan, const Placement& placement, const Journal& journal,
                  Results& results) {
  const Terminal log(stderr);
  if (journal.was_outdated()) {
    log.line("Starting afresh: the code, suite or system has changed since the interrupted night.");
  }
  std::map<std::size_t, CaseResult> finished = journal.finished_cases(plan.cases.size());
  if (!finished.empty()) {
    log.line(fmt::format("Resuming the night of {}, with {} of {} done.", time_of_id(journal.id()),
                         finished.size(), counted(plan.cases.size(), "case")));
  }
  Plan rest = plan;
  rest.cases.clear();
  std::map<std::string, std::size_t> positions;
  for (std::size_t i = 0; i < plan.cases.size(); ++i) {
    positions[key_of(plan.cases[i])] = i;
    if (!finished.contains(i)) rest.cases.push_back(plan.cases[i]);
  }
  const auto position_of = [&](const CaseResult& result) {
    return positions.at(key_of(case_name_of(result)));
  };
  try {
    run_plan(rest, placement, journal.folder() / "slurm", results,
             [&](const CaseResult& result) { journal.add(position_of(result), result); });
  } catch (const Interrupted&) {
    log.line("The finished cases are kept. Run the same command again to resume.");
    throw;
  }
  for (CaseResult& result : results.cases) {
    const std::size_t position = position_of(result);
    finished[position] = std::move(result);
  }
  results.cases.clear();
  for (auto& [position, result] : finished) {
    result.expectations = plan.cases[position].expectations;
    results.cases.push_back(std::move(result));
  }
  if (!plan.shard) warn_of_ignored_parameters(results);
}

/// Tonight against the stored nights.
struct Check {
  std::string title;
  Comparison comparison;
  Results base;
};

std::string describe(const Reference& reference) {
  std::set<std::string> nights;
  for (const Entry* entry : reference.entries) nights.insert(night_label(*entry));
  if (nights.size() > 2) return fmt::format("{} and later nights", *nights.begin());
  return fmt::format("{}", fmt::join(nights, "; "));
}

/// With nothing to compare with, there is one check of tonight alone, with no title.
std::vector<Check> check_night(History& history, std::size_t end, const Results& results,
                               const std::function<bool(const CaseName&)>& is_wanted,
                               const Rules& rules) {
  Track& track = history.tracks[0];
  Reference previous = load_reference(track, end, previous_references, is_wanted, history.skipped);
  Reference baseline = load_reference(track, end, baseline_references, is_wanted, history.skipped);
  std::vector<Check> checks;
  const auto add = [&](std::string_view what, Reference& reference) {
    if (reference.results.cases.empty()) return;
    checks.push_back({fmt::format("Against {} ({})", what, describe(reference)),
                      compare(reference.results, results, rules), std::move(reference.results)});
  };
  if (previous.entries == baseline.entries &&
      previous.results.cases.size() == baseline.results.cases.size()) {
    add("the previous night, which is the baseline", previous);
  } else {
    add("the previous night", previous);
    add("the baseline", baseline);
  }
  if (checks.empty()) checks.push_back({"", compare({}, results, rules)});
  return checks;
}

/// The ids of the folder's night files that the history had to skip.
std::vector<std::string> unreadable_nights(const std::filesystem::path& folder,
                                           const History& history) {
  std::vector<std::string> ids;
  if (history.skipped.empty()) return ids;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    const std::string name = file.path().filename();
    const auto names_it = [&](const std::string& text) {
      return text.find(name) != std::string::npos;
    };
    if (name.ends_with(kNightSuffix) && std::ranges::any_of(history.skipped, names_it)) {
      ids.push_back(name.substr(0, name.size() - kNightSuffix.size()));
    }
  }
  return ids;
}

/// A night that stands in for a baseline may already hold a regression. `recorded` is what the
/// night files gave before any results file was opened.
std::size_t count_lost_baselines(const History& history, std::size_t tonight,
                                 const References& recorded, const std::filesystem::path& folder,
                                 const std::function<bool(const CaseName&)>& is_wanted) {
  const Track& track = history.tracks[0];
  const References used = baseline_references(track, tonight);
  const std::vector<bool> in_doubt =
      baselines_in_doubt(track, used, unreadable_nights(folder, history));
  const auto has_run = [&](std::size_t index) {
    return std::ranges::any_of(track.nights[tonight].entries, [&](const Entry& entry) {
      return std::ranges::count(entry.readings, index, &Reading::case_index) != 0;
    });
  };
  std::size_t count = 0;
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (is_wanted(track.cases[i]) && (used[i] != recorded[i] || (in_doubt[i] && has_run(i))))
      ++count;
  }
  return count;
}

bool has_failed_case(const Check& check) {
  const std::vector<CaseComparison>& cases = check.comparison.cases;
  return !check.title.empty() && std::ranges::count(cases, Gate::failed, &CaseComparison::gate) > 0;
}

/// A sweep that must be flat may be spread over the shards, so the last one checks them together.
Gate check_whole_night(const Terminal& out, History& history, std::size_t tonight) {
  Track& track = history.tracks[0];
  if (!track.nights[tonight].is_complete()) return Gate::passed;
  const auto is_any = [](const CaseName& /*name*/) { return true; };
  const std::vector<AssertionCheck> checks = check_assertions(
      load_reference(track, tonight + 1, previous_references, is_any, history.skipped).results);
  out.line();
  out.line("This shard completes the night.", Style::bold);
  print_assertions(out, checks);
  return gate_of(checks);
}

void print_check(const Terminal& out, const Check& check, const TrackName& track) {
  out.line();
  if (check.title.empty()) {
    out.line(
        fmt::format("There is no earlier night of {} to compare with, so this one is the "
                    "baseline. If the host's name changes from run to run, give --machine.",
                    track_label(track)));
    return print_assertions(out, check.comparison.assertions);
  }
  out.line(check.title + ":", Style::bold);
  print_comparison(out, check.comparison);
}

std::string describe_night(bool has_fault, Gate gate) {
  if (has_fault) return "The night failed: a case did not succeed.";
  constexpr std::array kSentences = {"The night passed.", "The night is inconclusive.",
                                     "The night failed."};
  return kSentences.at(static_cast<std::size_t>(gate));
}

/// The worse check comes first.
std::vector<Article> check_articles(const std::vector<Check>& checks, const Results& results) {
  std::vector<Article> articles;
  for (const Gate gate : {Gate::failed, Gate::undecided, Gate::passed}) {
    for (const Check& check : checks) {
      if (check.title.empty() || check.comparison.gate != gate) continue;
      articles.push_back(comparison_article(check.title, check.comparison, check.base, results));
    }
  }
  return articles;
}

/// The night is stored and judged by now, so a fault here is only a warning.
void write_report(const Terminal& out, const std::string& page_file, const Report& report) {
  try {
    const Page page = render_page(report);
    write_atomically(page_file, [&](const TextSink& sink) { sink(page.html); });
    print_history_warnings(page.warnings);
    out.line(fmt::format("Saved {}.", page_file));
  } catch (const InputError& error) {
    print_history_warnings({fmt::format("There is no report. {}", error.what())});
  }
}

}  // namespace

int nightly_command(const NightlyOptions& options) {
  const Rules rules = parse_rules(options.tolerances);
  const Plan whole =
      make_plan(options.request, SelectorCheck{.more_tolerances = options.tolerances});
  const Plan plan = options.placement.shard ? take_shard(whole, *options.placement.shard) : whole;
  if (options.history.empty()) throw InputError("--history needs a folder's name.");
  if (!options.skips_report && options.report.empty()) throw InputError("-o needs a file's name.");
  const std::string page_file =
      options.skips_report ? "" : choose_output(options.report, whole).string();
  Results results = start_results();
  const TrackName track{options.suite.empty() ? plan.name : options.suite,
                        options.machine.empty() ? results.machine.hostname : options.machine};
  Entry entry{.git = results.git};
  if (plan.shard)
    std::tie(entry.shard, entry.shard_count) = std::pair(plan.shard->number, plan.shard->count);

  survive_closed_pipes();
  const InterruptWatch watch;
  const Journal journal(options.history, track, entry.shard, fingerprint_of(plan.cases, results),
                        options.starts_afresh);
  entry.id = journal.id();
  results.started_at = time_of_id(entry.id);
  finish_cases(plan, options.placement, journal, results);
  if (!plan.shard) warn_of_ignored_parameters(results);

  const Terminal out(stdout);
  if (!Terminal(stderr).is_interactive()) Terminal(stderr).line();
  results.shard.reset();  // The table would say to merge the shards, which a history does itself.
  print_results(out, results, std::nullopt);
  results.shard = plan.shard;
  if (std::ranges::any_of(results.cases, has_bad_parameters)) {
    journal.discard();
    throw InputError("A scenario refused its parameters, so the night is not stored.");
  }

  const std::filesystem::path stored = store_entry(options.history, track, entry, results);
  journal.discard();
  // Read only now, so that of shards that end together at least one sees the whole night.
  History history = read_track(options.history, track);
  const std::size_t tonight = find_night(history.tracks[0], entry.id).value();
  if (!plan.shard && tonight + 1 < history.tracks[0].nights.size()) {
    history.skipped.emplace_back(
        "Nights that began after this one are not compared with. Check the machine's clock.");
  }

  // Each shard answers for its own cases, and the first also for those that the suite has lost.
  const Keys all = keys_of(whole);
  const Keys own = keys_of(plan);
  const auto is_wanted = [&](const CaseName& name) {
    const std::string key = key_of(name);
    return own.contains(key) || (entry.shard == 1 && !all.contains(key));
  };
  Gate gate = Gate::passed;
  const References recorded = baseline_references(history.tracks[0], tonight);
  const std::vector<Check> checks = check_night(history, tonight, results, is_wanted, rules);
  const std::size_t lost =
      count_lost_baselines(history, tonight, recorded, stored.parent_path(), is_wanted);
  for (const Check& check : checks) {
    print_check(out, check, track);
    gate = std::max(gate, check.comparison.gate);
  }
  const bool has_regressed = std::ranges::any_of(checks, has_failed_case);
  if (plan.shard) gate = std::max(gate, check_whole_night(out, history, tonight));
  out.line();
  print_history_warnings(history.skipped);
  if (lost > 0) {
    gate = std::max(gate, Gate::undecided);
    out.line(fmt::format(
                 "The gate cannot pass: the baseline of {} may be in a file that cannot be read.",
                 counted(lost, "case")),
             Style::bold);
    out.line("Restore the file, or accept a new baseline: " +
             accept_line(options.history, entry.id));
  }
  if (has_regressed) {
    out.line("To find when it began: peakmark history " + shell_quoted(options.history));
    out.line("If it is intended: " + accept_line(options.history, entry.id));
  }
  out.line(fmt::format("Stored {}.", stored.string()));
  const bool has_fault = exit_code_for_cases(results) != kExitFine;
  if (!options.skips_report) {
    Report report{check_articles(checks, results), describe_night(has_fault, gate)};
    if (lost > 0) report.lead += " A baseline may be in a file that cannot be read.";
    if (history.tracks[0].nights.size() > 1) {
      report.articles.push_back(
          history_article(options.history, history.tracks[0], {.tolerances = rules.tolerances}));
    }
    report.articles.push_back(
        run_article("Tonight, " + night_label(history.tracks[0].nights[tonight].first()), results,
                    options.skips_source ? Quoting::nothing : Quoting::source_lines));
    write_report(out, page_file, report);
  }
  return has_fault ? kExitFailed : exit_code_for(gate);
}

}  // namespace peakmark
