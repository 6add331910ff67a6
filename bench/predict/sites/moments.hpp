// Which sites are alive together.
#pragma once

#include <cstddef>
#include <vector>

#include "predict/sites/site_laws.hpp"

namespace peakmark::forecast {

/// A point in the program at which the peak may come: the same one in every run. Sites are
/// indices into the list of their laws, and one that is not listed holds nothing then.
struct Moment {
  std::vector<std::size_t> full;     ///< These hold their highest bytes.
  std::vector<std::size_t> partial;  ///< These hold anything up to them.
  Law rest;                          ///< What the partial sites were measured to hold together.
  /// The partial sites that `rest` may not speak for: they are lost in its noise, or may come a
  /// little later, while the full ones still stand.
  std::vector<std::size_t> unseen;
  bool is_measured_peak = false;  ///< In the largest run.

  /// `sites` has each site's interval at `point`.
  [[nodiscard]] Interval at(const Point& point, const std::vector<Interval>& sites) const;
  [[nodiscard]] Interval partial_at(const Point& point, const std::vector<Interval>& sites) const;
};

/// The moments that matter anywhere from the runs, smallest first, up to `target`.
[[nodiscard]] std::vector<Moment> find_moments(const Runs& runs, const std::vector<SiteLaw>& sites,
                                               const Point& target);

}  // namespace peakmark::forecast
