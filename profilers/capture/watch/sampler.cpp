#include "capture/watch/sampler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "record/gpu_runtimes.hpp"

namespace peakmark {
namespace {

void raise(std::optional<std::int64_t>& most, std::int64_t bytes) {
  most = std::max(most.value_or(0), bytes);
}

/// A lower bound on the most that the tree held since the last call, and at least what it holds
/// now. When one process peaked, each of the others held no less than its own lowest.
std::int64_t take_interval_peak(const RecordFolder& records, Memory memory) {
  std::int64_t held_now = 0;
  std::int64_t held_throughout = 0;
  std::int64_t largest_swing = 0;
  for (const auto& [key, live] : records.live()) {
    record::Level& level = live.header->levels[memory];
    const std::int64_t held = bytes_in(level.held_bytes);
    const std::int64_t high = as_bytes(std::atomic_ref(level.interval_peak_bytes).exchange(held));
    const std::int64_t low = as_bytes(std::atomic_ref(level.interval_low_bytes).exchange(held));
    const std::int64_t floor = live.end_ns ? 0 : std::min(low, held);
    if (!live.end_ns) held_now += held;
    held_throughout += floor;
    largest_swing = std::max(largest_swing, std::max(high, held) - floor);
  }
  return std::max(held_now, held_throughout + largest_swing);
}

std::int64_t heap_bytes_of(const std::vector<Running>& processes) {
  std::int64_t bytes = 0;
  for (const Running& process : processes) {
    if (process.live != nullptr)
      bytes += bytes_in(process.live->header->levels[Memory::heap].held_bytes);
  }
  return bytes;
}

/// Gives nothing if it has ended.
std::optional<ProcessPages> pages_of(const Running& process, std::int64_t settled_ns,
                                     bool with_histories) {
  std::optional<ProcessPages> pages = find_pages(process, settled_ns, with_histories);
  if (pages || !process.is_still_there()) return pages;
  // Its page tables may not be read.
  return ProcessPages{.process = process, .rest = {{Holding::slack, {process.held_bytes()}}}};
}

std::vector<ProcessPages> pages_of(const std::vector<Running>& processes, std::int64_t settled_ns) {
  std::vector<ProcessPages> all;
  for (const Running& process : processes) {
    if (std::optional<ProcessPages> pages = pages_of(process, settled_ns, true))
      all.push_back(std::move(*pages));
  }
  return all;
}

/// After vfork, a child shows its parent's memory until it calls exec.
bool shares_parents_memory(int pid, int parent_pid, const ResidentMemory& own) {
  const std::optional<ResidentMemory> parents = resident_memory_of(parent_pid);
  // Its other threads may run on.
  constexpr std::int64_t kDriftBytes = 16 << 20;
  if (!parents || std::abs(parents->anon_bytes - own.anon_bytes) > kDriftBytes) return false;
  if (parents->file_bytes != own.file_bytes) return false;
  const std::optional<Lineage> now = lineage_of(pid);
  return !now || now->is_fresh_fork || parents->anon_bytes == own.anon_bytes;
}

void identify(int pid, SampledProcess& process) {
  const std::int64_t time_ns = now_ns();
  std::vector<std::string> command = split_command(read_proc_file(pid, "cmdline"));
  if (command.empty()) return;
  process.identified_ns = time_ns;
  if (command == process.command) return;
  process.command = std::move(command);
  std::error_code ignored;
  process.program = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), ignored);
}

/// The probe lists the GPU runtimes at exit, which a killed process never reaches. Loading a
/// library adds file pages, so the mappings are read only when those have grown.
void look_for_gpu_runtimes(int pid, SampledProcess& process, std::int64_t file_bytes) {
  constexpr std::int64_t kLeastGrowthBytes = 64 << 10;
  std::int64_t& last = process.file_bytes_at_last_look;
  last = std::min(last, file_bytes);
  if (file_bytes < last + std::max(kLeastGrowthBytes, last / 32)) return;
  last = file_bytes;
  const std::string maps = read_proc_file(pid, "maps");
  for (std::size_t at = maps.find("/lib"); at != std::string::npos; at = maps.find("/lib", at)) {
    process.gpu_runtimes |= record::gpu_runtime_of(std::string_view(maps).substr(++at));
  }
  for (std::size_t at = maps.find(" /dev/"); at != std::string::npos;
       at = maps.find(" /dev/", at)) {
    if (record::is_accelerator_file(std::string_view(maps).substr(++at))) {
      process.gpu_runtimes |= record::kDeviceFile;
    }
  }
}

}  // namespace

