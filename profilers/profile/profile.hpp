#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "profile/loop.hpp"
#include "profile/memory.hpp"
#include "profile/stacks.hpp"
#include "profile/timelapse.hpp"

namespace peakmark {

/// When a site held memory, in ticks: each gain or loss in its process is one.
/// Invariant: first_tick <= peak_tick < fall_tick <= end_tick.
struct Lifetime {
  std::int64_t first_tick = 0;
  std::int64_t peak_tick = 0;  ///< It held its highest bytes from here up to `fall_tick`.
  std::int64_t fall_tick = 0;
  std::int64_t end_tick = 0;     ///< It held nothing from here on.
  std::int64_t total_bytes = 0;  ///< What all sites of its kind of memory held at `peak_tick`.
};

/// One call stack's use of one kind of memory.
struct Site {
  Memory memory = Memory::heap;
  StackId stack = kNoStack;
  std::int64_t bytes_at_peak = 0;  ///< Held when this kind of memory peaked in the process.
  std::int64_t highest_bytes = 0;  ///< The most that this site held at any time.
  std::int64_t allocations = 0;
  std::int64_t allocated_bytes = 0;
  std::int64_t leaked_bytes = 0;
  /// Of its large blocks or mappings, at the RSS breakdown's moment.
  std::optional<std::int64_t> resident_bytes;
  std::optional<Lifetime> lifetime;  ///< `profile` does not record it.
  /// Heap blocks that the very next heap call of their thread freed. Older files lack it.
  std::optional<std::int64_t> temporary_allocations;
  std::string thread;  ///< The name that the program gave the threads that allocated, if any.

  /// Adds another's figures. It leaves the lifetime alone.
  void add(const Site& other);
};

/// Leaves one for each stack, kind of memory and thread, in that order.
void merge_same_sites(std::vector<Site>& sites);

struct Holder {
  StackId stack = kNoStack;
  std::int64_t bytes = 0;
};

/// What a part of the footprint is.
enum class Holding {
  line,         ///< The blocks and mappings of one call stack.
  slack,        ///< Freed but kept by the allocator, and its overhead.
  arena_slack,  ///< The same, in glibc's arenas for threads.
  thread_stacks,
  static_data,
  kernel,        ///< Page tables, and what the kernel keeps for each thread.
  shared,        ///< A file in a tmpfs, or other shared memory, that no line has mapped.
  written_file,  ///< Private copies of a file's pages.
  inherited,     ///< What forks have of their parent's, and it no longer shares.
  untraced,      ///< The anonymous memory of a program whose calls are not seen.
  unseen,        ///< It came and went between two snapshots.
  smaller,       ///< The rows that a list leaves out.
};
constexpr auto names_of(Holding) {
  return std::array{"line",        "slack",    "arena_slack", "thread_stacks",
                    "static_data", "kernel",   "shared",      "written_file",
                    "inherited",   "untraced", "unseen",      "smaller"};
}

/// Resident bytes at the footprint's peak, over all processes.
struct FootprintHolder {
  Holding kind = Holding::line;
  StackId stack = kNoStack;
  std::int64_t bytes = 0;
  int processes = 1;  ///< For a stack, all that hold something at its blamed line.
  std::string name;   ///< Of the file or the program, if there is one.
};

/// The requests from one call stack that failed.
struct FailedAllocation {
  std::uint64_t bytes = 0;  ///< The size of the request that the other fields describe.
  StackId stack = kNoStack;
  std::int64_t count = 1;
  bool was_refused = false;        ///< By a limit, not by the allocator.
  std::int64_t live_bytes = 0;     ///< The live heap at that moment.
  std::uint64_t needed_bytes = 0;  ///< The live heap, had the request succeeded.
  std::vector<Holder> holders;     ///< The sites that held most at that moment, largest first.
  Memory memory = Memory::heap;    ///< For a GPU's request, the figures count this, not the heap.
};

/// What one process held on a CUDA device, or in an OpenCL context.
struct DeviceUse {
  std::string api;  ///< "cuda" or "opencl".
  std::string name;
  std::int64_t peak_bytes = 0;
  std::int64_t allocations = 0;
  bool shares_host_memory = false;  ///< So its bytes may also be in the heap or the RSS.
  bool is_estimate = false;         ///< Some of its bytes are those of CUDA arrays or graphs.
};

struct Process {
  int pid = 0;
  int parent_pid = 0;
  std::vector<std::string> command;
  double start_seconds = 0;  ///< Since the command was started.
  Metrics metrics;
  std::string unmeasured_reason;  ///< Why the heap is unknown; empty when it was measured.
  std::vector<Site> sites;        ///< Empty without stacks.
  std::vector<FailedAllocation> failed_allocations;  ///< The latest is last.
  std::vector<DeviceUse> devices;                    ///< In the order of their first allocation.
  std::optional<int> killed_by;  ///< The signal that ended a child, unless that was routine.
  int count = 1;                 ///< More for the one that stands for the smallest of thousands.
};

/// The most that the whole tree held since the previous point.
struct TimelinePoint {
  double seconds = 0;
  std::optional<std::int64_t> heap_bytes;
  std::optional<std::int64_t> mapped_bytes;
  std::optional<std::int64_t> rss_anon_bytes;
  std::optional<std::int64_t> rss_file_bytes;
  std::optional<std::int64_t> device_bytes;
  std::optional<std::int64_t> footprint_bytes;
};

/// An allocator's own statistics, by its own names, in bytes.
using AllocatorStatistics = std::map<std::string, std::int64_t>;

struct PhaseSpan {
  std::string name;
  int pid = 0;
  double start_seconds = 0;
  double end_seconds = 0;
  AllocatorStatistics allocator_at_start;  ///< Empty unless the allocator is jemalloc.
  AllocatorStatistics allocator_at_end;
};

/// A phase's peak of one kind of memory, in the process that had most of it.
struct PhasePeak {
  std::string phase;
  Memory memory = Memory::heap;
  int pid = 0;
  std::int64_t bytes = 0;
  std::vector<Holder> holders;  ///< The largest, in order. They add up to no more than `bytes`.

