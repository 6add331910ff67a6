#include "present/terminal/nightly_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "present/terminal/comparison_table.hpp"
#include "present/terminal/history_table.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

bool has_regression(const NightCheck& check) {
  const std::vector<CaseComparison>& cases = check.comparison.cases;
  return !check.nights.empty() &&
         std::ranges::count(cases, Gate::failed, &CaseComparison::gate) > 0;
}

void print_check(const Terminal& out, const Track& track, const NightCheck& check) {
  out.line();
  if (check.nights.empty()) {
    out.line(
        fmt::format("There is no earlier night of {} to compare with, so this one is the baseline.",
                    track_label(track.name)));
    print_history_warnings(check.comparison.warnings);
    return print_assertions(out, check.comparison.assertions);
  }
  out.line(check_title(track, check) + ":", Style::bold);
  print_comparison(out, check.comparison);
}

void print_whole_night(const Terminal& out, const StoredNight& tonight, const WholeNight& whole) {
  if (whole.night != tonight.night && whole.assertions.empty()) return;
  out.line();
  out.line(whole.night == tonight.night
               ? "This shard completes the night."
               : fmt::format("No shard saw all of the night of {}, so it is checked now.",
                             night_label(tonight.track.nights[whole.night].first())),
           Style::bold);
  print_assertions(out, whole.assertions);
}

void print_place(const Terminal& out, const StoredNight& tonight) {
  const Track& track = tonight.track;
  if (tonight.is_new_host) {
    out.line(
        fmt::format("The new host {} carries on the nights of {}. For a series of its own, give "
                    "--machine NAME.",
                    tonight.entry().host.value_or(""), track_label(track.name)));
  }
  if (track.nights.back().first().git && tonight.entry().git &&
      track.nights.back().first().git->commit != tonight.entry().git->commit) {
    out.line("The history has later commits than this one, which takes its place before them.");
  }
}

}  // namespace

std::string check_title(const Track& track, const NightCheck& check) {
  constexpr std::array kWhat = {"nothing", "the previous night", "the baseline",
                                "the previous night, which is the baseline"};
  std::vector<std::string> nights;
  for (const std::size_t night : check.nights) {
    const std::string label = night_label(track.nights[night].first());
    if (nights.empty() || nights.back() != label) nights.push_back(label);
  }
  return fmt::format("Against {} ({})", kWhat.at(static_cast<std::size_t>(check.against)),
                     nights.size() > 2 ? nights[0] + " and later nights"
                                       : fmt::format("{}", fmt::join(nights, "; ")));
}

std::string describe_night(const NightVerdict& verdict, bool has_failed_case) {
  constexpr std::array kSentences = {"The night passed.", "The night is inconclusive.",
                                     "The night failed."};
  std::string text = has_failed_case ? "The night failed: a case did not succeed."
                                     : kSentences.at(static_cast<std::size_t>(verdict.gate));
  if (!verdict.missing_nights.empty()) text += " A baseline may be in a file that cannot be read.";
  if (!verdict.unsettled.empty()) text += " A regression was open when the system changed.";
  return text;
}

void print_resumption(const Terminal& log, const Journal::Resumption& found,
                      const std::string& started_at, std::size_t case_count) {
  if (found.was_discarded) {
    log.line("Starting afresh: the code, suite or system has changed since the interrupted night.");
  }
  if (found.outdated_count > 0) {
    log.line(fmt::format("Measuring {} again, since a program or a file has changed.",
                         counted(found.outdated_count, "case")));
  }
  if (found.finished_count > 0) {
    log.line(fmt::format("Resuming the night of {}, with {} of {} done.", started_at,
                         found.finished_count, counted(case_count, "case")));
  }
}

void print_night(const Terminal& out, const std::string& history, const StoredNight& tonight,
                 const NightVerdict& verdict) {
  for (const NightCheck& check : verdict.checks) print_check(out, tonight.track, check);
  if (verdict.whole_night) print_whole_night(out, tonight, *verdict.whole_night);
  out.line();
  print_history_warnings(tonight.warnings);
  print_history_warnings({verdict.warnings.begin(), verdict.warnings.end()});
  print_place(out, tonight);

  const std::string accept = accept_line(history, tonight.id);
  if (!verdict.missing_nights.empty()) {
    out.line(fmt::format("The gate cannot pass: a baseline may be in the night {}, whose file is "
                         "gone or cannot be read.",
                         *verdict.missing_nights.begin()),
             Style::bold);
    out.line("Restore the file, or accept a new baseline: " + accept);
  }
  for (const std::string& figure : verdict.unsettled) {
    out.line(fmt::format("The gate cannot pass: {} had regressed when the system changed, and is "
                         "still above its baseline.",
                         figure),
             Style::bold);
  }
  if (!verdict.unsettled.empty() || std::ranges::any_of(verdict.checks, has_regression)) {
    out.line("To find when it began: peakmark history " + shell_quoted(history));
    out.line("If it is intended: " + accept);
  }
  out.line(fmt::format("Stored {}.", tonight.entry().results_file.string()));
}

}  // namespace peakmark