Sampler::Sampler(const CaptureOptions& options, const RecordFolder& records)
    : options_(options),
      records_(records),
      shared_(records),
      sharing_pacer_(options.limits.has_watched_limit() ? 5 : 150, 60 * kMillisecondNs),
      holders_pacer_(200, 40 * kMillisecondNs) {}

void Sampler::sample_process(int pid, const Lineage& lineage, TimelinePoint& point) {
  const auto [entry, is_first_sight] =
      seen_.try_emplace(pid, Seen{samples.processes.size(), lineage.is_fresh_fork});
  if (is_first_sight) {
    samples.processes.push_back(
        {.pid = own_pid_of(pid), .parent_pid = lineage.parent_pid, .first_seen_ns = now_ns()});
  }
  Seen& seen = entry->second;
  SampledProcess& process = samples.processes[seen.index];
  // Sandboxes reuse the same few ids, so there only the mapping tells whose a record is.
  const LiveRecord* const live = process.pid == pid || records_.live().empty()
                                     ? records_.current(pid)
                                     : records_.listed_in(read_proc_file(pid, "maps"));
  if (!kernel_splits_rss()) return sample_whole_rss(pid, process, live);
  record::Residency unprobed{};
  record::Residency& residency = live != nullptr ? live->header->residency : unprobed;
  std::int64_t phase_peak_before = std::atomic_ref(residency.sampled_peak_bytes).load();
  const std::optional<ResidentMemory> memory = resident_memory_of(pid);
  if (!memory) return;
  if (live == nullptr && seen.is_fork && !seen.has_own_memory &&
      (is_first_sight || shares_parents_memory(pid, lineage.parent_pid, *memory))) {
    return;
  }
  // An exec starts the mark afresh, and the new program may already have passed the old one.
  if (seen.is_fork && live == nullptr && memory->mark_bytes != seen.mark_bytes) {
    seen.is_fork = lineage_of(pid).value_or(lineage).is_fresh_fork;
  }
  if (live != nullptr) seen.is_fork = (live->header->flags & record::kForked) != 0;
  seen.has_own_memory = true;
  seen.mark_bytes = memory->mark_bytes;

  if (live == nullptr && options_.probe != ProbeMode::off) identify(pid, process);
  if (options_.probe != ProbeMode::off) look_for_gpu_runtimes(pid, process, memory->file_bytes);

  // The share only grows, so reading it second can never charge the program for it.
  const std::int64_t record_bytes = bytes_in(residency.record_bytes);
  const std::int64_t probe_bytes = bytes_in(residency.probe_bytes);
  const std::int64_t anon_bytes = as_bytes(memory->anon_bytes - (probe_bytes - record_bytes));
  const std::int64_t file_bytes = as_bytes(memory->file_bytes - record_bytes);
  const std::int64_t rss_bytes = anon_bytes + file_bytes;
  raise(process.peak_anon_bytes, anon_bytes);
  raise(process.peak_file_bytes, file_bytes);
  raise(process.peak_rss_bytes, std::max(rss_bytes, memory->mark_bytes - probe_bytes));
  point.rss_anon_bytes = point.rss_anon_bytes.value_or(0) + anon_bytes;
  point.rss_file_bytes = point.rss_file_bytes.value_or(0) + file_bytes;
  running_.push_back(
      {pid, lineage.parent_pid, live, seen.is_fork, *memory, anon_bytes, file_bytes});
  process.last_seen_ns = now_ns();
  process.last_held_bytes = running_.back().held_bytes();
  // One that the kernel might choose to kill is gone by the time that is known.
  if (process.last_held_bytes > 2 * seen.bytes_when_named + (1 << 20)) {
    seen.bytes_when_named = process.last_held_bytes;
    process.short_name = short_name_of(pid);
    oom_watch_.follow(pid);
  }

  // If a phase mark has come in between, this sample may belong to the phase before.
  if (rss_bytes > phase_peak_before) {
    std::atomic_ref(residency.sampled_peak_bytes)
        .compare_exchange_strong(phase_peak_before, rss_bytes);
  }
  const std::optional<std::int64_t>& limit = options_.limits.rss_bytes;
  if (limit && process.peak_rss_bytes > limit) samples.is_over_limit = true;
}

