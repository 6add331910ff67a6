#pragma once

#include <cstdint>

#include "capture/watch/running.hpp"

namespace peakmark {

/// The kernel's counters are only about this exact.
inline constexpr std::int64_t kCounterSlopBytes = 256 << 10;

/// How far one process's counters are from its share of the job's memory. They count a page that
/// forks share in each of them, and a page that was lazily freed. A costly look tells by how much,
/// and the share follows the counters from there: it can become too low, but not too high.
class Shares {
 public:
  Shares() = default;
  /// For a new fork, which may share all that it has, up to the most that its parent has had.
  Shares(const Running& fork, const Running* parent);

  void look(const Running& process);
  /// When no fork is left.
  void stop_sharing() { away_.anon_bytes = away_.swap_bytes = 0; }
  void end_reading() { earlier_away_bytes_ = away_bytes(); }

  [[nodiscard]] const SharedAway& away() const { return away_; }
  [[nodiscard]] std::int64_t uncounted_of(const Running& process) const;
  [[nodiscard]] std::int64_t bytes_of(const Running& process) const;
  /// For a figure from between two readings. A look may have moved a share to another process
  /// since, and it must not count twice.
  [[nodiscard]] std::int64_t least_of(std::int64_t held_bytes) const;
  [[nodiscard]] std::int64_t pss_of(const Running& process, bool is_alone) const;

  /// What it may have come to hold since the look with no change in its counters, as by writing to
  /// a shared page. `lent_bytes` is what its own forks are taken to share with it.
  [[nodiscard]] std::int64_t hidden_bytes(const Running& process, std::int64_t lent_bytes) const;
  [[nodiscard]] std::int64_t file_change(const Running& process) const;
  /// Whether a look could tell much. `unsure_bytes` is what the job may share or have lazily freed.
  /// A large process that shares little is never walked, so its page faults never wait.
  [[nodiscard]] bool is_in_doubt(const Running& process, std::int64_t unsure_bytes,
                                 bool is_alone) const;

 private:
  [[nodiscard]] std::int64_t away_bytes() const;

  SharedAway away_;
  std::int64_t earlier_away_bytes_ = 0;
  Running at_look_;  ///< But for its record.
  std::int64_t faults_at_look_ = 0;
  std::int64_t uncounted_bytes_ = 0;  ///< What the look found beyond the counters.
};

/// Before Linux 6.2, each thread keeps up to 64 page faults out of its process's counters.
[[nodiscard]] std::int64_t most_uncounted_bytes(const Running& process);

}  // namespace peakmark
