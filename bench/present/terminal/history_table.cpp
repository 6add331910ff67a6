#include "present/terminal/history_table.hpp"

#include <fmt/format.h>

#include "present/terminal/table.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {

void print_track(const Terminal& out, const std::string& history, const Track& track,
                 const std::vector<Series>& series) {
  const std::vector<ChangeRow> rows = change_rows(track, series);
  out.write(track_label(track.name) + ": ", Style::bold);
  out.line(describe_track(track, series.size(), rows.size()));
  print_table(out, change_table(rows));
  out.lines("", describe_missing_shards(track), Style::warning);
  for (const Acceptance& acceptance : track.acceptances) {
    out.line(describe_acceptance(track, acceptance));
  }
  const ChangeRow* const rise = latest_open_rise(rows);
  if (rise == nullptr) return;
  out.line();
  for (const auto& [purpose, command] : next_steps(history, track, *rise)) {
    out.line(fmt::format("{}: {}", purpose, command));
  }
}

void print_accepted(const Terminal& out, const std::vector<AcceptedNight>& accepted) {
  for (const auto& [track, night, acceptance] : accepted) {
    const std::size_t count = acceptance.cases.size();
    out.line(fmt::format("{}: the night of {} is now the baseline of {}.", track_label(track->name),
                         night_label(night->first()),
                         count == 0 ? "every case" : counted(count, "case")));
    for (const std::size_t index : night->failed_cases()) {
      if (!acceptance.is_for(index)) continue;
      print_history_warnings({fmt::format("{} failed that night, so it keeps any earlier baseline.",
                                          case_label(track->cases[index]))});
    }
  }
}

void print_history_warnings(const std::vector<std::string>& warnings) {
  std::fflush(stdout);
  for (const std::string& warning : warnings) {
    Terminal(stderr).lines("", "Warning: " + warning, Style::warning);
  }
}

}  // namespace peakmark
