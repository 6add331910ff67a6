#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/compare.hpp"

namespace peakmark {

/// A comparison's findings, with each family that looks renamed as one line in place of its cases.
struct BriefFindings {
  std::vector<std::string> renames;
  std::vector<const CaseComparison*> cases;  ///< Worst first.
};

/// `quote` sets a name apart in a sentence.
[[nodiscard]] BriefFindings brief_findings(
    const Comparison& comparison, const std::function<std::string(std::string_view)>& quote);

}  // namespace peakmark
