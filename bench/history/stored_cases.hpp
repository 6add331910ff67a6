#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "history/baselines.hpp"

// Stored nights as results that compare() can take.

namespace peakmark {

/// Which night gives each figure of one case.
struct CaseOrigin {
  CaseInNight main;          ///< The stacks, and every figure that no other gives.
  CaseInNight rss_and_time;  ///< With the machine that they were measured on.
  CaseInNight phases;        ///< The phases' counted figures, unless `metrics` has a lower one.
  std::map<std::string, CaseInNight> metrics;

  [[nodiscard]] std::vector<CaseInNight> sources() const;
};

/// A case for each origin, without the figures that meant something else than they do in `tonight`,
/// whose machine is `machine`. Where a results file cannot be read, `warnings` says so and the
/// medians stand in.
[[nodiscard]] Results stored_results(const Track& track, const std::vector<CaseOrigin>& origins,
                                     const Entry& tonight, const Machine& machine,
                                     std::set<std::string>& warnings);

}  // namespace peakmark
