#pragma once

#include <string>
#include <string_view>

#include "model/utf8.hpp"

namespace peakmark {

/// Columns that a printable text takes on a terminal.
[[nodiscard]] std::size_t display_width(std::string_view text);

/// A printable text of at most `width` columns, with "..." for the middle of a longer one.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t width);
/// The same, with "..." for the end.
[[nodiscard]] std::string cut_short(std::string_view text, std::size_t width);

}  // namespace peakmark
