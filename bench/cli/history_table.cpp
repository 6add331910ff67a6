#include "cli/history_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "cli/table.hpp"
#include "cli/wording.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxLabelWidth = 60;

struct Row {
  const Series* series;
  const Change* change;

  [[nodiscard]] bool is_open_rise() const {
    return change->point.after > change->point.before && !change->acceptance;
  }
};

std::string date_of(const Entry& entry) { return entry.started_at.substr(0, 10); }

/// Empty unless both ends have a commit, and the two differ.
std::optional<std::pair<std::string, std::string>> commits_of(const Track& track,
                                                              const ChangePoint& point) {
  const auto& from = track.nights[point.last_before].first().git;
  const auto& to = track.nights[point.first_after].first().git;
  if (!from || !to || from->commit == to->commit) return std::nullopt;
  return std::pair(from->commit.substr(0, 10), to->commit.substr(0, 10));
}

std::string describe_commits(const Track& track, const ChangePoint& point) {
  if (const auto commits = commits_of(track, point)) return commits->first + ".." + commits->second;
  const bool has_git =
      track.nights[point.last_before].first().git && track.nights[point.first_after].first().git;
  return has_git ? "the same commit" : "";
}

std::string notes_on(const Track& track, const Change& change) {
  const ChangePoint& point = change.point;
  std::vector<std::string_view> notes;
  if (change.acceptance) notes.emplace_back("accepted");
  if (point.is_gradual) notes.emplace_back("gradual");
  if (!point.is_confirmed) notes.emplace_back("one night so far");
  if (change.has_system_changed) notes.emplace_back("the system changed");
  if (track.nights[point.last_before].is_dirty() || track.nights[point.first_after].is_dirty()) {
    notes.emplace_back("uncommitted changes");
  }
  return fmt::format("{}", fmt::join(notes, ", "));
}

void print_changes(const Terminal& out, const Track& track, const std::vector<Row>& rows) {
  Table table{.columns = {{"night"},
                          {"case"},
                          {"metric"},
                          {"before", Align::right},
                          {"after", Align::right},
                          {"change", Align::right},
                          {"commits"},
                          {"note"}}};
  for (const Row& row : rows) {
    const ChangePoint& point = row.change->point;
    const std::string& metric = row.series->metric;
    const std::string growth =
        point.before > 0 ? fmt::format("{:+.1f}%", 100 * (point.after / point.before - 1)) : "new";
    table.rows.push_back(
        {{date_of(track.nights[point.index].first())},
         {shortened(case_label(track.cases[row.series->case_index]), kMaxLabelWidth)},
         {metric},
         {format_metric(metric, point.before)},
         {format_metric(metric, point.after)},
         {growth, row.is_open_rise() ? Style::fault : Style::plain},
         {describe_commits(track, point)},
         {notes_on(track, *row.change), Style::dim}});
  }
  print_table(out, table);
}

void print_acceptance(const Terminal& out, const Track& track, const Acceptance& acceptance) {
  const std::vector<std::size_t>& cases = acceptance.cases;
  const std::string what = cases.empty()       ? "every case"
                           : cases.size() == 1 ? case_label(track.cases[cases[0]])
                                               : counted(cases.size(), "case");
  out.line(fmt::format("On {:.10}, the night of {:.10} was accepted for {}: {}",
                       time_of_id(acceptance.id), time_of_id(acceptance.night), what,
                       acceptance.reason));
}

void print_next_steps(const Terminal& out, const std::string& history, const Track& track,
                      const Row& row) {
  const std::string words =
      " --case " + shell_quoted(case_label(track.cases[row.series->case_index]));
  out.line();
  if (const auto commits = commits_of(track, row.change->point)) {
    out.line(
        fmt::format("To find the latest rise: peakmark bisect --good {} --bad {}{} --build "
                    "COMMAND SUITE",
                    shell_quoted(commits->first), shell_quoted(commits->second), words));
  }
  const Entry& night = track.nights[row.change->point.first_after].first();
  out.line("If it is intended: " + accept_line(history, night.id) + words);
}

}  // namespace

void print_track(const Terminal& out, const std::string& history, const Track& track,
                 const std::vector<Series>& series) {
  std::vector<Row> rows;
  for (const Series& one : series) {
    for (const Change& change : one.changes) rows.push_back({&one, &change});
  }
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return row.change->point.index; });

  out.write(track_label(track.name) + ": ", Style::bold);
  out.line(fmt::format("{} in {} series, over {} up to {}", counted(rows.size(), "change"),
                       series.size(), counted(track.nights.size(), "night"),
                       night_label(track.nights.back().first())));
  if (!rows.empty()) print_changes(out, track, rows);
  const auto incomplete = static_cast<std::size_t>(
      std::ranges::count_if(track.nights, [](const Night& night) { return !night.is_complete(); }));
  if (incomplete > 0) {
    out.line(fmt::format("Shards are missing from {}. Those of one night need the same --machine.",
                         counted(incomplete, "night")),
             Style::warning);
  }
  for (const Acceptance& acceptance : track.acceptances) print_acceptance(out, track, acceptance);
  const auto rise = std::find_if(rows.rbegin(), rows.rend(), std::mem_fn(&Row::is_open_rise));
  if (rise != rows.rend()) print_next_steps(out, history, track, *rise);
}

std::string night_label(const Entry& entry) {
  return date_of(entry) + (entry.git ? " at " + entry.git->commit.substr(0, 10) : "");
}

std::string accept_line(const std::string& history, const std::string& night_id) {
  return fmt::format("peakmark history {} --accept {} --reason WHY", shell_quoted(history),
                     night_id);
}

void print_history_warnings(const std::vector<std::string>& warnings) {
  std::fflush(stdout);
  for (const std::string& warning : warnings) {
    Terminal(stderr).lines("", "Warning: " + warning, Style::warning);
  }
}

}  // namespace peakmark
