#pragma once

#include <algorithm>
#include <cstdint>
#include <ctime>

namespace peakmark {

inline constexpr std::int64_t kMillisecondNs = 1'000'000;
inline constexpr std::int64_t kSecondNs = 1'000'000'000;

/// By default, the clock that the probe and the launcher read.
inline std::int64_t now_ns(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * kSecondNs + now.tv_nsec;
}

constexpr double to_seconds(std::int64_t ns) { return static_cast<double>(ns) / kSecondNs; }

/// Keeps a costly job to a share of the time, however large the program has become. What it does
/// not use, it saves for a burst, up to `burst_ns` of CPU time.
class Pacer {
 public:
  explicit Pacer(std::int64_t rest_factor, std::int64_t burst_ns = 0)
      : rest_factor_(rest_factor), burst_ns_(burst_ns) {}

  [[nodiscard]] std::int64_t due_ns() const { return due_ns_; }
  [[nodiscard]] bool is_due() const { return now_ns() >= due_ns_; }

  /// Makes it due after `rest_ns` at the latest, whatever it has cost.
  void forgive(std::int64_t rest_ns = 0) { due_ns_ = std::min(due_ns_, now_ns() + rest_ns); }

  template <class Job>
  void run(Job job) {
    const std::int64_t start_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
    job();
    due_ns_ = std::max(due_ns_, now_ns() - rest_factor_ * burst_ns_) +
              rest_factor_ * (now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
  }

 private:
  std::int64_t rest_factor_;
  std::int64_t burst_ns_;
  std::int64_t due_ns_ = INT64_MIN / 2;
};

}  // namespace peakmark
