#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/judgement.hpp"
#include "model/results.hpp"

namespace peakmark {

/// One assertion, held against one case or, for "flat in", against one sweep.
struct AssertionCheck {
  std::string text;
  std::string subject;  ///< The case's label, less the parameter that is swept.
  MetricKey key;
  Gate gate = Gate::passed;
  std::optional<double> value;  ///< The highest repeat, or the sweep's highest median.
  std::optional<double> limit;  ///< The ceiling, or the sweep's lowest median.
  std::string value_at;         ///< For a sweep, where each of them is, as in "size=1GiB".
  std::string limit_at;
  std::optional<int> repeats_needed;
  std::string why_not_checked;  ///< Empty if it was checked.
};

/// The assertions that were saved with the cases. Throws InputError if one cannot be read.
[[nodiscard]] std::vector<AssertionCheck> check_assertions(const Results& results);

[[nodiscard]] Gate gate_of(const std::vector<AssertionCheck>& checks);

}  // namespace peakmark
