#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace peakmark {

/// Sorted and distinct addresses in one module.
using Offsets = std::span<const std::uint64_t>;

/// Calls `visit` with the index of each offset from `start` up to, but not including, `end`.
/// Tables are searched this way round because the offsets are sorted already, and tables are not.
template <class Visit>
void for_each_offset_in(Offsets offsets, std::uint64_t start, std::uint64_t end, Visit visit) {
  auto found = std::lower_bound(offsets.begin(), offsets.end(), start);
  for (; found != offsets.end() && *found < end; ++found) {
    visit(static_cast<std::size_t>(found - offsets.begin()));
  }
}

}  // namespace peakmark
