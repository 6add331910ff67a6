#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/names.hpp"
#include "model/summary.hpp"
#include "present/wording/table.hpp"

// Figures and outcomes as people read them.

namespace peakmark {

/// To sort or thin out without copying.
template <typename Item>
[[nodiscard]] std::vector<const Item*> pointers_to(const std::vector<Item>& items) {
  std::vector<const Item*> pointers(items.size());
  std::ranges::transform(items, pointers.begin(), [](const Item& item) { return &item; });
  return pointers;
}

[[nodiscard]] std::string format_bytes(double bytes);
/// "850 ms", "2.31 s", "4 min 10 s", "3 h 5 min".
[[nodiscard]] std::string format_seconds(double seconds);
/// "1,234,567".
[[nodiscard]] std::string format_count(double count);
/// "1 case", "2 cases".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);
/// In the unit that the metric's name ends in; "n/a" if it was not measured.
[[nodiscard]] std::string format_metric(std::string_view name, std::optional<double> value);
/// A size if its name ends in _bytes, a count if it is whole, and otherwise three digits.
[[nodiscard]] std::string format_counter(std::string_view name, double value);

[[nodiscard]] Cell metric_cell(std::string_view name, std::optional<double> value);
/// For a sentence: "the peak heap", "the heap growth in phase write".
[[nodiscard]] std::string words_for(const MetricKey& key);
/// "over budget".
[[nodiscard]] std::string words_for(Status status);
[[nodiscard]] std::string capitalized(std::string text);

/// What follows a case's name in a sentence: "exited with 3", "was killed (SIGKILL)".
[[nodiscard]] std::string describe_outcome(const CaseResult& result);

/// Whether there is an outcome to tell: a job that lost a worker may still have succeeded.
[[nodiscard]] inline bool has_fault(const CaseResult& result) {
  const Status status = result.outcome.status;
  return (status != Status::ok && status != Status::running) || result.out_of_memory;
}

/// Each warning of the cases once, with those that it concerns: "copy and 2 other cases".
[[nodiscard]] std::map<std::string, std::string> shared_warnings(const auto& cases,
                                                                 const auto& label_of) {
  std::map<std::string, std::string> concerned;
  std::map<std::string, std::size_t> others;
  for (const auto& one : cases) {
    for (const std::string& warning : one.warnings) {
      if (!concerned.try_emplace(warning, std::invoke(label_of, one)).second) ++others[warning];
    }
  }
  for (const auto& [text, count] : others)
    concerned[text] += " and " + counted(count, "other case");
  return concerned;
}
[[nodiscard]] inline auto shared_warnings(const Results& results) {
  return shared_warnings(results.cases, [](const CaseResult& one) { return case_label(one); });
}

/// The heaps of all processes together say nothing new where there is one.
[[nodiscard]] inline bool repeats_peak_heap(const Metric& metric, const CaseResult& result) {
  return metric.name == std::string_view(metric::kPeakTreeHeap) &&
         result.profile.processes.size() < 2;
}

}  // namespace peakmark
