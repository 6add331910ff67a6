#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace peakmark {

/// One mapping in /proc/PID/smaps.
struct MemoryArea {
  enum class Kind { anonymous, stack, static_data, file };

  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  Kind kind = Kind::anonymous;
  std::int64_t rss_bytes = 0;
  std::int64_t anonymous_bytes = 0;  ///< Of those. In a file's area: the pages that were written.
};

/// In address order.
[[nodiscard]] std::vector<MemoryArea> parse_memory_areas(std::string_view smaps);

}  // namespace peakmark
