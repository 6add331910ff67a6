#pragma once

#include <optional>
#include <string>
#include <vector>

#include "history/series.hpp"

namespace peakmark {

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

[[nodiscard]] SeriesChoice series_choice_of(const HistoryOptions& options);
/// Warns of files that cannot be read. Throws InputError if the options leave no night or no case.
[[nodiscard]] History read_chosen_history(const HistoryOptions& options);

}  // namespace peakmark
