#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

// What toml++ does not say about a text, or not in a user's words.

namespace peakmark {

inline constexpr int kMaxTomlDepth = 32;

/// The first line, from 1, with a key of over kMaxTomlDepth parts or brackets nested deeper than
/// that. toml++ overflows the stack on a key like a.a.a.a...
[[nodiscard]] std::optional<std::size_t> line_nested_too_deep(std::string_view text);

/// A sentence on how to mend a line that is not valid TOML.
[[nodiscard]] std::string_view advice_on(std::string_view line);

}  // namespace peakmark
