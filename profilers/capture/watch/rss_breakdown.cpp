#include "capture/watch/rss_breakdown.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/descriptor.hpp"
#include "base/proc_files.hpp"
#include "capture/watch/memory_areas.hpp"

namespace peakmark {
namespace {

/// Counts in /proc/PID/pagemap until it has found `most_bytes`. Nothing if that cannot be read.
std::optional<std::int64_t> present_bytes(const Descriptor& pages, std::uint64_t begin,
                                          std::uint64_t end, std::int64_t most_bytes) {
  constexpr std::uint64_t kPresent = 1ULL << 63;
  const std::uint64_t page_bytes = getpagesize();
  std::array<std::uint64_t, 4096> entries;
  std::int64_t bytes = 0;
  while (begin < end && bytes < most_bytes) {
    const std::uint64_t first = begin / page_bytes;
    const std::size_t count = std::min((end - 1) / page_bytes + 1 - first, entries.size());
    const auto wanted = static_cast<ssize_t>(count * sizeof entries[0]);
    const auto offset = static_cast<off_t>(first * sizeof entries[0]);
    if (pread(pages.get(), entries.data(), wanted, offset) != wanted) return std::nullopt;
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t next = std::min((first + i + 1) * page_bytes, end);
      if ((entries[i] & kPresent) != 0) bytes += static_cast<std::int64_t>(next - begin);
      begin = next;
    }
  }
  return std::min(bytes, most_bytes);
}

/// Takes an extent's resident bytes out of the areas that it lies in. A page that was only read is
/// present but not resident, so no area gives more than it has.
std::optional<std::int64_t> take_extent(const record::Extent& extent, const Descriptor& pages,
                                        std::vector<MemoryArea>& areas) {
  const std::uint64_t end = extent.address + extent.bytes;
  std::int64_t total = 0;
  auto area = std::ranges::upper_bound(areas, extent.address, {}, &MemoryArea::end);
  for (; area != areas.end() && area->begin < end; ++area) {
    const std::optional<std::int64_t> bytes = present_bytes(
        pages, std::max(area->begin, extent.address), std::min(area->end, end), area->rss_bytes);
    if (!bytes) return std::nullopt;
    area->rss_bytes -= *bytes;
    area->anonymous_bytes = std::max<std::int64_t>(area->anonymous_bytes - *bytes, 0);
    total += *bytes;
  }
  return total;
}

std::int64_t take(std::int64_t wanted, std::int64_t& from) {
  const std::int64_t taken = std::clamp<std::int64_t>(wanted, 0, from);
  from -= taken;
  return taken;
}

/// Shares out the pages that are in no large block or mapping of the program's.
void explain_rest(const std::vector<MemoryArea>& areas, const Image& image,
                  std::int64_t small_block_bytes, RssBreakdown& parts) {
  using Kind = MemoryArea::Kind;
  std::int64_t anonymous = 0;
  for (const MemoryArea& area : areas) {
    parts.file_bytes += std::max<std::int64_t>(area.rss_bytes - area.anonymous_bytes, 0);
    std::int64_t& part = area.kind == Kind::anonymous ? anonymous
                         : area.kind == Kind::stack   ? parts.stack_bytes
                                                      : parts.static_data_bytes;
    part += area.anonymous_bytes;
  }
  // The kernel joins an area of the allocator's or the probe's to a module's zeroed data if they
  // happen to touch, so what those need and the rest cannot give comes from there.
  const auto take_anonymous = [&](std::int64_t wanted) {
    const std::int64_t taken = take(wanted, anonymous);
    return taken + take(wanted - taken, parts.static_data_bytes);
  };
  const record::Residency& share = image.header.residency;
  parts.probe_bytes = take(share.record_bytes, parts.file_bytes) +
                      take_anonymous(share.probe_bytes - share.record_bytes);
  const std::int64_t touched = take(small_block_bytes, anonymous);
  parts.touched_heap_bytes += touched;
  parts.untouched_heap_bytes += small_block_bytes - touched;
  parts.inherited_heap_bytes = take(image.header.inherited_heap_bytes, anonymous);
  parts.allocator_slack_bytes = anonymous;
}

}  // namespace

std::optional<ExplainedRss> explain_rss(int pid, const LiveRecord& live, double seconds) {
  const std::optional<Image> image = live.read();
  if (!image || image->is_damaged || image->has(record::kOwnAllocator)) return std::nullopt;
  std::vector<MemoryArea> areas = parse_memory_areas(read_proc_file(pid, "smaps"));
  ExplainedRss explained{.breakdown = {.pid = live.pid, .seconds = seconds},
                         .image_start_ns = live.start_ns};
  RssBreakdown& parts = explained.breakdown;
  for (const MemoryArea& area : areas) parts.rss_bytes += area.rss_bytes;

  const Descriptor pages(open(fmt::format("/proc/{}/pagemap", pid).c_str(), O_RDONLY | O_CLOEXEC));
  std::int64_t small_block_bytes = image->live_bytes;
  for (const record::Extent& extent : image->extents) {
    const std::optional<std::int64_t> resident = take_extent(extent, pages, areas);
    if (!resident) return std::nullopt;
    explained.resident_by_site[extent.site] += *resident;
    if (extent.memory == Memory::mapped) {
      parts.mapped_bytes += *resident;
      continue;
    }
    const auto bytes = static_cast<std::int64_t>(extent.bytes);
    parts.touched_heap_bytes += *resident;
    parts.untouched_heap_bytes += bytes - *resident;
    take(bytes, small_block_bytes);
  }
  explain_rest(areas, *image, small_block_bytes, parts);
  parts.remainder_bytes = parts.rss_bytes - parts.touched_heap_bytes - parts.inherited_heap_bytes -
                          parts.allocator_slack_bytes - parts.mapped_bytes - parts.file_bytes -
                          parts.stack_bytes - parts.static_data_bytes - parts.probe_bytes;
  // The files give a part of the truth once the process has begun to end.
  if (parts.rss_bytes == 0 || !resident_memory_of(pid)) return std::nullopt;
  return explained;
}

}  // namespace peakmark
