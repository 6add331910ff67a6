// The record: a file that the probe in one program image writes through a shared mapping, and that
// peakmark reads. It is a Header, then entries, each an EntryHead and a body. Every store leaves it
// readable, because the program may die at any instruction. The mapping carries a shared flock, so
// the reader can tell when the image has ended, whatever its process id means.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "record/memory.hpp"

namespace peakmark::record {

inline constexpr std::uint64_t kMagic = 0x34'63'65'72'6b'61'65'70;  // "peakrec4"

enum Flag : std::uint32_t {
  kForked = 1U << 0,        ///< A copy of its parent, not a new program.
  kOwnAllocator = 1U << 1,  ///< The executable defines malloc, so the probe does not see it.
  kStacksLost = 1U << 2,    ///< Full: some bytes have no site.
  kCountsLost = 1U << 3,    ///< Full: some threads have no counters. Peaks still hold.
  kMappingsLost = 1U << 4,
  kNotesLost = 1U << 5,        ///< Full: a phase, a failure or a launch is not listed.
  kRefused = 1U << 6,          ///< A limit refused a request.
  kThreadsLost = 1U << 7,      ///< Out of memory: some threads went unrecorded.
  kExited = 1U << 8,           ///< It called exit or _exit.
  kInterrupted = 1U << 9,      ///< A signal handler broke into the probe, and calls passed by.
  kDeviceLost = 1U << 10,      ///< Out of memory: some device blocks went unrecorded.
  kMemoryDenied = 1U << 11,    ///< It was a seccomp filter that kept the probe from more memory.
  kOtherNamespace = 1U << 12,  ///< It called dlmopen, whose libraries no hook reaches.
  kBundledHeap = 1U << 13,     ///< Its heap has the blocks of an allocator that is not malloc's.
  kUnknownPython = 1U << 14,   ///< It has an interpreter whose frames the probe cannot read.
  kRemovedPages = 1U << 15,    ///< It has given back pages of shared memory that is still mapped.
  kHasLoops = 1U << 16,        ///< It has Google Benchmark's functions.
  kLoopsHooked = 1U << 17,
  kLoopSkipped = 1U << 18,  ///< The benchmark declined to run.
  kLoopFailed = 1U << 19,   ///< It reported an error after its loop had begun.
  kLoopLost = 1U << 20,     ///< Out of memory: some of the loop's blocks went unrecorded.
};

/// One kind of memory in the process. Invariant: held <= phase_peak <= peak.
struct alignas(64) Level {
  std::int64_t held_bytes;        ///< Live bytes, and all the credit that threads have leased.
  std::int64_t phase_peak_bytes;  ///< Since the last phase mark.
  std::int64_t peak_bytes;
  std::int64_t interval_peak_bytes;  ///< The reader resets this at each point of its timeline.
  std::int64_t interval_low_bytes;   ///< And this. It shows what others held during a brief spike.
  std::uint64_t phase_epoch_base;    ///< Each mark raises it by more than the phase's peak falls.

