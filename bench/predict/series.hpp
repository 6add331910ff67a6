#pragma once

#include <string>
#include <vector>

#include "predict/targets.hpp"

namespace peakmark::forecast {

/// The runs of one case in one setting, which differ only in the parameters to predict over.
struct Series {
  struct Run {
    Point at;
    const CaseResult* result;
  };

  std::string name;
  std::string allocator;
  Parameters setting;
  std::vector<Run> runs;  ///< At distinct points, smallest first.
  Point top{};            ///< The largest value of each parameter.
};

/// Leaves out cases that lack one of the parameters. Throws InputError if all do, or if a series
/// has too few sizes for a target. `cases` need not have run yet.
[[nodiscard]] std::vector<Series> split_into_series(const std::vector<CaseResult>& cases,
                                                    const Targets& targets);

/// The distinct values of one parameter, rising.
[[nodiscard]] std::vector<double> sizes_of(const Series& series, std::size_t dimension);

/// The line along which a prediction is drawn and explained.
struct Path {
  std::size_t axis = 0;  ///< The parameter that is extrapolated furthest.
  Point top{};
  Point target{};

  Path(const Series& series, const Point& target_point);
  /// The other parameters go from `top` to `target` as the axis does.
  [[nodiscard]] Point at(double size) const;
};

}  // namespace peakmark::forecast
