#pragma once

#include <string>
#include <vector>

#include "analysis/compare.hpp"

namespace peakmark {

/// A family of cases that is gone, and a new one that differs only in how its names start.
struct Rename {
  std::string from;
  std::string to;
  std::vector<const CaseComparison*> missing;  ///< Two or more.
  std::vector<const CaseComparison*> added;    ///< As many.
};

/// The largest first. It is a guess, so no verdict depends on it.
[[nodiscard]] std::vector<Rename> likely_renames(const Comparison& comparison);

}  // namespace peakmark
