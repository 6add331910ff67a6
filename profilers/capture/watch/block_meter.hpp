#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/clock.hpp"
#include "capture/watch/footprint.hpp"
#include "capture/watch/peak_pacer.hpp"
#include "capture/watch/snapshot.hpp"

namespace peakmark {

/// What one look at all of a job's page tables and records found.
struct Look {
  Snapshot snapshot;
  std::int64_t heap_bytes = 0;
  std::int64_t lazy_bytes = 0;  ///< In no row. Using these pages again changes no counter.
  std::map<ImageId, std::vector<SiteHistory>> histories;  ///< By the image's own numbers.
};

/// The most that a job took during a block of its code, and who held that.
///
/// What it has taken is the rise of its footprint, and the slack that it has used up: pages that an
/// allocator had kept from before would otherwise come free of charge.
class BlockMeter {
 public:
  explicit BlockMeter(Look start);

  /// Call at every sample, with the heap now and its most since the sample before.
  void note_sample(const FootprintMeter::Reading& reading, std::int64_t heap_bytes,
                   std::int64_t highest_heap_bytes, const SharedMemory& shared);
  /// Call after every sample. `has_time` is whether a look can be afforded.
  bool wants_look(bool has_time);
  void note_look(Look look);

  [[nodiscard]] std::int64_t start_bytes() const { return start_.footprint_bytes; }
  [[nodiscard]] std::int64_t start_slack_bytes() const { return start_slack_bytes_; }
  [[nodiscard]] std::int64_t peak_bytes() const { return peak_bytes_; }
  /// A footprint above this may be a new peak, if the block has used the slack up.
  [[nodiscard]] std::int64_t footprint_to_beat() const {
    return peak_bytes_ - taken_at(0, basis_.slack_bytes);
  }
  /// What each holder had gained at the peak, as of the last look.
  [[nodiscard]] Snapshot gains(const std::vector<Image>& images) const;

 private:
  /// `reused_bytes` is the slack that has been used up since the last look.
  [[nodiscard]] std::int64_t taken_at(std::int64_t footprint_bytes,
                                      std::int64_t reused_bytes = 0) const;
  [[nodiscard]] std::int64_t heap_without_pages(std::int64_t heap_bytes,
                                                std::int64_t footprint_bytes) const;
  [[nodiscard]] std::vector<Snapshot::Row> rooms_in(const Snapshot& guess, const Look& next) const;
  [[nodiscard]] Snapshot guess_between(const Look& next) const;
  [[nodiscard]] std::vector<Snapshot::Row> changes_in(const Snapshot& later) const;

  std::int64_t start_ns_ = now_ns();
  Snapshot start_;
  std::int64_t start_slack_bytes_;
  Look last_;
  /// As of the last look that could be trusted.
  struct Basis {
    std::int64_t footprint_bytes;
    std::int64_t heap_bytes;
    std::int64_t slack_bytes;
    std::int64_t reusable_bytes;  ///< With the lazily freed.
  } basis_;
  std::int64_t new_slack_bytes_ = 0;  ///< What the last look had more than the one before.
  std::int64_t footprint_bytes_ = 0;
  std::int64_t heap_bytes_ = 0;
  std::int64_t peak_bytes_ = 0;
  PeakPacer moments_;

  Snapshot at_peak_;
  std::int64_t explained_bytes_ = 0;  ///< The peak that `at_peak_` is of.
  bool was_last_look_at_peak_ = true;
  // Since the last look.
  std::int64_t unseen_peak_bytes_ = 0;
  bool has_fallen_ = false;
  bool had_fallen_at_peak_ = false;
  bool was_shared_spike_ = false;
};

}  // namespace peakmark
