#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/clock.hpp"

namespace peakmark {

/// How many of the bytes that a job has written to anything but a disk may have gone to a tmpfs,
/// and not to a pipe. One that keeps writing to a tmpfs is soon seen with a file open there. One
/// that writes briefly is not, but the machine's shared memory then grows just as it begins.
class WriteCredit {
 public:
  /// Call at every sample, with what the job has written and the machine has gained since the
  /// start.
  void update(std::int64_t written_bytes, std::int64_t machine_shmem_bytes) {
    const std::int64_t written = std::max<std::int64_t>(written_bytes - written_bytes_, 0);
    const std::int64_t rise =
        machine_shmem_bytes - std::exchange(shmem_bytes_, machine_shmem_bytes);
    written_bytes_ += written;
    const std::int64_t time_ns = now_ns();
    const std::int64_t previous_ns = std::exchange(update_ns_, time_ns);
    if (time_ns > doubtful_since_ns_ + kSecondNs) {
      doubtful_since_ns_ = time_ns;
      doubtful_bytes_ = 0;
    }
    // A short burst may fall across two samples.
    constexpr int kBurstSamples = 2;
    constexpr std::int64_t kLeastBusyBytes = 64 << 10;
    if (written > kLeastBusyBytes) {
      const bool was_quiet = previous_ns > std::exchange(busy_ns_, time_ns) + kSecondNs / 5;
      busy_samples_ = was_quiet ? 1 : busy_samples_ + 1;
    }
    std::int64_t likely =
        busy_samples_ <= kBurstSamples ? std::clamp<std::int64_t>(rise, 0, written) : 0;
    if (time_ns < seen_ns_ + kSecondNs) likely = written;
    bytes_ += likely;
    doubtful_bytes_ += written - likely;
  }

  void note_file_open_for_writing() {
    seen_ns_ = now_ns();
    bytes_ += std::exchange(doubtful_bytes_, 0);
  }

  /// What no file explains after a search went elsewhere, and must not pay for a later one.
  void limit_to(std::int64_t file_bytes) { bytes_ = std::min(bytes_, file_bytes); }

  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

 private:
  std::int64_t bytes_ = 0;
  std::int64_t written_bytes_ = 0;
  std::int64_t shmem_bytes_ = 0;
  std::int64_t doubtful_bytes_ = 0;
  std::int64_t doubtful_since_ns_ = 0;
  std::int64_t seen_ns_ = INT64_MIN / 2;
  std::int64_t update_ns_ = 0;
  std::int64_t busy_ns_ = INT64_MIN / 2;
  int busy_samples_ = 0;
};

}  // namespace peakmark
