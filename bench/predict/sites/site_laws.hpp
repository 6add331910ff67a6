#pragma once

#include <vector>

#include "predict/laws/law.hpp"
#include "predict/sites/usage.hpp"

namespace peakmark::forecast {

using Runs = std::vector<const RunSites*>;

/// A site, or several that only follow a law together.
struct SiteLaw {
  SiteKey key = SiteNames::kUnknown;  ///< Of its largest member.
  std::vector<Usage> usages;          ///< One for each run.
  Law law;
  /// It grows by moving to a larger block, and the runs were octaves apart, so they may all have
  /// stood on the same part of a step.
  bool may_hide_steps = false;
  /// Set if it follows no law but is small: it is taken to grow at most with this power of the
  /// reach.
  std::optional<double> minor_power;
  bool is_runaway = false;  ///< It follows no law, and grows faster than any.

  [[nodiscard]] Interval at(const Point& point) const;
};

/// A law for each site. Those that have none, as when threads share work by chance, are tried
/// together: first by the line that they are blamed on, and then all as one.
[[nodiscard]] std::vector<SiteLaw> find_site_laws(const Runs& runs, const SiteNames& names);

}  // namespace peakmark::forecast
