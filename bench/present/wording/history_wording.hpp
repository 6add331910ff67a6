#pragma once

#include <string>
#include <vector>

#include "history/series.hpp"
#include "present/wording/table.hpp"

// A history as people read it, for the terminal and the page alike.

namespace peakmark {

/// "2031-01-31".
[[nodiscard]] std::string date_of(const Entry& entry);

/// "2031-01-31 at 5f3a9c1e0b".
[[nodiscard]] std::string night_label(const Entry& entry);

/// The command that accepts a night.
[[nodiscard]] std::string accept_line(const std::string& history, const std::string& night_id);

struct ChangeRow {
  const Series* series;
  const Change* change;
  std::string night;
  std::string label;
  std::string growth;   ///< "+10.0%".
  std::string commits;  ///< "5f3a9c1e0b..77c01d2e94"; empty outside git.
  std::string notes;

  [[nodiscard]] bool is_open_rise() const {
    return change->point.after > change->point.before && !change->acceptance;
  }
};

/// Oldest first. They point into `series`.
[[nodiscard]] std::vector<ChangeRow> change_rows(const Track& track,
                                                 const std::vector<Series>& series);

[[nodiscard]] Table change_table(const std::vector<ChangeRow>& rows);

/// Null if every rise was accepted.
[[nodiscard]] const ChangeRow* latest_open_rise(const std::vector<ChangeRow>& rows);

/// "1 change in 6 series, over 30 nights up to 2031-01-31".
[[nodiscard]] std::string describe_track(const Track& track, std::size_t series_count,
                                         std::size_t change_count);

/// Empty if every night is whole.
[[nodiscard]] std::string describe_missing_shards(const Track& track);

[[nodiscard]] std::string describe_acceptance(const Track& track, const Acceptance& acceptance);

struct NextStep {
  std::string purpose;
  std::string command;
};

/// How to find a rise's commit, and how to accept it.
[[nodiscard]] std::vector<NextStep> next_steps(const std::string& history, const Track& track,
                                               const ChangeRow& rise);

}  // namespace peakmark