  /// What `holders` leave out. Negative if they cannot be those of this peak.
  [[nodiscard]] std::int64_t unlisted_bytes() const;
};

/// Where the resident pages of the largest process were, near its sampled RSS peak.
/// The fields from `touched_heap_bytes` to `remainder_bytes` add up to `rss_bytes`.
struct RssBreakdown {
  int pid = 0;
  double seconds = 0;
  std::int64_t rss_bytes = 0;  ///< As the kernel counts it: with the probe's share.
  std::int64_t touched_heap_bytes = 0;
  std::int64_t inherited_heap_bytes = 0;  ///< What a forked process has of its parent's.
  std::int64_t allocator_slack_bytes = 0;
  std::int64_t mapped_bytes = 0;
  std::int64_t file_bytes = 0;
  // Release 0.1.0 counted these two among the others.
  std::optional<std::int64_t> shared_bytes;        ///< Shared memory, and mapped files of a tmpfs.
  std::optional<std::int64_t> written_file_bytes;  ///< Private copies of a mapped file's pages.
  std::int64_t stack_bytes = 0;
  std::int64_t static_data_bytes = 0;
  std::int64_t probe_bytes = 0;
  std::int64_t remainder_bytes = 0;
  std::int64_t untouched_heap_bytes = 0;  ///< Requested but not resident, so no part of the sum.
};

/// The detail of one run under the probe.
struct Profile {
  std::vector<Process> processes;  ///< In the order in which they started.
  bool has_stacks = false;
  StackTable stacks;
  std::vector<TimelinePoint> timeline;
  std::vector<PhaseSpan> phase_spans;
  std::vector<PhasePeak> phase_peaks;  ///< Empty without stacks, and in files from 0.1.0.
  std::optional<RssBreakdown> rss_breakdown;
  /// Largest first. They add up to this run's footprint. Empty without stacks.
  std::vector<FootprintHolder> holders;
  std::optional<Loop> loop;
  Timelapse timelapse;  ///< Only `profile` records it.
  std::optional<std::int64_t> container_limit_bytes;

  /// How many ran, with those that have been joined.
  [[nodiscard]] std::size_t process_count() const;
  /// The index of each process's parent, or else its own.
  [[nodiscard]] std::vector<std::size_t> parents() const;
  /// The process with the largest value of a metric; null when none has it.
  [[nodiscard]] const Process* largest_process(std::string_view metric_name) const;
  /// That for each kind of memory's peak.
  [[nodiscard]] PerMemory<const Process*> largest_processes() const;

  /// Gives `visit` each StackId that it has outside its table, to read or to change.
  void for_each_stack(const std::function<void(StackId&)>& visit);
  /// Leaves only the stacks and frames that something refers to.
  void drop_unused_stacks();
};

}  // namespace peakmark