void Sampler::sample_whole_rss(int pid, SampledProcess& process, const LiveRecord* live) {
  const std::int64_t whole_bytes = whole_rss_of(pid).value_or(0);
  if (whole_bytes == 0) return;
  process.last_seen_ns = now_ns();
  if (live == nullptr && options_.probe != ProbeMode::off) identify(pid, process);
  if (options_.probe != ProbeMode::off) look_for_gpu_runtimes(pid, process, whole_bytes);
  const std::int64_t probe_bytes =
      live != nullptr ? bytes_in(live->header->residency.probe_bytes) : 0;
  raise(process.peak_rss_bytes, whole_bytes - probe_bytes);
  for (const auto& limit : {options_.limits.rss_bytes, options_.limits.footprint_bytes}) {
    if (limit && process.peak_rss_bytes > limit) samples.is_over_limit = true;
  }
}

void Sampler::raise_footprint(std::int64_t bytes) {
  samples.peak_footprint_bytes = std::max(samples.peak_footprint_bytes, bytes);
  const std::optional<std::int64_t>& limit = options_.limits.footprint_bytes;
  if (limit && bytes > *limit) samples.is_over_limit = true;
}

void Sampler::watch_for_kills(const std::optional<MachineCounters>& machine) {
  const std::int64_t since_ns = std::exchange(last_sample_ns_, now_ns());
  if (std::optional<OutOfMemory> kill = oom_watch_.check(machine)) {
    const ResidentMemory own = resident_memory_of(getpid()).value_or(ResidentMemory());
    kill->peakmark_bytes = probe_bytes_ + own.anon_bytes + own.page_table_bytes;
    samples.oom_kills.push_back(
        {since_ns, last_sample_ns_, samples.footprint_bytes, largest_bytes_, *kill});
  }
  probe_bytes_ = largest_bytes_ = 0;
  for (const Running& process : running_) {
    probe_bytes_ += process.memory.anon_bytes - process.anon_bytes;
    largest_bytes_ = std::max(largest_bytes_, process.held_bytes());
  }
}

/// The meter takes what the machine has lazily freed to be the job's until a look says otherwise,
/// and a block may be over by then. So for a job that measures blocks, the probes' word counts.
void Sampler::leave_out_others_lazy_frees(MachineCounters& machine) {
  const std::int64_t bytes =
      machine.lazily_freed_bytes - std::exchange(machine_lazy_bytes_, machine.lazily_freed_bytes);
  bool is_known = settled_ns_ != 0;
  for (const Running& process : running_) {
    is_known &= process.live != nullptr;
    if (process.live == nullptr) continue;
    lazy_credit_bytes_ +=
        as_bytes(std::atomic_ref(process.live->header->releases.lazy_bytes).exchange(0));
  }
  const std::int64_t own_bytes = is_known ? std::min(bytes, lazy_credit_bytes_) : bytes;
  lazy_credit_bytes_ = as_bytes(lazy_credit_bytes_ - own_bytes);
  // Those pages may be in use again at once, which only a look can tell.
  if (is_known && own_bytes > 4 * kCounterSlopBytes) blocks_pacer_.forgive();
  machine.lazily_freed_bytes = own_lazy_bytes_ += own_bytes;
}

