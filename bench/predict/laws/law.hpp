#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "predict/laws/curve.hpp"
#include "predict/laws/interval.hpp"
#include "predict/laws/steps.hpp"

namespace peakmark::forecast {

inline constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// How some bytes depend on the parameters, with all the doubt that their observations leave.
struct Law {
  enum class Shape {
    curve,
    steps,
    erratic,  ///< It follows nothing, but does not grow.
    none,     ///< It grows, and no law fits. Its interval has no upper end.
  };

  Shape shape = Shape::none;
  Curve curve;
  std::vector<Curve> alternatives;
  Steps steps;
  /// How far below and above the curve the bytes may lie, as factors.
  double under = 1;
  double over = 1;
  /// Set if the largest runs were level, too briefly to prove a cap.
  std::optional<double> possible_cap;
  /// With one parameter, the observations up to the first that follows the curve, in order.
  Observations head;
  std::array<bool, kMaxDimensions> is_irrelevant{};  ///< Such a parameter is 1 in `head`.
  Point top{};
  double most_bytes = 0;

  [[nodiscard]] bool is_found() const { return shape == Shape::curve || shape == Shape::steps; }
  [[nodiscard]] Interval at(const Point& point) const;
  /// The bytes that could hide in its misfit.
  [[nodiscard]] double noise_bytes() const;
  [[nodiscard]] std::string text(const ParameterNames& names, const Point& point) const;
};

/// The points must be distinct.
[[nodiscard]] Law find_law(Observations observations);

/// Whether every parameter's values are a power of two apart, so that steps would not show.
[[nodiscard]] bool are_octaves_apart(const Observations& observations);

}  // namespace peakmark::forecast
