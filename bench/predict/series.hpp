#pragma once

#include <string>
#include <vector>

#include "predict/sites/site_names.hpp"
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
  ParameterNames parameters;  ///< Those to predict over.
  std::vector<Run> runs;      ///< At distinct points, smallest first.
  Point top{};                ///< The largest value of each parameter.
};

/// Leaves out cases that lack one of the parameters. Throws InputError if all do, or if a series
/// has too few sizes for a target. `cases` need not have run yet.
[[nodiscard]] std::vector<Series> split_into_series(const std::vector<CaseResult>& cases,
                                                    const Targets& targets);

/// The distinct values of one parameter, rising.
[[nodiscard]] std::vector<double> sizes_of(const Series& series, std::size_t dimension);

/// What a series will need at a target.
struct Question {
  const Series& series;
  const SiteNames& sites;  ///< With the stacks of the series' runs, in their order.
  Point target;
  std::size_t axis = furthest_axis();  ///< The parameter that is extrapolated furthest.

  /// On the line along which the answer is drawn: the other parameters go from their largest run to
  /// their target as the axis does.
  [[nodiscard]] Point at(double size) const;

 private:
  [[nodiscard]] std::size_t furthest_axis() const;
};

}  // namespace peakmark::forecast
