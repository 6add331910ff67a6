#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "capture/records/recorded.hpp"

namespace peakmark {

struct HeldBytes {
  ImageId image;           ///< The default one has what rounding leaves of all the others.
  std::uint32_t site = 0;  ///< By the image's own numbers. 0 has the bytes of no site.
  Memory memory = Memory::heap;
  std::int64_t bytes = 0;

  [[nodiscard]] auto holder() const { return std::tuple(image, memory, site); }
};

/// Who held memory at one time, or only those whose bytes had changed by then.
struct SiteMoment {
  double seconds = 0;
  std::vector<HeldBytes> rows;
};

/// Moments in time order, in a bounded space however long the run. Each stretch of time keeps the
/// moment that had most of each kind of memory, so that no spike is lost to its neighbours, and the
/// one that had least, which shows a leak beneath them. When it is full, the stretches double, or
/// sizes are rounded down further. That goes for all moments alike, so it never looks like growth.
class MomentLog {
 public:
  static constexpr std::size_t kMostMoments = 600;

  MomentLog() = default;
  /// Only to be read.
  explicit MomentLog(std::vector<SiteMoment> changes) : changes_(std::move(changes)) {}

  /// It has all who hold memory.
  void add(SiteMoment moment);
  /// Each has only the rows that differ from those before it.
  [[nodiscard]] std::vector<SiteMoment> changes() const;

 private:
  struct Candidate : SiteMoment {
    PerMemory<std::int64_t> total_bytes{};
  };

  void append(SiteMoment moment);
  /// Adds the changes of the open stretch's moments to a list, and makes `held` follow them.
  void close_stretch(std::vector<SiteMoment>& changes, std::vector<HeldBytes>& held) const;
  /// Returns false if it has room, or can be made no coarser.
  bool coarsen();

  std::vector<SiteMoment> changes_;  ///< Of the stretches that are over.
  std::vector<HeldBytes> held_;      ///< After those changes, in the order of their holders.
  std::vector<Candidate> stretch_;
  double stretch_seconds_ = 0.001;
  PerMemory<std::int64_t> grain_bytes_{};  ///< 0 for no rounding.
  PerMemory<std::int64_t> peak_bytes_{};
};

}  // namespace peakmark
