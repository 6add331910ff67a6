#include "capture/watch/shares.hpp"

#include <sys/utsname.h>

#include <algorithm>

#include "parsers/proc_text.hpp"

namespace peakmark {

std::int64_t most_uncounted_bytes(const Running& process) {
  static const bool has_lagging_counters = [] {
    utsname names{};
    uname(&names);
    const std::int64_t major = number_after("", names.release).value_or(0);
    return major < 6 || (major == 6 && number_after(".", names.release) < 2);
  }();
  constexpr std::int64_t kFewThreads = 8;
  const std::int64_t threads = process.memory.threads;
  return has_lagging_counters && threads > kFewThreads ? threads * 64 * getpagesize() : 0;
}

Shares::Shares(const Running& fork, const Running* parent) {
  away_.anon_bytes = fork.held_bytes();
  if (parent != nullptr) {
    const std::int64_t fall_bytes =
        as_bytes(parent->memory.mark_bytes - parent->memory.rss_bytes());
    away_.anon_bytes = std::min(away_.anon_bytes, parent->held_bytes() + fall_bytes);
  }
  at_look_.anon_bytes = away_.anon_bytes;
}

void Shares::look(const Running& process) {
  faults_at_look_ = minor_faults_of(process.pid).value_or(faults_at_look_);
  // It has ended, or else its page tables may not be read, as after setuid.
  away_ = shared_away_of(process.pid).value_or(away_);
  at_look_ = process;
  at_look_.live = nullptr;
  uncounted_bytes_ = 0;
  if (most_uncounted_bytes(process) == 0) return;
  at_look_.memory = resident_memory_of(process.pid).value_or(process.memory);
  uncounted_bytes_ = away_.all_anon_bytes - at_look_.memory.anon_bytes + at_look_.memory.huge_bytes;
}

std::int64_t Shares::away_bytes() const {
  return away_.anon_bytes + away_.swap_bytes + away_.huge_bytes + away_.lazy_bytes;
}

std::int64_t Shares::uncounted_of(const Running& process) const {
  // The counters take those in as threads fault or end.
  const std::int64_t change = std::abs(process.memory.anon_bytes - at_look_.memory.anon_bytes);
  const bool has_same_threads = process.memory.threads >= at_look_.memory.threads;
  return has_same_threads ? as_bytes(uncounted_bytes_ - change) : 0;
}

std::int64_t Shares::bytes_of(const Running& process) const {
  return as_bytes(process.held_bytes() + uncounted_of(process) - away_bytes());
}

std::int64_t Shares::least_of(std::int64_t held_bytes) const {
  return as_bytes(held_bytes - std::max(away_bytes(), earlier_away_bytes_));
}

std::int64_t Shares::pss_of(const Running& process, bool is_alone) const {
  // Among several processes, the file pages that one has gained may be another's already.
  const std::int64_t file_bytes =
      is_alone ? process.file_bytes : std::min(process.file_bytes, at_look_.file_bytes);
  return as_bytes(process.anon_bytes - away_.anon_bytes - away_.huge_bytes) +
         as_bytes(file_bytes - away_.file_bytes);
}

std::int64_t Shares::hidden_bytes(const Running& process, std::int64_t lent_bytes) const {
  const std::int64_t most =
      std::max(2 * away_.anon_bytes, lent_bytes) + most_uncounted_bytes(process);
  if (most < 4 * kCounterSlopBytes) return 0;
  // A fall hides something too: the pages that it let go of may still be another's.
  const std::int64_t faults = minor_faults_of(process.pid).value_or(0) - faults_at_look_;
  const std::int64_t change = process.held_bytes() - at_look_.held_bytes();
  return std::clamp<std::int64_t>(as_bytes(faults) * getpagesize() - change, 0, most);
}

std::int64_t Shares::file_change(const Running& process) const {
  return std::abs(process.file_bytes - at_look_.file_bytes);
}

bool Shares::is_in_doubt(const Running& process, std::int64_t unsure_bytes, bool is_alone) const {
  const std::int64_t doubt =
      std::min(process.held_bytes(), unsure_bytes + away_.lazy_bytes) +
      most_uncounted_bytes(process) + file_change(process) +
      (is_alone ? away_.huge_bytes : process.memory.huge_bytes + process.file_bytes);
  return doubt > std::max(process.is_fork ? 0 : kCounterSlopBytes, process.rss_bytes() / 200);
}

}  // namespace peakmark
