#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/results.hpp"

// Figures and outcomes as people read them.

namespace peakmark {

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

/// What follows a case's name in a sentence: "exited with 3", "was killed (SIGKILL)".
[[nodiscard]] std::string describe_outcome(const CaseResult& result);

}  // namespace peakmark