FootprintMeter::Reading Sampler::sample_footprint(std::int64_t ended_written_bytes,
                                                  TimelinePoint& point) {
  if (!kernel_splits_rss()) return {};
  std::optional<MachineCounters> machine = machine_counters();
  watch_for_kills(machine);
  if (machine) leave_out_others_lazy_frees(*machine);
  shared_bytes_ = shared_.update(running_, ended_written_bytes, machine);
  const FootprintMeter::Reading reading = meter_.read(running_, records_, shared_bytes_, machine);
  samples.footprint_bytes = reading.now_bytes;
  if (reading.highest_bytes != 0) point.footprint_bytes = reading.highest_bytes;
  if (reading.highest_bytes > samples.peak_footprint_bytes) {
    const std::int64_t rise = reading.highest_bytes - samples.peak_footprint_bytes;
    raise_footprint(samples.marked_footprint_bytes = reading.highest_bytes);
    if (reading.was_shared_spike) {
      samples.snapshot.grow_shared_memory(rise);
    } else if (options_.probe == ProbeMode::stacks && shared_bytes_ != shared_bytes_in_snapshot_) {
      samples.snapshot.set_shared_memory(shared_);
      samples.snapshot.footprint_bytes += shared_bytes_ - shared_bytes_in_snapshot_;
      shared_bytes_in_snapshot_ = shared_bytes_;
    }
    for (const auto& [id, live] : records_.live()) {
      record::PeakMarks& marks = live.header->marks;
      marks.footprint_bytes = reading.highest_bytes;
      for (const Memory memory : kMemories) {
        marks.at_footprint_peak[memory] = bytes_in(live.header->levels[memory].peak_bytes);
      }
    }
  }
  if (reading.pss_bytes != 0) raise(samples.peak_tree_pss_bytes, reading.pss_bytes);
  // Adding up RSS counts a shared page many times, so PSS decides whether the tree is too large.
  const std::optional<std::int64_t>& limit = options_.limits.rss_bytes;
  if (limit && reading.pss_bytes > *limit) samples.is_over_limit = true;
  return reading;
}

void Sampler::sample(const std::map<int, Lineage>& members, double seconds,
                     std::int64_t ended_written_bytes) {
  std::erase_if(seen_, [&](const auto& seen) { return !members.contains(seen.first); });
  running_.clear();
  TimelinePoint point{.seconds = seconds};
  for (const auto& [pid, lineage] : members) sample_process(pid, lineage, point);
  const FootprintMeter::Reading reading = sample_footprint(ended_written_bytes, point);
  if (!records_.live().empty()) {
    for (const auto& [memory, line] : kTimelineMemories) {
      point.*line = take_interval_peak(records_, memory);
      site_watch_.note_highest(memory, *(point.*line), seconds);
    }
    samples.peak_tree_heap_bytes =
        std::max(samples.peak_tree_heap_bytes, point.heap_bytes.value_or(0));
  }
  if (point.heap_bytes || point.rss_anon_bytes) samples.timeline.add(point);
  for (auto& [number, block] : blocks)
    block.note_sample(reading, heap_bytes_of(running_), point.heap_bytes.value_or(0), shared_);
}

/// A pacer pays for a look afterwards. One at a very large job must also be saved up for.
bool Sampler::can_afford_a_look(const Pacer& pacer) const {
  constexpr std::int64_t kBytesWalkedPerNs = 128;
  constexpr std::int64_t kTrifleNs = 30 * kMillisecondNs;
  const std::int64_t cost_ns = meter_.doubt().most_pss_bytes / kBytesWalkedPerNs;
  if (!pacer.is_due() || cost_ns < kTrifleNs || options_.limits.has_watched_limit())
    return pacer.is_due();
  return now_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns_ + cost_ns < (now_ns() - start_ns_) / 40;
}