  /// Rises at each new `phase_peak_bytes`, and at each mark.
  [[nodiscard]] constexpr std::uint64_t phase_epoch() const {
    return phase_epoch_base + static_cast<std::uint64_t>(phase_peak_bytes);
  }
};

/// What it takes to leave the probe's pages out of the kernel's high-water mark.
struct Residency {
  std::int64_t probe_bytes;         ///< The probe's resident memory. It only grows.
  std::int64_t record_bytes;        ///< The part of it that is this file.
  std::int64_t inherited_mark;      ///< The kernel's mark at the start: it survives exec.
  std::int64_t last_mark;           ///< The kernel's mark when the probe last saw it rise.
  std::int64_t children_mark;       ///< That of the children that it had waited for, at its exit.
  std::int64_t program_peak_bytes;  ///< The most of any mark, less the probe's share at that time.
  std::int64_t sampled_peak_bytes;  ///< The reader raises this; the probe resets it at phase marks.
};

/// A large block or an accessible mapping that is live now.
struct Extent {
  std::uint64_t address;
  std::uint64_t bytes;  ///< 0 for an unused slot.
  std::uint32_t site;
  Memory memory;
};

/// A release of this size or more may end a spike.
inline constexpr std::uint64_t kLargeReleaseBytes = 1 << 20;

/// What the reader cannot see between two samples, or while pages are being given back.
struct Releases {
  Extent latest;  ///< It is no longer listed, but its pages may still be there.
  std::int64_t latest_ns;
  std::int64_t is_moving;    ///< A large block is being resized, and may be in two places.
  std::int64_t total_bytes;  ///< Of all large releases.
  // Read from the kernel just before a large release, and at exit.
  std::int64_t read_ns;
  std::int64_t anon_bytes;  ///< The most, less the probe's share. The reader resets it.
  std::int64_t rss_bytes;   ///< The most ever, with files and the probe's share.
  /// The most that one mapping of new shared memory had when it was unmapped. The reader resets it.
  std::int64_t shared_bytes;
  std::int64_t lazy_bytes;      ///< Given to MADV_FREE. The reader resets it.
  std::int64_t low_heap_bytes;  ///< The least since the heap last fell after a rise.
};

/// The reader's own notes, which lie here so that they outlive it. They tell whether the sites at
/// each kind of memory's peak also describe the job's.
struct PeakMarks {
  std::int64_t footprint_bytes;  ///< The job's latest peak while this image ran.
  PerMemory<std::int64_t> at_footprint_peak;
  PerMemory<std::int64_t> at_snapshot;
};

struct Header {
  std::uint64_t magic;       ///< Written last.
  std::uint64_t used_bytes;  ///< Where the last whole entry ends.
  std::int32_t pid;
  std::int32_t parent_pid;
  std::int64_t start_ns;  ///< CLOCK_MONOTONIC, as are all times here.
  std::int64_t exit_ns;   ///< When it began to exit, if it did.
  std::uint32_t flags;
  std::int64_t inherited_heap_bytes;
  std::int64_t untracked_bytes;   ///< In blocks left out because the probe could get no memory.
  std::int64_t probe_read_bytes;  ///< The probe's own share of `rchar`.
  std::int64_t bytecode_bytes;    ///< The largest .pyc file that it wrote.
  Residency residency;
  PerMemory<Level> levels;
  std::int64_t device_allocations;
  std::uint32_t loaded_runtimes;    ///< GpuRuntime bits.
  std::uint32_t attached_runtimes;  ///< Those whose calls come to the probe.
  std::uint32_t device_caches;      ///< A bit for each of kDeviceCaches that was on.
  Releases releases;
  PeakMarks marks;
};

/// Entries refer to each other by their position among those of the same kind, counted from 1.
enum class Kind : std::uint32_t {
  padding = 1,
  command,    ///< Text: the arguments, each ended by a zero byte, and enciphered.
  program,    ///< Text: the executable's path.
  allocator,  ///< Text: the path of the library that defines malloc.
  thread,
  module,
  place,
  stacks,
  site_totals,
  tallies,
  small_tallies,
  extents,
  failure,
  phase,
  phase_holders,
  span,
  launch,
  device,
  lifetime,
  signal,
  bundle,
  python_function,
  loop_thread,
  loop_tally,
  thread_name,
};

/// Text that follows a body runs to the end of the entry, padded with zero bytes.
struct EntryHead {
  Kind kind;
  std::uint32_t body_bytes;  ///< A multiple of 8.
};

inline constexpr std::int64_t kNoLease = INT64_MIN / 2;
/// Also how far the timeline may be above the truth, for each thread.
inline constexpr std::int64_t kMaxCreditBytes = 64 << 10;

/// Counters that only one thread at a time writes. A new thread takes over a dead one's.
struct alignas(64) Thread {
  static constexpr Kind kKind = Kind::thread;
  std::int64_t credit_bytes;  ///< Or kNoLease.
  std::int64_t allocations;
  std::int64_t allocated_bytes;
};

/// As the kernel keeps it: ended by a zero byte.
struct ThreadName {
  static constexpr Kind kKind = Kind::thread_name;
  std::array<char, 16> text;
};

/// Followed by its path.
struct Module {
  static constexpr Kind kKind = Kind::module;
  std::uint64_t build_id_bytes;
  std::array<char, 32> build_id;
};

/// With no module, this offset stands for the outer frames of a stack that was too deep.
inline constexpr std::uint64_t kOmittedFrames = 1;
/// And this one for those that could not be found.
inline constexpr std::uint64_t kLostFrames = 2;

/// Followed by its file, a zero byte, and its name.
struct PythonFunction {
  static constexpr Kind kKind = Kind::python_function;
  std::int64_t seen_ns;  ///< CLOCK_REALTIME: a file that is newer no longer has its lines.
  std::uint64_t is_users;
};

/// With this bit, a place's `module` is a PythonFunction, or one of the next two, and its `offset`
/// is a line.
inline constexpr std::uint32_t kPythonFrame = 1U << 31;
/// All of an import, but for the user's own code.
inline constexpr std::uint32_t kImports = (1U << 30) - 1;
/// The frames outside this one are those of another thread, which was waiting.
inline constexpr std::uint32_t kOtherThread = kImports - 1;

/// A call, or a line of Python.
struct Place {
  static constexpr Kind kKind = Kind::place;
  std::uint64_t offset;  ///< An address inside the call instruction, less the module's load bias.
  std::uint32_t module;  ///< 0 for code outside any module.
};

inline constexpr std::uint32_t kMaxSite = (1U << 22) - 1;

/// What tells two sites with one stack apart.
struct SiteUse {
  Memory memory;
  std::uint32_t thread_name;  ///< 0 for threads that the program did not name.

