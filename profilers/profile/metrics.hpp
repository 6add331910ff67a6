#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace peakmark {

/// Figures by name. An empty value was not measured; a missing name does not apply.
/// All are whole numbers, except those whose name ends in `_seconds`.
using Metrics = std::map<std::string, std::optional<double>, std::less<>>;

namespace metric {

// What the probe counts.
inline constexpr const char* kPeakHeap = "peak_heap_bytes";
inline constexpr const char* kPeakMapped = "peak_mapped_bytes";
inline constexpr const char* kPeakTreeHeap = "peak_tree_heap_bytes";
inline constexpr const char* kAllocations = "allocations";
inline constexpr const char* kAllocated = "allocated_bytes";
inline constexpr const char* kLeaked = "leaked_bytes";
/// For a phase: its peak heap, less the heap that was live when it began.
inline constexpr const char* kHeapGrowth = "heap_growth_bytes";
/// For a forked process: its parent's live heap at the fork, which is no part of its own figures.
inline constexpr const char* kInheritedHeap = "inherited_heap_bytes";

// What the device hooks count. None of it is ever added to the host's figures.
inline constexpr const char* kPeakDevice = "peak_device_bytes";
inline constexpr const char* kPeakPinned = "peak_pinned_bytes";
inline constexpr const char* kPeakManaged = "peak_managed_bytes";
inline constexpr const char* kDeviceAllocations = "device_allocations";

// What the kernel counts. These need no probe, and are truest without one.
inline constexpr const char* kPeakRss = "peak_rss_bytes";
inline constexpr const char* kPeakRssAnon = "peak_rss_anon_bytes";
inline constexpr const char* kPeakRssFile = "peak_rss_file_bytes";
inline constexpr const char* kPeakTreePss = "peak_tree_pss_bytes";
inline constexpr const char* kWall = "wall_seconds";
inline constexpr const char* kCpu = "cpu_seconds";
inline constexpr const char* kRead = "read_bytes";
inline constexpr const char* kWritten = "written_bytes";

}  // namespace metric

[[nodiscard]] inline std::optional<double> value_of(const Metrics& metrics, std::string_view name) {
  const auto found = metrics.find(name);
  return found == metrics.end() ? std::nullopt : found->second;
}

}  // namespace peakmark
