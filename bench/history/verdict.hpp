#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/compare.hpp"
#include "history/stored_night.hpp"
#include "suite/request.hpp"

namespace peakmark {

/// Tonight against stored nights.
struct NightCheck {
  enum class Against { nothing, previous, baseline, both };

  Against against = Against::nothing;
  std::set<std::size_t> nights;  ///< Where `base` comes from, as indices into Track::nights.
  Results base;
  Comparison comparison;
};

/// The assertions over all the shards of a night, since a sweep may be spread over them.
struct WholeNight {
  std::size_t night = 0;
  std::vector<AssertionCheck> assertions;
};

struct NightVerdict {
  std::vector<NightCheck> checks;  ///< Never empty.
  std::optional<WholeNight> whole_night;
  /// The ids of nights that are gone, and may have held a baseline. What stands in for one may
  /// already hold a regression.
  std::set<std::string> missing_nights;
  /// Figures, as "CASE: METRIC", that had regressed when the system changed, and are still as high.
  std::vector<std::string> unsettled;
  std::set<std::string> warnings;
  Gate gate = Gate::passed;
};

/// Each shard answers for its own cases, and the first also for those that the suite has lost.
[[nodiscard]] NightVerdict judge_night(const StoredNight& tonight, const Results& results,
                                       const Plan& all_shards, const Rules& rules);

}  // namespace peakmark