  /// Never 0.
  [[nodiscard]] constexpr std::uint32_t number() const {
    return 1 + thread_name * kMemories.size() + static_cast<std::uint32_t>(memory);
  }
  [[nodiscard]] static constexpr SiteUse of(std::uint32_t number) {
    constexpr std::uint32_t kKinds = kMemories.size();
    return {Memory{(number - 1) % kKinds}, (number - 1) / kKinds};
  }
};

/// Followed by room for branches of the tree of stacks, which are added one by one. A branch is
/// these numbers, in LEB128:
/// - the SiteUse of a new site whose stack ends where the branch does, or 0;
/// - how many nodes before the latest its caller is, where node 0 stands for no caller;
/// - how many nodes it adds, each called by the one before, and then their places.
/// Nodes and sites count from 1, and a node may be repeated. Site 0 has the bytes with no stack.
struct Stacks {
  static constexpr Kind kKind = Kind::stacks;
  std::uint64_t used_bytes;
};

/// What the threads' tallies have published of a site. Most of the heap's sites never hold enough
/// to get one. Those of other memory have one from the start.
struct SiteTotal {
  std::uint32_t site;  ///< 0 for an unused slot.
  Memory memory;
  std::int64_t published_bytes;
  std::int64_t highest_bytes;  ///< As of the last publication.
  /// The same, since the reader last reset it. It shows whose a brief spike was.
  std::int64_t interval_highest_bytes;
  /// What was published when a phase epoch began. It is saved at the next publication.
  std::int64_t saved_bytes;
  std::uint64_t saved_epoch;

  [[nodiscard]] constexpr std::int64_t bytes_at_phase_peak(const Level& level) const {
    return saved_epoch == level.phase_epoch() ? saved_bytes : published_bytes;
  }
};

struct SiteTotals {
  static constexpr Kind kKind = Kind::site_totals;
  std::array<SiteTotal, 16> of;
};

/// A thread tells a site its live bytes when they have moved this far at most. With threads, a
/// site's highest bytes may be off by twice this for each.
inline constexpr std::int64_t kPublishBytes = 8 << 10;

/// What one thread added to one site; negative if it frees what others allocate.
/// Each new peak starts an epoch, named by its value. A tally catches up when next touched, so a
/// peak costs the same however many sites there are.
struct alignas(64) Tally {
  std::int64_t live_bytes;
  std::int64_t saved_bytes;
  std::int64_t saved_epoch;
  std::int64_t allocations;
  std::int64_t allocated_bytes;
  std::int64_t temporary_allocations;  ///< Freed by the very next heap call of their thread.
  std::uint32_t site;
  std::int32_t rise_bytes;  ///< Of live_bytes, since the last publication.
  std::int32_t highest_rise_bytes;
  /// How far live_bytes may move before it is published.
  std::uint16_t most_rise_bytes;
  std::uint16_t most_fall_bytes;

  [[nodiscard]] constexpr std::int64_t bytes_at_peak(std::int64_t epoch) const {
    return saved_epoch == epoch ? saved_bytes : live_bytes;
  }
};

/// An unused one has site 0.
struct Tallies {
  static constexpr Kind kKind = Kind::tallies;
  std::array<Tally, 16> of;
};

/// A tally starts in this form, and keeps it until it is first published or its counts outgrow it.
/// In a large program, nine in ten never do. Each half takes one store.
struct SmallTally {
  struct Saved {
    std::int64_t epoch : 49;
    std::int64_t bytes : 15;
  } saved;
  struct alignas(8) Now {
    std::int32_t live_bytes : 16;
    std::int32_t highest_bytes : 16;
    std::int32_t allocations : 6;
    std::int32_t temporary_allocations : 6;
    std::int32_t allocated_bytes : 20;
  } now;

