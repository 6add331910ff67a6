#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "capture/watch/others_lazy_frees.hpp"
#include "capture/watch/shares.hpp"

namespace peakmark {

/// What a job holds, and the most that it held between two samples.
class FootprintMeter {
 public:
  struct Reading {
    std::int64_t now_bytes = 0;
    std::int64_t highest_bytes = 0;  ///< Since the reading before.
    std::int64_t pss_bytes = 0;
    bool was_shared_spike = false;  ///< The highest was shared memory, which is gone now.
  };
  /// How far the last reading may be too low, for want of a look.
  struct Doubt {
    std::int64_t hidden_bytes = 0;  ///< What the job's own page faults hint at.
    std::int64_t other_bytes = 0;
    std::int64_t most_bytes = 0;  ///< What the job would hold if nothing were shared.
    std::int64_t most_pss_bytes = 0;
    bool has_tree_changed = false;  ///< Since the reading before.
  };

  /// `shared_bytes` is the job's shared memory, which is counted apart.
  Reading read(std::span<const Running> running, const RecordFolder& records,
               std::int64_t shared_bytes, const std::optional<MachineCounters>& machine);
  [[nodiscard]] const Doubt& doubt() const { return doubt_; }
  /// Finds what the processes of the last reading share.
  void look(std::span<const Running> running);

  /// What the job held if the kernel's last mark, over all its processes, was set after the last
  /// reading; or else 0.
  [[nodiscard]] std::int64_t bytes_at_mark(std::int64_t mark_bytes) const;
  [[nodiscard]] std::int64_t lazy_bytes_of(int pid) const;

 private:
  /// What a process's RSS was mostly gaining. Its mark does not tell.
  enum class Gain { anonymous, files, shared_memory };
  struct Tracked {
    Running last;  ///< But for its record.
    ImageId image;
    Shares shares;
    Gain gain = Gain::anonymous;
    std::int64_t other_shared_bytes = 0;  ///< The job's, less its own, while it gains that.

    [[nodiscard]] std::int64_t rss_bytes() const {
      return last.memory.rss_bytes() + shares.uncounted_of(last);
    }
  };
  /// The process that was largest when it was last seen.
  struct Largest {
    std::int64_t rss_bytes = 0;
    std::int64_t job_bytes = 0;
    Gain gain = Gain::anonymous;
    std::int64_t file_bytes = 0;
  };

  void note_gain(Tracked& own, const Running& now, std::int64_t shared_bytes) const;
  Tracked tracked_until(const Running& process, std::span<const Running> running);
  std::int64_t swing_of_ended(std::span<const Running> running, const RecordFolder& records) const;
  /// They tell how much of a mark was files. Call it before their anonymous bytes are taken.
  void note_probe_readings(const RecordFolder& records);
  void note_ended(const std::map<int, Tracked>& next);
  void note_doubt(std::span<const Running> running, std::int64_t maybe_lazy_bytes);
  [[nodiscard]] bool is_in_doubt(const Running& process) const;

  std::map<int, Tracked> tracked_;
  Largest largest_;
  Largest largest_ended_;
  std::int64_t highest_mark_bytes_ = 0;
  std::int64_t read_file_bytes_ = 0;  ///< At the highest reading of any probe.
  std::int64_t now_bytes_ = 0;
  std::int64_t shared_bytes_ = 0;
  Doubt doubt_;
  bool has_just_looked_ = false;
  std::int64_t unsure_bytes_ = 0;  ///< The most that forks can share, or that was lazily freed.
  std::int64_t moved_bytes_ = 0;   ///< The shares of those that have come or gone since the look.
  std::optional<std::int64_t> lazily_freed_bytes_;  ///< The machine's.
  std::optional<std::int64_t> lazily_freed_at_look_;
  OthersLazyFrees others_lazy_frees_;
};

}  // namespace peakmark
