#include "capture/watch/memory_areas.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/proc_files.hpp"

namespace peakmark {
namespace {

constexpr std::uint64_t kMostGuardBytes = 64 << 10;

struct Heading {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::string_view access;
  std::string_view name;
};

std::string_view take_until(char separator, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.find_first_not_of(separator, taken.size()), text.size()));
  return taken;
}

/// `begin-end access offset device inode name`
std::optional<Heading> parse_heading(std::string_view line) {
  Heading heading;
  const auto [dash, error] = std::from_chars(line.begin(), line.end(), heading.begin, 16);
  if (error != std::errc() || dash == line.end() || *dash != '-') return std::nullopt;
  std::from_chars(dash + 1, line.end(), heading.end, 16);
  take_until(' ', line);
  heading.access = take_until(' ', line);
  for (int field = 0; field < 3; ++field) take_until(' ', line);
  heading.name = line;
  return heading;
}

MemoryArea::Kind kind_of(const Heading& area, const Heading& before) {
  using Kind = MemoryArea::Kind;
  if (area.name == "[stack]") return Kind::stack;
  if (area.name.starts_with('/')) return Kind::file;
  if (area.name == "[heap]" || before.end != area.begin) return Kind::anonymous;
  // A thread's stack follows its guard page, and a module's zeroed data follows the rest of it.
  if (before.access == "---p" && before.end - before.begin <= kMostGuardBytes) return Kind::stack;
  return before.access == "rw-p" && before.name.starts_with('/') ? Kind::static_data
                                                                 : Kind::anonymous;
}

}  // namespace

std::vector<MemoryArea> parse_memory_areas(std::string_view smaps) {
  std::vector<MemoryArea> areas;
  Heading before;
  while (!smaps.empty()) {
    const std::string_view line = take_until('\n', smaps);
    if (const std::optional<Heading> heading = parse_heading(line)) {
      areas.push_back({heading->begin, heading->end, kind_of(*heading, before)});
      before = *heading;
    } else if (!areas.empty() && line.starts_with("Rss:")) {
      areas.back().rss_bytes = bytes_after(":", line).value_or(0);
    } else if (!areas.empty() && line.starts_with("Anonymous:")) {
      areas.back().anonymous_bytes = bytes_after(":", line).value_or(0);
    } else if (!areas.empty() && line.find("_Hugetlb:") != std::string_view::npos) {
      areas.back().rss_bytes += bytes_after(":", line).value_or(0);
    }
  }
  return areas;
}

}  // namespace peakmark
