#pragma once

#include <array>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace peakmark {

/// Values by name. An empty value was not measured; a missing name does not apply.
using Metrics = std::map<std::string, std::optional<double>, std::less<>>;

[[nodiscard]] std::optional<double> value_of(const Metrics& metrics, std::string_view name);

namespace metric {

// Of a Google Benchmark's timed loop.
inline constexpr const char* kLoopHeap = "loop_heap_bytes";
inline constexpr const char* kLoopAllocations = "allocations_per_iteration";
inline constexpr const char* kLoopAllocated = "allocated_bytes_per_iteration";
inline constexpr const char* kLoopRetained = "retained_bytes_per_iteration";

inline constexpr const char* kPeakFootprint = "peak_footprint_bytes";
inline constexpr const char* kPeakHeap = "peak_heap_bytes";
/// A phase's peak heap, less the heap that was live when it began.
inline constexpr const char* kHeapGrowth = "heap_growth_bytes";
inline constexpr const char* kPeakMapped = "peak_mapped_bytes";
inline constexpr const char* kPeakTreeHeap = "peak_tree_heap_bytes";
inline constexpr const char* kPeakRss = "peak_rss_bytes";
inline constexpr const char* kPeakRssAnon = "peak_rss_anon_bytes";
inline constexpr const char* kPeakRssFile = "peak_rss_file_bytes";
inline constexpr const char* kPeakTreePss = "peak_tree_pss_bytes";
inline constexpr const char* kPeakDevice = "peak_device_bytes";
inline constexpr const char* kPeakPinned = "peak_pinned_bytes";
inline constexpr const char* kPeakManaged = "peak_managed_bytes";
inline constexpr const char* kDeviceAllocations = "device_allocations";
inline constexpr const char* kAllocations = "allocations";
inline constexpr const char* kAllocated = "allocated_bytes";
inline constexpr const char* kLeaked = "leaked_bytes";
/// A forked process's parent's live heap at the fork, which is no part of its own figures.
inline constexpr const char* kInheritedHeap = "inherited_heap_bytes";
inline constexpr const char* kRead = "read_bytes";
inline constexpr const char* kWritten = "written_bytes";
inline constexpr const char* kWall = "wall_seconds";
inline constexpr const char* kCpu = "cpu_seconds";

}  // namespace metric

enum class Unit { count, bytes, seconds };
constexpr auto names_of(Unit) { return std::array{"count", "bytes", "seconds"}; }

inline constexpr std::string_view kPerIteration = "_per_iteration";

/// A metric's or a counter's name ends in its unit, or in that and kPerIteration.
[[nodiscard]] Unit unit_of(std::string_view name);
[[nodiscard]] bool may_have_fraction(std::string_view name);

/// A change counts only if it passes both.
struct Floor {
  double relative = 0;  ///< 0.03 for 3%.
  double absolute = 0;
};

namespace columns {
inline constexpr double kAlways = 0;
inline constexpr double kIfAny = std::numeric_limits<double>::min();
inline constexpr double kFromMiB = 1 << 20;
inline constexpr double kNever = std::numeric_limits<double>::infinity();
}  // namespace columns

struct Metric {
  /// The kernel's need no probe, and are truest without one.
  enum Source { probe, kernel };
  /// Whether every event is counted, or it is sampled, or it also depends on the machine.
  enum Noise { exact, sampled, machine };
  /// What has it, if the whole run does not.
  enum Scope { run, phase, process, loop };

  const char* name;
  const char* label;
  Source source;
  Noise noise;
  Floor floor;
  double column_from = columns::kIfAny;  ///< A table of cases shows it if one of them reaches this.
  bool is_gated = false;                 ///< By default.
  Scope scope = run;
  /// Raise it when an unchanged program would get another figure. A history then takes a new
  /// baseline, and the step is no change point.
  int definition = 1;
};

