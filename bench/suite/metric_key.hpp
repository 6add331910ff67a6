#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "model/summary.hpp"

// What tolerances and assertions have in common. Each function throws InputError.

namespace peakmark {

/// "METRIC" or "METRIC@PHASE". A metric may go without its "peak_" and its unit, as in "heap".
[[nodiscard]] MetricKey parse_metric_key(std::string_view text);

/// A size, a time or a count, whichever the metric is.
[[nodiscard]] double parse_amount(std::string_view text, std::string_view metric_name);

/// "RULE for WORDS" gives both parts; the words say which cases the rule is for.
[[nodiscard]] std::pair<std::string_view, std::string> split_off_case_words(std::string_view text);

[[nodiscard]] std::string_view trimmed(std::string_view text);

}  // namespace peakmark
