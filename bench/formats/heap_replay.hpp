#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "profile/profile.hpp"

namespace peakmark {

/// Works out sites and a timeline from a stream of events, in constant time for each.
class HeapReplay {
 public:
  /// A number by which the events name a stack.
  [[nodiscard]] std::uint32_t site_of(StackId stack);

  /// Throws DamagedContent if the total is too large to be real.
  void allocate(std::uint32_t site, std::int64_t bytes);
  void release(std::uint32_t site, std::int64_t bytes);
  /// The events so far came before this time.
  void mark_time(double seconds);

  /// Those that allocated. Their bytes at the peak are from the first time that it was reached.
  [[nodiscard]] std::vector<Site> sites() const;
  [[nodiscard]] std::vector<TimelinePoint> timeline() const;

 private:
  /// Each new peak starts an epoch. `bytes_at_peak` catches up when the site is next touched.
  struct Tally {
    Site site;  ///< Its `leaked_bytes` are those that are live.
    std::uint64_t epoch = 0;
  };

  Site& touch(std::uint32_t site);

  std::unordered_map<StackId, std::uint32_t> numbers_;
  std::vector<Tally> tallies_;
  std::uint64_t epoch_ = 0;
  std::int64_t live_bytes_ = 0;
  std::int64_t peak_bytes_ = 0;
  std::int64_t allocated_bytes_ = 0;

  std::vector<TimelinePoint> points_;
  std::int64_t highest_since_point_ = 0;
  double seconds_ = 0;
  double seconds_between_points_ = 0;
};

}  // namespace peakmark
