#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "suite/benchmark.hpp"

// Values as they are typed in flags and suite files. Each function throws InputError.

namespace peakmark {

[[nodiscard]] std::string lower_case_without_spaces(std::string_view text);

/// "a,b\,c" gives "a" and "b,c".
[[nodiscard]] std::vector<std::string> split_at_commas(std::string_view text);

/// "NAME=V1,V2", as -p takes it.
[[nodiscard]] Axis parse_axis(std::string_view text);

/// Checks its name, and that it has values and none of them twice.
void check_axis(const Axis& axis);

/// Rejects "1,5GiB", which may be one size or two.
void check_for_decimal_comma(const Axis& axis, bool holds_sizes);

/// Empty unless the whole text is a finite number.
[[nodiscard]] std::optional<double> try_parse_number(std::string_view text);

/// "90", "1.5s", "500ms", "10m" or "2h"; "off" is 0.
[[nodiscard]] double parse_seconds(std::string_view text);

[[nodiscard]] int parse_repeats(std::string_view text);

/// Known names in lower case, each once.
[[nodiscard]] std::vector<std::string> parse_allocators(const std::vector<std::string>& lists);

}  // namespace peakmark