void Sampler::look_at_sharing(const std::function<void()>& sample_again) {
  const FootprintMeter::Doubt doubt = meter_.doubt();
  std::int64_t peak_bytes = samples.peak_footprint_bytes;
  for (const auto& [number, block] : blocks)
    peak_bytes = std::min(peak_bytes, block.footprint_to_beat());
  const std::int64_t now_bytes = samples.footprint_bytes;
  const std::int64_t slop_bytes = kCounterSlopBytes + now_bytes / 70;
  constexpr std::size_t kFewProcesses = 4;
  // While forks are being made or are copying pages, a look is soon out of date. So it waits for a
  // clear rise.
  const bool has_settled =
      doubt.hidden_bytes <= std::exchange(hidden_bytes_, doubt.hidden_bytes) + slop_bytes / 4 &&
      (!doubt.has_tree_changed || running_.size() <= kFewProcesses);
  const bool hints_at_rise =
      is_clear_rise(peak_bytes, std::min(now_bytes + doubt.hidden_bytes, doubt.most_bytes));
  const bool is_worth_it =
      (has_settled || hints_at_rise) && doubt.hidden_bytes + doubt.other_bytes > slop_bytes &&
      (doubt.most_bytes > peak_bytes || doubt.most_pss_bytes > samples.peak_tree_pss_bytes);
  Pacer& pacer = blocks.empty() ? sharing_pacer_ : blocks_pacer_;
  if (!(hints_at_rise && are_hints_trusted_) && !(is_worth_it && can_afford_a_look(pacer))) return;

  pacer.run([&] { meter_.look(running_); });
  sample_again();
  // Only a rise that the counters would not have shown is the look's own find.
  const std::int64_t grown_bytes = as_bytes(meter_.doubt().most_bytes - doubt.most_bytes);
  const std::int64_t found_bytes = samples.footprint_bytes - grown_bytes - now_bytes;
  if (blocks.empty() &&
      samples.peak_footprint_bytes - grown_bytes > peak_bytes + peak_bytes / 40 + kCounterSlopBytes)
    sharing_pacer_.forgive();
  // A process that takes and frees pages of its own has the same faults as one that copies.
  if (doubt.hidden_bytes > slop_bytes / 2)
    are_hints_trusted_ = found_bytes > doubt.hidden_bytes / 4;
}

Snapshot Sampler::snapshot_of(const std::vector<ProcessPages>& processes) {
  Snapshot snapshot{samples.footprint_bytes, snapshot_moments_.is_rising()};
  // Whoever mapped one may be unmapping it by now.
  for (const auto& [file, site] : site_of_file_) {
    if (shared_.objects().contains(file)) snapshot.site_of_file.emplace(file, site);
  }
  std::size_t rows = shared_.objects().size() + 1;
  for (const ProcessPages& pages : processes) rows += pages.sites.size() + pages.rest.size() + 1;
  snapshot.rows.reserve(rows);
  for (const ProcessPages& pages : processes) {
    snapshot.add_process(pages, meter_.lazy_bytes_of(pages.process.pid));
  }
  snapshot.set_shared_memory(shared_);
  site_of_file_ = snapshot.site_of_file;
  return snapshot;
}

Look Sampler::look_of(const std::vector<ProcessPages>& processes) {
  Look look{snapshot_of(processes)};
  // Pages in flux were taken from the slack, and must not pass for slack that was used up.
  for (Snapshot::Row& row : look.snapshot.rows) {
    if (row.kind == Holding::unseen) row.kind = Holding::slack;
  }
  for (const ProcessPages& pages : processes) {
    look.heap_bytes += pages.heap_bytes;
    look.lazy_bytes += meter_.lazy_bytes_of(pages.process.pid);
    if (pages.has_sites) look.histories[pages.process.live->id] = pages.histories;
  }
  return look;
}

