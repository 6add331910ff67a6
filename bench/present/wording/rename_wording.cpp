#include "present/wording/rename_wording.hpp"

#include <fmt/format.h>

#include <set>

#include "analysis/renames.hpp"
#include "present/wording/comparison_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMostRenames = 3;

std::string remedy_for(const Comparison& comparison, const Rename& rename) {
  const bool can_be_waived = comparison.is_comparable && rename.missing[0]->gate == Gate::failed;
  return fmt::format("If so, take a new baseline{}.",
                     can_be_waived ? ", or add --tolerance missing=off until there is one" : "");
}

}  // namespace

BriefFindings brief_findings(const Comparison& comparison,
                             const std::function<std::string(std::string_view)>& quote) {
  const std::vector<Rename> renames = likely_renames(comparison);
  BriefFindings brief{.cases = findings(comparison)};
  std::set<const CaseComparison*> told;
  std::size_t untold_cases = 0;
  for (const Rename& rename : renames) {
    told.insert(rename.missing.begin(), rename.missing.end());
    for (const CaseComparison* added : rename.added) {
      if (added->gate == Gate::passed) told.insert(added);
    }
    if (brief.renames.size() == kMostRenames) {
      untold_cases += rename.missing.size();
      continue;
    }
    brief.renames.push_back(fmt::format(
        "This looks like a rename from {} to {}: {} are missing, and as many are new and so not "
        "judged. {}",
        quote(rename.from), quote(rename.to), counted(rename.missing.size(), "case"),
        remedy_for(comparison, rename)));
  }
  if (untold_cases != 0) {
    brief.renames.push_back(fmt::format("The same goes for {} in {}, which `compare --json` lists.",
                                        counted(untold_cases, "case"),
                                        counted(renames.size() - kMostRenames, "smaller rename")));
  }
  std::erase_if(brief.cases, [&](const CaseComparison* result) { return told.contains(result); });
  return brief;
}

}  // namespace peakmark
