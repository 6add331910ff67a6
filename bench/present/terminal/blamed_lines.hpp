#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "present/terminal/terminal.hpp"
#include "present/wording/site_wording.hpp"

namespace peakmark {

/// A row for each, with as many callers as the terminal has room for.
void print_blamed_lines(const Terminal& out, const std::vector<BlamedLine>& lines);

/// How many of `count` a `--top` shows, where 0 is all.
[[nodiscard]] std::size_t top_of(std::size_t count, std::size_t top);

void print_left_out(const Terminal& out, std::size_t count, std::string_view noun);

}  // namespace peakmark
