#include "analysis/sweeps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "analysis/thresholds.hpp"
#include "model/names.hpp"
#include "model/summary.hpp"
#include "suite/assertion.hpp"
#include "suite/matrix.hpp"

namespace peakmark {
namespace {

using Values = std::vector<double>;

/// A parameter of such a name is there to tell runs apart, not to change them.
constexpr std::array<std::string_view, 14> kLabelNames = {
    "rep",    "repeat", "repetition", "replicate", "run", "trial", "attempt",
    "sample", "round",  "iteration",  "seed",      "id",  "label", "tag"};

bool is_label(std::string name) {
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return std::ranges::count(kLabelNames, name) != 0 || name.ends_with("_seed") ||
         name.ends_with("_id");
}

/// Far below the gate's floors, since a small effect is still an effect. The value's own length
/// may show in the heap, though.
double least_effect(std::string_view name, double level, bool is_noisy) {
  if (unit_of(name) == Unit::seconds) return std::max(0.01, level / 10);
  if (!is_counted_exactly(name)) return thresholds_for({std::string(name)}, {}).floor_at(level);
  return std::max(unit_of(name) == Unit::bytes ? 256.0 : 4.0, is_noisy ? level / 1000 : 0);
}

/// Whether the repeats of one case all lie above those of another.
bool has_effect_on(std::string_view name, const CaseGroup& group) {
  std::vector<Values> all;
  for (const CaseResult* result : group) {
    if (Values values = values_of(*result, name); !values.empty()) all.push_back(std::move(values));
  }
  if (all.empty()) return false;
  const auto [low, high] = std::ranges::minmax(all, {}, median);
  const double level = *median(low);
  const bool is_noisy = std::ranges::min(low) != std::ranges::max(low) ||
                        std::ranges::min(high) != std::ranges::max(high);
  return std::ranges::min(high) > std::ranges::max(low) &&
         *median(high) - level > least_effect(name, level, is_noisy);
}

/// Only those that repeat exactly: the others are rates and times.
Counters steady_counters(const CaseResult& result) {
  Counters steady = result.samples[0].counters;
  for (const Sample& sample : result.samples) {
    std::erase_if(steady, [&](const auto& counter) {
      const auto found = sample.counters.find(counter.first);
      return found == sample.counters.end() || found->second != counter.second;
    });
  }
  return steady;
}

/// True too where the figures cannot tell.
bool may_have_effect(const CaseGroup& group) {
  for (const CaseResult* result : group) {
    if (result->outcome.status != Status::ok) return true;
    if (values_of(*result, metric::kPeakHeap).empty()) return true;
    if (steady_counters(*result) != steady_counters(*group[0])) return true;
  }
  return std::ranges::any_of(group[0]->samples[0].metrics, [&](const auto& figure) {
    const bool is_sampled = figure.first != metric::kPeakRss &&
                            figure.first != metric::kPeakFootprint &&
                            figure.first.starts_with("peak_") && !is_counted_exactly(figure.first);
    return !is_sampled && has_effect_on(figure.first, group);
  });
}

/// The user expects it to be flat, or has already been told that the command lacks it.
bool is_accounted_for(const std::string& parameter, const CaseResult& result) {
  return std::ranges::count(result.warnings, describe_unused(parameter)) != 0 ||
         std::ranges::any_of(result.expectations.assertions, [&](const std::string& text) {
           return parse_assertion(text).flat_in == parameter;
         });
}

bool is_ignored(const std::string& parameter, const CaseGroup& cases) {
  if (is_label(parameter) || is_accounted_for(parameter, *cases[0])) return false;
  std::vector<CaseGroup> groups = groups_along(parameter, cases);
  std::erase_if(groups, [](const CaseGroup& group) { return group.size() < 2; });
  return !groups.empty() && std::ranges::none_of(groups, may_have_effect);
}

}  // namespace

std::vector<CaseGroup> groups_along(std::string_view parameter, const CaseGroup& cases) {
  std::vector<CaseGroup> groups;
  std::map<CaseIdentity, std::size_t> positions;
  for (const CaseResult* result : cases) {
    Parameters others = result->params;
    if (std::erase_if(others, [&](const Parameter& p) { return p.name == parameter; }) == 0)
      continue;
    const auto [entry, is_new] = positions.try_emplace(
        case_identity(result->name, others, result->allocator.name), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(result);
  }
  return groups;
}

void warn_of_ignored_parameters(Results& results) {
  std::map<std::pair<std::string, std::string>, std::vector<CaseResult*>> sweeps;
  for (CaseResult& result : results.cases) {
    for (const Parameter& parameter : result.params) {
      sweeps[{result.name, parameter.name}].push_back(&result);
    }
  }
  for (const auto& [names, cases] : sweeps) {
    if (!is_ignored(names.second, {cases.begin(), cases.end()})) continue;
    const std::string warning = fmt::format(
        "The parameter '{}' changes neither memory, bytes read nor time, so the setting is "
        "probably "
        "ignored.",
        names.second);
    for (CaseResult* result : cases) result->warn(warning);
  }
}

}  // namespace peakmark