  [[nodiscard]] constexpr Tally widened(std::uint32_t site) const {
    return {.live_bytes = now.live_bytes,
            .saved_bytes = saved.bytes,
            .saved_epoch = saved.epoch,
            .allocations = now.allocations,
            .allocated_bytes = now.allocated_bytes,
            .temporary_allocations = now.temporary_allocations,
            .site = site,
            .rise_bytes = now.live_bytes,
            .highest_rise_bytes = now.highest_bytes,
            .most_rise_bytes = kPublishBytes,
            .most_fall_bytes = kPublishBytes};
  }

  /// For one that has never been published. Gives nothing if it does not fit.
  [[nodiscard]] static constexpr std::optional<SmallTally> of(const Tally& tally) {
    if ((tally.allocations | tally.temporary_allocations) >= 32 || tally.saved_epoch >> 48 != 0)
      return std::nullopt;
    const auto narrow = [](std::int64_t value) { return static_cast<std::int32_t>(value); };
    return SmallTally{{tally.saved_epoch, tally.saved_bytes},
                      {tally.rise_bytes, tally.highest_rise_bytes, narrow(tally.allocations),
                       narrow(tally.temporary_allocations), narrow(tally.allocated_bytes)}};
  }
};

/// One thread's, for a run of sites.
struct SmallTallies {
  static constexpr Kind kKind = Kind::small_tallies;
  static constexpr std::uint32_t kCount = 32;
  std::uint32_t first_site;
  std::array<SmallTally, kCount> of;
};

/// When one site held memory. A tick is one published change in the image, counted from 1.
struct Lifetime {
  static constexpr Kind kKind = Kind::lifetime;
  std::uint64_t site;
  std::int64_t live_bytes;
  std::int64_t highest_bytes;
  std::int64_t first_tick;
  std::int64_t peak_tick;  ///< Of the times that it reached its highest, the one with most in all.
  std::int64_t fall_tick;  ///< Its first loss after that; 0 until then.
  std::int64_t last_tick;
  std::int64_t total_bytes;  ///< What all sites of its kind of memory held at `peak_tick`.
};

/// One of the threads that run a benchmark's first timed loop.
struct LoopThread {
  static constexpr Kind kKind = Kind::loop_thread;
  std::int64_t asked_iterations;  ///< By the library.
  std::int64_t iterations;        ///< 0 until it has finished. A batch may make them more.
  std::int64_t start_ns;          ///< 0 until it has begun.
  std::int64_t end_ns;
  std::int64_t live_bytes;  ///< Over what was live at the start.
  std::int64_t peak_bytes;
};

/// What one site did for one LoopThread, whose peak is the tally's epoch.
struct LoopTally {
  static constexpr Kind kKind = Kind::loop_tally;
  std::uint32_t thread;
  Tally tally;
};

/// Heap blocks of this size or more are listed, so that the reader can find their pages.
inline constexpr std::uint64_t kListedBlockBytes = 64 << 10;

struct Extents {
  static constexpr Kind kKind = Kind::extents;
  static constexpr std::uint32_t kCount = 64;
  std::array<Extent, kCount> of;
};

struct Holder {
  std::uint64_t site;
  std::int64_t bytes;
};

/// The sites that held most, largest first. The unused ones have no bytes.
template <std::size_t Count>
struct Holders : std::array<Holder, Count> {
  void offer(Holder holder) {
    if (holder.bytes <= this->back().bytes) return;
    for (Holder& listed : *this) {
      if (holder.bytes > listed.bytes) std::swap(holder, listed);
    }
  }
};

/// The failed requests of one site.
struct Failure {
  static constexpr Kind kKind = Kind::failure;
  std::uint32_t site;
  std::uint32_t was_refused;
  Memory memory;  ///< What the other figures count: the heap, for a mapping too.
  std::int64_t count;
  std::int64_t last_ns;
  std::uint64_t bytes;
  std::int64_t live_bytes;
  std::uint64_t needed_bytes;
  Holders<16> holders;
};

inline constexpr std::int64_t kUnknown = -1;

/// Totals that only grow. A negative one could not be read.
struct Counters {
  std::int64_t wall_ns;
  std::int64_t cpu_ns;
  std::int64_t read_bytes;
  std::int64_t written_bytes;
  std::int64_t allocations;
  std::int64_t allocated_bytes;
  std::int64_t device_allocations;
};

inline constexpr std::array kCounterFields = {
    &Counters::wall_ns,           &Counters::cpu_ns,      &Counters::read_bytes,
    &Counters::written_bytes,     &Counters::allocations, &Counters::allocated_bytes,
    &Counters::device_allocations};

/// Followed by its name. While it is open, the peaks since the last mark are not yet in it. The
/// reader ends one that the program died in, in the same way as the probe.
struct Phase {
  static constexpr Kind kKind = Kind::phase;
  std::int64_t open_count;
  std::int64_t heap_at_start_bytes;
  Counters at_start;
  Counters total;
  PerMemory<std::int64_t> peak_bytes;
  std::int64_t heap_growth_bytes;
  std::int64_t peak_rss_bytes;

