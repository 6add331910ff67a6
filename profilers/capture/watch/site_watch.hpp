#pragma once

#include <cstdint>
#include <map>

#include "base/clock.hpp"
#include "capture/records/live_sites.hpp"
#include "capture/watch/moment_log.hpp"

namespace peakmark {

/// Reads who holds memory as often as that can be afforded, and works out who held it in a spike
/// that came and went between two readings. The job does nothing for it, and never waits.
class SiteWatch {
 public:
  /// With the most that the whole job has held since the previous sample.
  void note_highest(Memory memory, std::int64_t bytes, double seconds);
  void look(const RecordFolder& records, double seconds, bool is_last, MomentLog& log);

 private:
  struct Highest {
    std::int64_t bytes = 0;
    double seconds = 0;
  };

  void read(const RecordFolder& records, double seconds, MomentLog& log);

  std::map<ImageId, LiveSites> images_;
  PerMemory<Highest> highest_{};  ///< Of the whole job, since the last reading.
  PerMemory<std::int64_t> last_read_bytes_{};
  double last_sample_seconds_ = 0;
  Pacer pacer_{300, 3 * kMillisecondNs};
};

}  // namespace peakmark
