#pragma once

#include <map>
#include <string>
#include <vector>

#include "history/baselines.hpp"

// Stored nights as results that compare() can take.

namespace peakmark {

/// Which night gives each figure of one case.
struct CaseOrigin {
  CaseInNight main;      ///< The stacks, and every figure that no other gives.
  CaseInNight resident;  ///< RSS and time, with the machine that they were measured on.
  CaseInNight phases;    ///< The phases' counted figures, unless `figures` has a lower one.
  std::map<std::string, CaseInNight> figures;

  [[nodiscard]] std::vector<CaseInNight> sources() const;
};

/// Reads each results file once.
class StoredCases {
 public:
  /// Where a results file cannot be read, that is added to `warnings` and the medians stand in.
  /// `machine` is `tonight`'s.
  StoredCases(const Track& track, const std::vector<CaseOrigin>& origins, const Entry& tonight,
              const Machine& machine, std::vector<std::string>& warnings);

  /// For origins that the constructor had. A figure that meant something else then is left out.
  [[nodiscard]] Results results_of(const std::vector<CaseOrigin>& origins) const;

 private:
  [[nodiscard]] CaseResult case_of(const CaseOrigin& origin) const;

  std::map<const Reading*, CaseResult> cases_;
};

}  // namespace peakmark