Look Sampler::look_closely(const std::function<void()>& sample_again) {
  settled_ns_ = now_ns();
  shared_.start_afresh();
  sample_again();
  // An allocator's thread may be giving pages back, and then the look and the sample disagree.
  constexpr int kMostTries = 5;
  for (int tries = 0; tries < kMostTries; ++tries) {
    const std::int64_t before = samples.footprint_bytes;
    meter_.look(running_);
    lazy_credit_bytes_ = 0;
    sample_again();
    if (std::abs(samples.footprint_bytes - before) < kCounterSlopBytes) break;
  }
  are_hints_trusted_ = true;
  blocks_pacer_.forgive();
  return look_of(pages_of(running_, settled_ns_));
}

void Sampler::look_for_blocks() {
  const bool has_time = can_afford_a_look(blocks_pacer_);
  std::optional<Look> look;
  for (auto& [number, block] : blocks) {
    if (!block.wants_look(has_time)) continue;
    if (!look) blocks_pacer_.run([&] { look = look_of(pages_of(running_, settled_ns_)); });
    block.note_look(*look);
  }
}

bool Sampler::take_snapshot(const std::vector<ProcessPages>& processes) {
  Snapshot snapshot = snapshot_of(processes);
  snapshot_moments_.note_look(snapshot.found_bytes());
  const std::int64_t best_bytes = samples.snapshot.found_bytes();
  if (snapshot.found_bytes() < best_bytes - best_bytes / 200) {
    samples.snapshot.site_of_file.merge(snapshot.site_of_file);
    return false;
  }
  snapshot.note_gains_since(samples.snapshot);
  samples.snapshot = std::move(snapshot);
  shared_bytes_in_snapshot_ = shared_bytes_;
  for (const ProcessPages& pages : processes) {
    if (pages.has_sites) pages.process.live->header->marks.at_snapshot = pages.peak_bytes;
  }
  return true;
}

void Sampler::keep_breakdown(const ProcessPages& pages, double seconds) {
  breakdown_moments_.note_look(pages.process.rss_bytes());
  if (!pages.has_sites) return;
  ExplainedRss explained{breakdown_of(pages, seconds), pages.process.live->id.start_ns};
  if (samples.explained_rss && samples.explained_rss->program_bytes() > explained.program_bytes())
    return;
  for (const SitePages& site : pages.sites) {
    if (site.listed_bytes != 0) explained.resident_by_site[site.number] = site.listed.total();
  }
  samples.explained_rss = std::move(explained);
}

bool Sampler::look_at_holders(double seconds) {
  if (running_.empty() || options_.probe != ProbeMode::stacks) return false;
  look_for_blocks();
  const Running& largest = *std::ranges::max_element(running_, {}, &Running::rss_bytes);
  const bool has_time = can_afford_a_look(holders_pacer_);
  const bool is_for_all =
      snapshot_moments_.wants_look(samples.footprint_bytes, has_time) ||
      (samples.is_over_limit && samples.footprint_bytes > samples.snapshot.footprint_bytes);
  const bool is_for_largest = breakdown_moments_.wants_look(largest.rss_bytes(), has_time);
  if (!is_for_all && !is_for_largest) return false;
  bool is_new = false;
  holders_pacer_.run([&] {
    std::vector<ProcessPages> processes;
    for (const Running& process : running_) {
      if (!is_for_all && &process != &largest) continue;
      std::optional<ProcessPages> pages = pages_of(process, settled_ns_, false);
      if (pages && &process == &largest) keep_breakdown(*pages, seconds);
      if (pages) processes.push_back(std::move(*pages));
    }
    is_new = is_for_all && take_snapshot(processes);
  });
  return is_new;
}

void Sampler::look_at_sites(double seconds, bool is_last) {
  if (options_.has_timelapse && options_.probe == ProbeMode::stacks)
    site_watch_.look(records_, seconds, is_last, samples.moments);
}

void Sampler::finish(std::int64_t mark_bytes, double seconds) {
  const std::int64_t bytes = meter_.bytes_at_mark(mark_bytes);
  if (bytes <= samples.peak_footprint_bytes || !kernel_splits_rss()) return;
  raise_footprint(bytes);
  if (!samples.timeline.points().empty())
    samples.timeline.add({.seconds = seconds, .footprint_bytes = bytes});
}

}  // namespace peakmark
