#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "capture/watch/timeline.hpp"

namespace peakmark {

/// Works out sites and a timeline from a stream of events, in constant time for each.
class HeapReplay {
 public:
  /// Each new peak starts an epoch. `bytes_at_peak` catches up when the site is next touched.
  struct Tally {
    Site site;  ///< Its `leaked_bytes` are those that are live.
    std::uint64_t epoch = 0;
  };

  /// It stays where it is.
  [[nodiscard]] Tally& tally_of(StackId stack) { return tallies_[stack]; }

  /// Throws DamagedContent if the total is too large to be real.
  void allocate(Tally& tally, std::int64_t bytes);
  void release(Tally& tally, std::int64_t bytes);
  /// The events so far came before this time.
  void mark_time(double seconds);

  /// Those that allocated. Their bytes at the peak are from the first time that it was reached.
  [[nodiscard]] std::vector<Site> sites();
  [[nodiscard]] std::vector<TimelinePoint> timeline();

 private:
  Site& touch(Tally& tally) const;

  std::map<StackId, Tally> tallies_;
  std::uint64_t epoch_ = 0;
  std::int64_t live_bytes_ = 0;
  std::int64_t peak_bytes_ = 0;
  std::int64_t allocated_bytes_ = 0;

  Timeline timeline_;
  std::int64_t highest_since_point_ = 0;
  double seconds_ = 0;
};

}  // namespace peakmark
