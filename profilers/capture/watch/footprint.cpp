#include "capture/watch/footprint.hpp"

#include <algorithm>
#include <set>

namespace peakmark {
namespace {

/// The most anonymous memory that the probe has seen since the last call.
std::int64_t take_noted_bytes(const LiveRecord& live) {
  return as_bytes(std::atomic_ref(live.header->releases.anon_bytes).exchange(0));
}

std::int64_t take_unmapped_shared_bytes(const RecordFolder& records) {
  std::int64_t most = 0;
  for (const auto& [id, live] : records.live()) {
    most =
        std::max(most, as_bytes(std::atomic_ref(live.header->releases.shared_bytes).exchange(0)));
  }
  return most;
}

/// The most that a process held since `before`, which may have come and gone unseen.
std::int64_t highest_held(const Running& before, const Running& now, bool is_mark_telling) {
  std::int64_t highest = now.held_bytes();
  std::int64_t explained = before.memory.mark_bytes;
  if (now.live != nullptr) {
    highest = std::max(highest, take_noted_bytes(*now.live) + now.memory.huge_bytes);
    explained =
        std::max(explained, bytes_in(now.live->header->releases.rss_bytes) + kCounterSlopBytes);
  }
  // The mark also counts mapped files, which are no part of the footprint.
  if (now.memory.mark_bytes <= explained || !is_mark_telling) return highest;
  const std::int64_t file_bytes = std::max(before.memory.file_bytes, now.memory.file_bytes);
  const std::int64_t swap_bytes = std::min(before.memory.swap_bytes, now.memory.swap_bytes);
  const std::int64_t probe_bytes = now.memory.anon_bytes - now.anon_bytes;
  return std::max(highest, now.memory.mark_bytes - file_bytes - probe_bytes + swap_bytes +
                               now.memory.huge_bytes);
}

}  // namespace

void FootprintMeter::note_gain(Tracked& own, const Running& now, std::int64_t shared_bytes) const {
  const Running& before = own.last;
  const std::int64_t file_rise = now.file_bytes - before.file_bytes;
  const std::int64_t shared_rise = now.memory.shmem_bytes - before.memory.shmem_bytes;
  const std::int64_t anon_rise = now.anon_bytes - before.anon_bytes;
  const bool gains_files =
      before.pid != 0 && file_rise >= std::max(4 * kCounterSlopBytes, anon_rise);
  // Pages that were there already are no gain for the job.
  if (gains_files && std::min(shared_bytes - shared_bytes_, shared_rise) > file_rise / 2) {
    own.gain = Gain::shared_memory;
    // The scan came after the process's counters were read, and so has more of its pages.
    own.other_shared_bytes = std::min(shared_bytes - now.memory.shmem_bytes,
                                      as_bytes(shared_bytes_ - now.memory.shmem_bytes));
    return;
  }
  // It may have waited for a core since the last sample, or the scan of shared memory for its turn.
  const bool goes_on = shared_rise >= 0 &&
                       std::max(anon_rise, file_rise - shared_rise) < kCounterSlopBytes &&
                       own.other_shared_bytes + now.memory.shmem_bytes < 2 * shared_bytes;
  if (own.gain == Gain::shared_memory && goes_on) return;
  // A program that starts maps a few MiB of its libraries.
  own.gain = gains_files && file_rise > 16 * kCounterSlopBytes ? Gain::files : Gain::anonymous;
}

FootprintMeter::Tracked FootprintMeter::tracked_until(const Running& process,
                                                      std::span<const Running> running) {
  if (const auto known = tracked_.find(process.pid); known != tracked_.end()) {
    const Running& last = known->second.last;
    const bool is_new_program =
        process.is_fork != last.is_fork || process.memory.mark_bytes < last.memory.mark_bytes / 2;
    if (!is_new_program) return known->second;
    moved_bytes_ += std::min(known->second.shares.bytes_of(last), unsure_bytes_);
  }
  if (!process.is_fork) return {};
  const auto parent = std::ranges::find(running, process.parent_pid, &Running::pid);
  Tracked fork{.last = process, .shares = {process, parent != running.end() ? &*parent : nullptr}};
  // If the parent still has as much, a look could add little, unless the last one left its share
  // out.
  const bool is_explained = parent != running.end() && !has_just_looked_;
  moved_bytes_ +=
      as_bytes(fork.shares.away().anon_bytes - (is_explained ? parent->held_bytes() : 0));
  return fork;
}

std::int64_t FootprintMeter::swing_of_ended(std::span<const Running> running,
                                            const RecordFolder& records) const {
  std::set<const LiveRecord*> still_running;
  for (const Running& process : running) still_running.insert(process.live);
  std::int64_t swing = 0;
  for (const auto& [id, live] : records.live()) {
    const std::int64_t noted = still_running.contains(&live) ? 0 : take_noted_bytes(live);
    if (noted == 0) continue;
    const auto known =
        std::ranges::find(tracked_, id, [](const auto& one) { return one.second.image; });
    if (known != tracked_.end()) {
      swing =
          std::max(swing, known->second.shares.least_of(noted) + known->second.last.kernel_bytes());
    } else if ((live.header->flags & record::kForked) == 0) {
      swing = std::max(swing, noted);
    }
  }
  return swing;
}

void FootprintMeter::note_probe_readings(const RecordFolder& records) {
  for (const auto& [id, live] : records.live()) {
    record::Releases& releases = live.header->releases;
    const std::int64_t rss_bytes = bytes_in(releases.rss_bytes);
    const std::int64_t anon_bytes = bytes_in(releases.anon_bytes);
    if ((live.header->flags & record::kForked) != 0 || rss_bytes <= highest_mark_bytes_) continue;
    highest_mark_bytes_ = rss_bytes;
    if (anon_bytes > 0) read_file_bytes_ = as_bytes(rss_bytes - anon_bytes);
  }
}

void FootprintMeter::note_ended(const std::map<int, Tracked>& next) {
  for (const auto& [pid, own] : tracked_) {
    if (next.contains(pid)) continue;
    moved_bytes_ +=
        std::min(own.shares.bytes_of(own.last), unsure_bytes_) + own.shares.away().file_bytes;
    if (own.rss_bytes() > largest_ended_.rss_bytes)
      largest_ended_ = {own.rss_bytes(), now_bytes_, own.gain, own.last.file_bytes};
  }
}

FootprintMeter::Reading FootprintMeter::read(std::span<const Running> running,
                                             const RecordFolder& records, std::int64_t shared_bytes,
                                             const std::optional<MachineCounters>& machine) {
  const bool has_forks = std::ranges::any_of(running, &Running::is_fork);
  // When one process peaked, each of the others is taken to have held the less of its two samples.
  std::int64_t throughout = 0;
  note_probe_readings(records);
  std::int64_t ended_swing = swing_of_ended(running, records);
  std::int64_t swing = 0;
  std::int64_t shared_spike = take_unmapped_shared_bytes(records);
  std::int64_t shared_huge_bytes = 0;
  Reading reading;
  std::map<int, Tracked> next;
  largest_ = {};
  for (const Running& process : running) {
    Tracked own = tracked_until(process, running);
    const Running& before = own.last;
    Shares& shares = own.shares;
    if (!has_forks) shares.stop_sharing();
    const std::int64_t floor = shares.least_of(std::min(before.held_bytes(), process.held_bytes()));
    swing = std::max(
        swing, shares.least_of(highest_held(before, process, own.gain == Gain::anonymous)) - floor);
    throughout += floor + process.kernel_bytes();
    // A new fork has no earlier sample, and may have started only when another had ended.
    if (!tracked_.contains(process.pid)) ended_swing -= floor;
    const std::int64_t mark = process.memory.mark_bytes;
    if (own.gain == Gain::shared_memory &&
        mark > std::max(before.memory.mark_bytes, process.memory.rss_bytes())) {
      shared_spike = std::max(shared_spike, own.other_shared_bytes + before.memory.shmem_bytes +
                                                mark - before.memory.rss_bytes());
    }
    reading.now_bytes += shares.bytes_of(process) + process.kernel_bytes();
    reading.pss_bytes += shares.pss_of(process, running.size() == 1);
    shared_huge_bytes = std::max(shared_huge_bytes, shares.away().huge_bytes);
    highest_mark_bytes_ = std::max(highest_mark_bytes_, mark);

    shares.end_reading();
    note_gain(own, process, shared_bytes);
    own.image = process.live != nullptr ? process.live->id : ImageId();
    own.last = process;
    own.last.live = nullptr;
    if (own.rss_bytes() > largest_.rss_bytes)
      largest_ = {own.rss_bytes(), 0, own.gain, process.file_bytes};
    next.emplace(process.pid, own);
  }
  swing = std::max(swing, ended_swing);
  note_ended(next);
  const bool has_tree_changed = next.size() != tracked_.size();
  has_just_looked_ = false;
  tracked_ = std::move(next);

  lazily_freed_bytes_ = machine ? std::optional(machine->lazily_freed_bytes) : std::nullopt;
  if (!lazily_freed_at_look_) lazily_freed_at_look_ = lazily_freed_bytes_;
  const std::int64_t maybe_lazy = machine ? *lazily_freed_bytes_ - *lazily_freed_at_look_ : 0;
  const std::int64_t common = shared_bytes + shared_huge_bytes;
  reading.now_bytes = as_bytes(reading.now_bytes - maybe_lazy) + common;
  const std::int64_t with_swing = as_bytes(throughout + swing - maybe_lazy) + common;
  const std::int64_t with_spike = as_bytes(throughout - maybe_lazy) + shared_spike;
  if (maybe_lazy != 0) {
    others_lazy_frees_.note_reading(throughout + std::max(swing + common, shared_spike));
  }
  reading.highest_bytes = std::max({reading.now_bytes, with_swing, with_spike,
                                    others_lazy_frees_.take_cleared(running.empty())});
  reading.was_shared_spike =
      with_spike > std::max(reading.now_bytes, with_swing + kCounterSlopBytes);
  reading.pss_bytes += shared_huge_bytes;
  largest_.job_bytes = now_bytes_ = reading.now_bytes;
  shared_bytes_ = shared_bytes;
  note_doubt(running, machine ? maybe_lazy : now_bytes_);
  doubt_.most_bytes = std::max(doubt_.most_bytes, others_lazy_frees_.waiting_bytes());
  doubt_.has_tree_changed = has_tree_changed;
  return reading;
}

void FootprintMeter::note_doubt(std::span<const Running> running, std::int64_t maybe_lazy_bytes) {
  doubt_ = {.other_bytes = moved_bytes_ + maybe_lazy_bytes, .most_bytes = shared_bytes_};
  unsure_bytes_ = maybe_lazy_bytes;
  std::int64_t file_change = 0;
  std::map<int, std::int64_t> lent_bytes;
  for (const Running& process : running) {
    std::int64_t& lent = lent_bytes[process.parent_pid];
    if (process.is_fork) lent = std::max(lent, tracked_.at(process.pid).shares.away().anon_bytes);
  }
  for (const Running& process : running) {
    const Shares& shares = tracked_.at(process.pid).shares;
    if (process.is_fork) unsure_bytes_ += process.held_bytes();
    doubt_.hidden_bytes += shares.hidden_bytes(process, lent_bytes[process.pid]);
    // Writing to a lazily freed page takes it back, and is not even a fault.
    doubt_.other_bytes +=
        shares.away().lazy_bytes + (running.size() > 1 ? process.memory.huge_bytes : 0);
    doubt_.most_bytes +=
        process.held_bytes() + process.kernel_bytes() + most_uncounted_bytes(process);
    doubt_.most_pss_bytes += process.rss_bytes();
    file_change = std::max(file_change, shares.file_change(process));
  }
  // A job's processes mostly map the same files.
  doubt_.other_bytes += file_change;
}

bool FootprintMeter::is_in_doubt(const Running& process) const {
  return tracked_.at(process.pid).shares.is_in_doubt(process, unsure_bytes_, tracked_.size() == 1);
}

void FootprintMeter::look(std::span<const Running> running) {
  for (const Running& process : running) {
    if (is_in_doubt(process)) tracked_.at(process.pid).shares.look(process);
  }
  others_lazy_frees_.note_look(std::ranges::any_of(
      running, [&](const Running& process) { return lazy_bytes_of(process.pid) != 0; }));
  lazily_freed_at_look_ = lazily_freed_bytes_;
  moved_bytes_ = 0;
  has_just_looked_ = true;
}

std::int64_t FootprintMeter::bytes_at_mark(std::int64_t mark_bytes) const {
  const Largest& owner = largest_.rss_bytes > largest_ended_.rss_bytes ? largest_ : largest_ended_;
  // Then the command ended before the first reading, and held next to nothing.
  if (highest_mark_bytes_ == 0) return mark_bytes;
  const std::int64_t least_rise = 4 * kCounterSlopBytes + highest_mark_bytes_ / 200;
  if (mark_bytes < highest_mark_bytes_ + least_rise || owner.gain == Gain::files) return 0;
  // A brief program maps most of its libraries after its last sample.
  const std::int64_t later_file_bytes = as_bytes(read_file_bytes_ - owner.file_bytes);
  return owner.job_bytes + as_bytes(mark_bytes - owner.rss_bytes - later_file_bytes);
}

std::int64_t FootprintMeter::lazy_bytes_of(int pid) const {
  return tracked_.at(pid).shares.away().lazy_bytes;
}

}  // namespace peakmark