  void raise_peaks(const PerMemory<Level>& levels, std::int64_t rss_bytes) {
    for (const Memory memory : kMemories) {
      peak_bytes[memory] = std::max(peak_bytes[memory], levels[memory].phase_peak_bytes);
    }
    heap_growth_bytes =
        std::max(heap_growth_bytes, levels[Memory::heap].phase_peak_bytes - heap_at_start_bytes);
    peak_rss_bytes = std::max(peak_rss_bytes, rss_bytes);
  }

  void add_span(const Counters& at_end) {
    for (const auto field : kCounterFields) {
      const bool is_known = total.*field >= 0 && at_start.*field >= 0 && at_end.*field >= 0;
      total.*field = is_known ? total.*field + at_end.*field - at_start.*field : kUnknown;
    }
  }
};

/// Who held one kind of memory at a phase's peak.
struct PhaseHolders {
  static constexpr Kind kKind = Kind::phase_holders;
  std::uint32_t phase;  ///< 0 until it is filled in.
  Memory memory;
  std::int64_t listed_peak_bytes;  ///< The peak when the list was made.
  std::int64_t listings;
  Holders<128> holders;
};

inline constexpr std::uint32_t kMaxDevices = 1000;

/// A CUDA device or an OpenCL context, followed by its name. Only the first kMaxDevices are listed.
struct Device {
  static constexpr Kind kKind = Kind::device;
  std::uint32_t runtime;  ///< A GpuRuntime.
  std::uint16_t shares_host_memory;
  std::uint16_t is_estimate;
  std::int64_t held_bytes;
  std::int64_t peak_bytes;
  std::int64_t allocations;
};

inline constexpr std::array<const char*, 6> kJemallocStatistics = {
    "stats.allocated", "stats.active", "stats.metadata",
    "stats.resident",  "stats.mapped", "stats.retained"};

struct Mark {
  std::int64_t time_ns;  ///< 0 until it is reached.
  std::uint64_t has_statistics;
  std::array<std::uint64_t, kJemallocStatistics.size()> statistics;
};

inline constexpr int kMaxSpans = 1000;

/// One pass through a phase. Only the first kMaxSpans are listed.
struct Span {
  static constexpr Kind kKind = Kind::span;
  std::uint64_t phase;
  Mark start;
  Mark end;
};

/// A program that this process started or became, followed by its path. If that program leaves no
/// record, the probe did not get into it.
struct Launch {
  static constexpr Kind kKind = Kind::launch;
  std::int32_t pid;  ///< 0 if the launch failed.
  std::int64_t time_ns;
};

/// A signal that this process sent, or one by which it found a child to have ended.
struct Signal {
  static constexpr Kind kKind = Kind::signal;
  std::int64_t time_ns;
  std::int32_t pid;  ///< As `kill` takes it. 0 also for a child whose id is unknown.
  std::int32_t number;
  std::uint64_t was_sent;
};

/// A module that may have an allocator of its own, followed by its path.
struct Bundle {
  static constexpr Kind kKind = Kind::bundle;
  std::uint64_t is_hooked;      ///< The probe found one, and counts its blocks as heap.
  std::int64_t missed_bytes;    ///< At least this much of them came or went past the hooks.
  std::int64_t reserved_bytes;  ///< All the address space that it has reserved outside a hook.
  std::int64_t touched_bytes;   ///< The most of that which was resident, at a release or at exit.
};

/// Less than this may be an allocator's own needs.
inline constexpr std::int64_t kNotableMissedBytes = 1 << 20;

/// A forked child that could not make a record: it was in a chroot, had become another user, had no
/// descriptor or disk space left, or was under a seccomp filter.
struct UnrecordedFork {
  std::int64_t time_ns;
  std::int32_t parent_pid;
  std::int32_t pid;  ///< 0 for an unused slot; negative if the child could not learn it.
};

/// A file in the records' folder. Each program maps it at its start, and its children inherit that.
inline constexpr const char* kUnrecordedForksFile = "unrecorded-forks";
struct UnrecordedForks {
  std::uint64_t count;  ///< Only the first are listed.
  std::array<UnrecordedFork, 255> of;
};

}  // namespace peakmark::record
