#pragma once

#include <cstddef>
#include <vector>

#include "analysis/thresholds.hpp"

namespace peakmark {

/// The value that one figure is held to, night after night. It starts at the first night's, and
/// falls when two nights in a row lie below it by more than the floors and the noise. It rises only
/// to take back a small fall that later noise explains.
class Level {
 public:
  struct Point {
    std::size_t position = 0;  ///< The caller's own name for it.
    double median = 0;
    double range = 0;            ///< Of its repeats.
    bool is_after_loss = false;  ///< The night before it is gone, so the two make no row.
  };

  Level(const Thresholds& thresholds, const Point& first);

  void add(const Point& point);

  [[nodiscard]] std::size_t position() const { return falls_.back().held.position; }
  /// Of the night that confirmed the level; position() if it never fell.
  [[nodiscard]] std::size_t witness_position() const { return falls_.back().witness.position; }
  [[nodiscard]] bool is_exceeded_by(double value) const;
  [[nodiscard]] bool is_exceeded_now() const { return is_exceeded_by(last_.median); }

 private:
  struct Fall {
    Point held;
    Point witness;
    double size = 0;
  };

  /// The upper quartile of the recent steps times `sign`: about one deviation of normal noise. A
  /// rare regression does not raise it.
  [[nodiscard]] double usual_step(int sign) const;
  void take_back_lucky_falls();

  Thresholds thresholds_;
  std::vector<Fall> falls_;  ///< The first is the first night, and the last holds.
  Point last_;
  std::vector<double> steps_;  ///< From each night to the next.
};

}  // namespace peakmark