namespace floors {
inline constexpr Floor kCount{0.03, 100};
inline constexpr Floor kCountedBytes{0.03, 256 << 10};
/// Where the kernel places Python's arenas decides whether it needs one more, of 1 MiB.
inline constexpr Floor kMappedBytes{0.03, 1 << 20};
inline constexpr Floor kFootprint{0.05, 4 << 20};
inline constexpr Floor kSampledBytes{0.10, 4 << 20};
inline constexpr Floor kTime{0.10, 0.05};
inline constexpr Floor kLoopCount{0, 0.5};
/// One more word in a block is no regression, and no block is smaller.
inline constexpr Floor kLoopBytes{0.01, 8};
/// It is chance which thread fills a cache that they share, and takes room to do so.
inline constexpr Floor kSharedLoopHeap{0.10, 4 << 10};
inline constexpr Floor kLeak{0.01, 0.5};
inline constexpr double kNoisyLoopShare = 0.05;
}  // namespace floors

/// In the order in which people are shown them.
inline constexpr auto kMetrics = [] {
  using namespace metric;
  using namespace floors;
  using namespace columns;
  using enum Metric::Source;
  using enum Metric::Noise;
  constexpr bool kGated = true;
  constexpr Metric::Scope kLoop = Metric::loop;
  return std::to_array<Metric>({
      {kLoopHeap, "loop heap", probe, exact, kLoopBytes, kAlways, kGated, kLoop},
      {kLoopAllocations, "allocs/iter", probe, exact, kLoopCount, kAlways, kGated, kLoop},
      {kLoopAllocated, "allocated/iter", probe, exact, kLoopBytes, kAlways, kGated, kLoop},
      {kLoopRetained, "retained/iter", probe, exact, kLeak, kAlways, kGated, kLoop},
      {kPeakFootprint, "peak footprint", kernel, machine, kFootprint, kAlways, kGated},
      {kPeakHeap, "peak heap", probe, exact, kCountedBytes, kAlways, kGated},
      {kHeapGrowth, "heap growth", probe, exact, kCountedBytes, kIfAny, !kGated, Metric::phase},
      {kPeakMapped, "peak mapped", probe, exact, kMappedBytes, kFromMiB, kGated},
      {kPeakTreeHeap, "all heaps (sampled)", probe, sampled, kSampledBytes},
      {kPeakRss, "peak RSS", kernel, machine, kSampledBytes, kAlways, kGated},
      {kPeakRssAnon, "peak anonymous RSS", kernel, machine, kSampledBytes, kNever},
      {kPeakRssFile, "peak file RSS", kernel, machine, kSampledBytes, kNever},
      {kPeakTreePss, "PSS of all processes", kernel, machine, kSampledBytes, kNever},
      {kPeakDevice, "peak device", probe, exact, kCountedBytes, kIfAny, kGated},
      {kPeakPinned, "peak pinned", probe, exact, kCountedBytes, kIfAny, kGated},
      {kPeakManaged, "peak managed (estimate)", probe, exact, kCountedBytes, kIfAny, kGated},
      {kDeviceAllocations, "device allocations", probe, exact, kCount, kNever},
      {kAllocations, "allocations", probe, exact, kCount},
      {kAllocated, "allocated", probe, exact, kCountedBytes, kNever},
      {kLeaked, "leaked", probe, exact, kCountedBytes, kNever},
      {kInheritedHeap, "inherited heap", probe, exact, kCountedBytes, kNever, !kGated,
       Metric::process},
      {kRead, "read", kernel, exact, kCountedBytes, kFromMiB},
      {kWritten, "written", kernel, exact, kCountedBytes, kNever},
      {kWall, "time", kernel, machine, kTime, kAlways},
      {kCpu, "CPU time", kernel, machine, kTime, kNever},
  });
}();

/// A name from a later peakmark's file gets an ungated stand-in of its unit, with an empty label.
[[nodiscard]] const Metric& metric_named(std::string_view name);

/// A peak is the larger, and a count is the sum. Either is unknown if a part of it is.
void combine(Metrics& total, const Metrics& part);

[[nodiscard]] bool depends_on_machine(std::string_view metric_name);
/// If so, one run of a deterministic program tells all.
[[nodiscard]] bool is_counted_exactly(std::string_view metric_name);

/// Whether it means more in one run of a case than in another. Each has a bundled allocator's
/// blocks in its heap, or has none, or is from 0.1.0, which took them for mappings. Unlike a new
/// `definition`, this leaves other jobs their baselines.
[[nodiscard]] bool has_widened(std::string_view metric_name, std::optional<bool> has_bundled_heap,
                               std::optional<bool> other_has_bundled_heap);

}  // namespace peakmark
