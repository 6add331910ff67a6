#include "analysis/renames.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/names.hpp"

namespace peakmark {
namespace {

/// What tells a case from the rest of its family: the end of its name, and a number for its
/// parameters and allocator.
using Variant = std::pair<std::string_view, std::size_t>;

struct Family {
  std::string_view stem;
  std::set<Variant> variants;
  std::vector<const CaseComparison*> cases;
  bool is_in_base = false;
  bool is_in_candidate = false;
};

/// "BM_Sort<int>/8" has "BM", "BM_Sort", "BM_Sort<int>" and itself.
std::vector<std::string_view> stems_of(std::string_view name) {
  constexpr std::size_t kMostStems = 16;
  std::vector<std::string_view> stems = {name};
  for (std::size_t end = 1; end < name.size() && stems.size() < kMostStems; ++end) {
    if (name[end] == '/' || name[end] == '<' || name[end] == '_')
      stems.push_back(name.substr(0, end));
  }
  return stems;
}

std::map<std::string_view, Family> families_of(const Comparison& comparison) {
  std::map<std::string_view, Family> families;
  std::map<CaseIdentity, std::size_t> settings;
  for (const CaseComparison& result : comparison.cases) {
    const std::size_t setting =
        settings.try_emplace(case_identity("", result.params, result.allocator), settings.size())
            .first->second;
    for (const std::string_view stem : stems_of(result.name)) {
      Family& family = families[stem];
      family.stem = stem;
      family.is_in_base |= result.base_outcome.has_value();
      family.is_in_candidate |= result.candidate_outcome.has_value();
      if (result.verdict != Verdict::missing && result.verdict != Verdict::added) continue;
      family.variants.emplace(std::string_view(result.name).substr(stem.size()), setting);
      family.cases.push_back(&result);
    }
  }
  return families;
}

/// How many characters they share at their starts and at their ends.
std::ptrdiff_t likeness_of(std::string_view a, std::string_view b) {
  return (std::ranges::mismatch(a, b).in1 - a.begin()) +
         (std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin());
}

}  // namespace

std::vector<Rename> likely_renames(const Comparison& comparison) {
  const std::map<std::string_view, Family> families = families_of(comparison);
  std::vector<const Family*> gone;
  std::map<std::set<Variant>, std::vector<const Family*>> new_by_variants;
  for (const auto& [stem, family] : families) {
    if (family.cases.size() < 2) continue;
    if (!family.is_in_candidate) gone.push_back(&family);
    if (!family.is_in_base) new_by_variants[family.variants].push_back(&family);
  }
  // Of two stems that have the same cases, the longer says more.
  std::ranges::stable_sort(gone, std::greater(), [](const Family* family) {
    return std::pair(family->cases.size(), family->stem.size());
  });

  // A family is either within another or apart from it, so one of its cases speaks for all.
  std::set<const CaseComparison*> explained;
  const auto is_explained = [&](const Family* family) {
    return explained.contains(family->cases[0]);
  };
  std::vector<Rename> renames;
  for (const Family* old : gone) {
    const auto matching = new_by_variants.find(old->variants);
    if (is_explained(old) || matching == new_by_variants.end()) continue;
    std::vector<const Family*>& candidates = matching->second;
    std::erase_if(candidates, is_explained);
    if (candidates.empty()) continue;
    const Family* const best = *std::ranges::max_element(
        candidates, {}, [&](const Family* one) { return likeness_of(old->stem, one->stem); });
    renames.push_back({std::string(old->stem), std::string(best->stem), old->cases, best->cases});
    explained.insert(old->cases.begin(), old->cases.end());
    explained.insert(best->cases.begin(), best->cases.end());
  }
  return renames;
}

}  // namespace peakmark
