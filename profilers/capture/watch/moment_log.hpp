#pragma once

#include <cstdint>
#include <vector>

#include "capture/records/recorded.hpp"

namespace peakmark {

struct HeldBytes {
  ImageId image;           ///< The default one stands for many small ones.
  std::uint32_t site = 0;  ///< By the image's own numbers. 0 has what is not listed.
  Memory memory = Memory::heap;
  std::int64_t bytes = 0;
};

/// Who held memory at one time.
struct SiteMoment {
  /// The small rows are joined, so that there are at most a few thousand. The totals stay.
  SiteMoment(double time_seconds, std::vector<HeldBytes> all_rows);

  double seconds;
  std::vector<HeldBytes> rows;
  PerMemory<std::int64_t> total_bytes{};
};

/// Moments in time order, in a bounded space however long the run. Each stretch of time keeps the
/// moment that had most of each kind of memory, so that no spike is lost to its neighbours, and the
/// one that had least, which shows a leak beneath them. When it is full, the stretches double.
class MomentLog {
 public:
  static constexpr std::size_t kMostMoments = 600;

  void add(SiteMoment moment);
  [[nodiscard]] const std::vector<SiteMoment>& moments() const { return moments_; }

 private:
  void append(SiteMoment moment);
  [[nodiscard]] bool is_full() const;

  double stretch_seconds_ = 0.001;
  std::vector<SiteMoment> moments_;
};

}  // namespace peakmark
