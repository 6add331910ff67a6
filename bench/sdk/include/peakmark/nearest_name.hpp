// Finds the name that a user probably meant.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <limits>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

namespace peakmark {

/// Insertions, deletions, changes and swaps of neighbours between two names, ignoring case.
inline std::size_t edit_distance(std::string_view left, std::string_view right) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(left[i - 1])) ==
           std::tolower(static_cast<unsigned char>(right[j - 1]));
  };
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= left.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= right.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

/// The valid name nearest to `typed`: the first of equals, and empty only if there are no names.
/// A name that starts with what was typed, or the reverse, is at most two edits away.
inline std::string nearest_name(std::string_view typed, const std::vector<std::string>& names) {
  std::string nearest;
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (const std::string& name : names) {
    std::size_t distance = edit_distance(typed, name);
    if (std::min(typed.size(), name.size()) >= 3 &&
        (name.starts_with(typed) || typed.starts_with(name))) {
      distance = std::min<std::size_t>(distance, 2);
    }
    if (distance >= least) continue;
    least = distance;
    nearest = name;
  }
  return nearest;
}

}  // namespace peakmark
