#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/run_plan.hpp"
#include "history/series.hpp"
#include "suite/request.hpp"

// The commands that follow memory over time, in the manner of commands.hpp.

namespace peakmark {

struct NightlyOptions {
  Request request;
  Placement placement;
  std::string history;
  std::string suite;    ///< Empty for the target's name.
  std::string machine;  ///< Empty for the host's name.
  std::vector<std::string> tolerances;
  std::string report = "peakmark-nightly.html";
  bool skips_report = false;
  bool skips_source = false;
  bool starts_afresh = false;
};
int nightly_command(const NightlyOptions& options);

struct HistoryOptions {
  std::string history;
  std::string suite;
  std::string machine;
  std::string case_words;
  std::vector<std::string> metrics;
  std::vector<std::string> tolerances;
  bool as_json = false;
  std::optional<std::string> accept;
  std::string reason;
};
int history_command(const HistoryOptions& options);
[[nodiscard]] SeriesChoice series_choice_of(const HistoryOptions& options);
/// Warns of files that cannot be read. Throws InputError if the options leave no night or no case.
[[nodiscard]] History read_chosen_history(const HistoryOptions& options);

struct BisectOptions {
  Request request;
  std::string good;
  std::string bad = "HEAD";
  std::string build;
  std::optional<std::string> build_timeout;
  std::string case_words;
  std::vector<std::string> tolerances;
  bool as_json = false;
};
int bisect_command(const BisectOptions& options);

}  // namespace peakmark
