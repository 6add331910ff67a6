#include "present/wording/history_wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "present/wording/text.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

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

}  // namespace

std::string date_of(const Entry& entry) { return entry.started_at.substr(0, 10); }

std::string night_label(const Entry& entry) {
  return date_of(entry) + (entry.git ? " at " + entry.git->commit.substr(0, 10) : "");
}

std::string accept_line(const std::string& history, const std::string& night_id) {
  return fmt::format("peakmark history {} --accept {} --reason WHY", shell_quoted(history),
                     night_id);
}

std::vector<ChangeRow> change_rows(const Track& track, const std::vector<Series>& series) {
  std::vector<ChangeRow> rows;
  for (const Series& one : series) {
    for (const Change& change : one.changes) {
      const ChangePoint& point = change.point;
      const std::string growth =
          point.before > 0 ? fmt::format("{:+.1f}%", 100 * (point.after / point.before - 1))
                           : "new";
      rows.push_back({&one, &change, date_of(track.nights[point.index].first()),
                      case_label(track.cases[one.case_index]), growth,
                      describe_commits(track, point), notes_on(track, change)});
    }
  }
  std::ranges::stable_sort(rows, {}, [](const ChangeRow& row) { return row.change->point.index; });
  return rows;
}

Table change_table(const std::vector<ChangeRow>& rows) {
  Table table{{{"night"}, {.title = "case", .max_width = 60}, {"metric"}}};
  for (const char* title : {"before", "after", "change"})
    table.columns.push_back({title, Align::right});
  table.columns.insert(table.columns.end(), {Column{"commits"}, Column{"note"}});
  for (const ChangeRow& row : rows) {
    const std::string& name = row.series->metric;
    const ChangePoint& point = row.change->point;
    const Cell growth{row.growth, row.is_open_rise() ? Style::fault : Style::plain,
                      point.after / std::max(point.before, 1e-9)};
    table.rows.push_back({Cell{row.night}, Cell{row.label}, Cell{name},
                          metric_cell(name, point.before), metric_cell(name, point.after), growth,
                          Cell{row.commits}, Cell{row.notes, Style::dim}});
  }
  return table;
}

const ChangeRow* latest_open_rise(const std::vector<ChangeRow>& rows) {
  const auto rise = std::find_if(rows.rbegin(), rows.rend(), std::mem_fn(&ChangeRow::is_open_rise));
  return rise == rows.rend() ? nullptr : &*rise;
}

std::string describe_track(const Track& track, std::size_t series_count, std::size_t change_count) {
  return fmt::format("{} in {} series, over {} up to {}", counted(change_count, "change"),
                     series_count, counted(track.nights.size(), "night"),
                     night_label(track.nights.back().first()));
}

std::string describe_missing_shards(const Track& track) {
  const auto incomplete = static_cast<std::size_t>(
      std::ranges::count_if(track.nights, [](const Night& night) { return !night.is_complete(); }));
  if (incomplete == 0) return "";
  return fmt::format("Shards are missing from {}.", counted(incomplete, "night"));
}

std::string describe_acceptance(const Track& track, const Acceptance& acceptance) {
  const std::vector<std::size_t>& cases = acceptance.cases;
  const std::string what = cases.empty()       ? "every case"
                           : cases.size() == 1 ? case_label(track.cases[cases[0]])
                                               : counted(cases.size(), "case");
  return fmt::format("On {:.10}, the night of {:.10} was accepted for {}: {}",
                     time_of_id(acceptance.id), time_of_id(acceptance.night), what,
                     acceptance.reason);
}

std::vector<NextStep> next_steps(const std::string& history, const Track& track,
                                 const ChangeRow& rise) {
  const std::string words = " --case " + shell_quoted(rise.label);
  std::vector<NextStep> steps;
  if (const auto commits = commits_of(track, rise.change->point)) {
    steps.push_back(
        {"To find the latest rise",
         fmt::format("peakmark bisect --good {} --bad {}{} --build COMMAND SUITE",
                     shell_quoted(commits->first), shell_quoted(commits->second), words)});
  }
  const Entry& night = track.nights[rise.change->point.first_after].first();
  steps.push_back({"If it is intended", accept_line(history, night.id) + words});
  return steps;
}

}  // namespace peakmark
