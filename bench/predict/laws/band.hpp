#pragma once

#include <algorithm>

namespace peakmark {

/// An estimate and its interval. Invariant: low <= estimate <= high.
struct Band {
  double estimate = 0;
  double low = 0;
  double high = 0;

  [[nodiscard]] static Band exactly(double value) { return {value, value, value}; }

  Band& operator+=(const Band& other) {
    estimate += other.estimate;
    low += other.low;
    high += other.high;
    return *this;
  }

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  /// Becomes the band of the larger of two quantities.
  void raise_to(const Band& other) {
    estimate = std::max(estimate, other.estimate);
    low = std::max(low, other.low);
    high = std::max(high, other.high);
  }

  [[nodiscard]] Band widened(double factor) const {
    return {estimate, low / factor, high * factor};
  }
};

}  // namespace peakmark
