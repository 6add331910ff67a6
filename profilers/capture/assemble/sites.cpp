#include <algorithm>
#include <span>

#include "capture/assemble/steps.hpp"

namespace peakmark {
namespace {

/// Gives an image's sites their lifetimes, after `start_tick`. Returns the tick at which it ended.
std::int64_t add_lifetimes(const Image& image, std::int64_t start_tick, std::span<Site> sites) {
  // Bytes with no site are missing from the totals.
  if (image.has(record::kStacksLost) || image.lifetimes.empty()) return start_tick;
  const std::int64_t image_end =
      std::ranges::max(image.lifetimes, {}, &record::Lifetime::last_tick).last_tick + 1;
  for (const record::Lifetime& entry : image.lifetimes) {
    const std::int64_t end = entry.live_bytes > 0 ? image_end : entry.last_tick;
    const std::int64_t fall = entry.fall_tick == 0 ? end : entry.fall_tick;
    // A kill may have come between two stores.
    if (entry.first_tick > entry.peak_tick || entry.peak_tick >= fall || fall > end) continue;
    Site& site = sites[entry.site - 1];
    site.lifetime = {start_tick + entry.first_tick, start_tick + entry.peak_tick, start_tick + fall,
                     start_tick + end,
                     std::clamp<std::int64_t>(entry.total_bytes, 0, image.peak_of(site.memory))};
  }
  return start_tick + image_end;
}

/// Bytes with no stack get a site of their own: a truncated record has some. A kill between two of
/// the probe's stores can instead leave a block that was being freed in its site.
void settle_remainder(std::vector<Site>& sites, Memory memory, std::int64_t peak_bytes) {
  std::int64_t remainder = peak_bytes;
  for (const Site& site : sites) {
    if (site.memory == memory && remainder >= 0) remainder -= site.bytes_at_peak;
  }
  if (remainder <= 0) return;
  sites.push_back({.memory = memory, .bytes_at_peak = remainder, .highest_bytes = remainder});
  if (memory == Memory::heap) sites.back().temporary_allocations = 0;
}

}  // namespace

std::vector<Site> sites_of(const ProcessTrace& trace, const std::vector<StackId>& stack_of_node,
                           const std::optional<ExplainedRss>& explained) {
  if (trace.images.empty()) return {};
  PerMemory<const Image*> largest{};
  for (const Memory memory : kMemories) {
    largest[memory] = std::ranges::max(
        trace.images, {}, [memory](const Image* image) { return image->peak_of(memory); });
  }

  std::vector<Site> sites;
  sites.reserve(largest[Memory::heap]->sites.size() + kMemories.size());
  std::int64_t tick = 0;
  for (const Image* image : trace.images) {
    const std::size_t first = sites.size();
    // The first site mixes all kinds of memory, so it is left to the remainder.
    for (const ImageSite& own : std::span(image->sites).subspan(1)) {
      sites.push_back({.memory = own.memory,
                       .stack = stack_of_node[own.stack],
                       .bytes_at_peak = image == largest[own.memory] ? own.bytes_at_peak : 0,
                       .highest_bytes = own.highest_bytes,
                       .allocations = own.allocations,
                       .allocated_bytes = own.allocated_bytes,
                       .leaked_bytes = image == trace.images.back() ? own.leaked_bytes : 0,
                       .thread = image->thread_names[own.thread_name]});
      if (own.memory == Memory::heap)
        sites.back().temporary_allocations = own.temporary_allocations;
    }
    tick = add_lifetimes(*image, tick, std::span(sites).subspan(first));
    if (!explained || explained->breakdown.pid != trace.pid ||
        explained->image_start_ns != image->header.start_ns) {
      continue;
    }
    for (const auto& [site, bytes] : explained->resident_by_site) {
      if (site != 0 && site < image->sites.size()) sites[first + site - 1].resident_bytes = bytes;
    }
  }
  std::erase_if(sites, [](const Site& site) { return site.allocations == 0; });
  for (const Memory memory : kMemories)
    settle_remainder(sites, memory, largest[memory]->peak_of(memory));
  merge_same_sites(sites);
  return sites;
}

std::vector<FailedAllocation> failures_of(const ProcessTrace& trace,
                                          const std::vector<StackId>& stack_of_node) {
  std::vector<FailedAllocation> failures;
  for (const Image* image : trace.images) {
    const auto stack_of = [&](std::size_t site) { return stack_of_node[image->sites[site].stack]; };
    std::vector<record::Failure> in_order = image->failures;
    std::ranges::stable_sort(in_order, {}, &record::Failure::last_ns);
    for (const record::Failure& recorded : in_order) {
      FailedAllocation failure{.bytes = recorded.bytes,
                               .stack = stack_of(recorded.site),
                               .count = recorded.count,
                               .was_refused = recorded.was_refused != 0,
                               .live_bytes = recorded.live_bytes,
                               .needed_bytes = recorded.needed_bytes,
                               .memory = recorded.memory};
      for (const record::Holder& holder : recorded.holders) {
        if (holder.bytes != 0) failure.holders.push_back({stack_of(holder.site), holder.bytes});
      }
      failures.push_back(std::move(failure));
    }
  }
  return failures;
}

}  // namespace peakmark
