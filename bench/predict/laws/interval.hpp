#pragma once

#include <algorithm>

namespace peakmark {

/// An estimate and its interval. Invariant: low <= estimate <= high.
struct Interval {
  double estimate = 0;
  double low = 0;
  double high = 0;

  [[nodiscard]] static Interval exactly(double value) { return {value, value, value}; }

  Interval& operator+=(const Interval& other) {
    estimate += other.estimate;
    low += other.low;
    high += other.high;
    return *this;
  }

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  /// Becomes the interval of the larger of two quantities.
  void raise_to(const Interval& other) {
    estimate = std::max(estimate, other.estimate);
    low = std::max(low, other.low);
    high = std::max(high, other.high);
  }

  [[nodiscard]] Interval times(double factor) const {
    return {estimate * factor, low * factor, high * factor};
  }

  [[nodiscard]] Interval widened(double factor) const {
    return {estimate, low / factor, high * factor};
  }
};

}  // namespace peakmark
