#include "predict/assumptions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <peakmark/size.hpp>

#include "model/names.hpp"
#include "model/summary.hpp"

namespace peakmark::forecast {
namespace {

std::string reach_text(const Series& series, const Target& target) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < target.at.size(); ++i) {
    const std::vector<double> sizes = sizes_of(series, i);
    const auto text = [&](double size) {
      return size_text(target.at[i].name, size, is_in_bytes(series, target.at[i]));
    };
    const double times = target.point[i] / sizes.back();
    if (times > 1 && times < 1.05) {
      parts.push_back(fmt::format("just beyond {}", text(sizes.back())));
    } else if (times > 1) {
      parts.push_back(fmt::format("{} times beyond {}", number_text(std::round(times * 10) / 10),
                                  text(sizes.back())));
    } else if (target.point[i] < sizes.front()) {
      parts.push_back(fmt::format("below {}", text(sizes.front())));
    }
  }
  if (parts.empty()) return fmt::format("The target lies among the {} runs.", series.runs.size());
  return fmt::format(
      "This extrapolates from {} runs, {}. No run can show a cap or a new "
      "algorithm that starts beyond it.",
      series.runs.size(), fmt::join(parts, " and "));
}

bool has_site(const Estimators& estimators, bool (*is_such)(const SiteLaw&)) {
  for (const Estimator* one : {&estimators.heap, &estimators.mapped, &estimators.device}) {
    if (one->peak != nullptr && std::ranges::any_of(one->peak->sites(), is_such)) return true;
  }
  return false;
}

/// As when it reads "1e6" with atoi, and takes that for 1.
bool ignores_parameters(const Series& series, const Estimators& estimators) {
  const auto is_flat = [](const Estimator& estimator, double jitter_bytes) {
    if (estimator.measured.empty()) return false;
    const auto [least, most] = std::ranges::minmax(estimator.measured, {}, &Observation::bytes);
    return most.bytes - least.bytes <= jitter_bytes;
  };
  const auto allocations = [](const Series::Run& run) {
    return median(values_of(*run.result, metric::kAllocations));
  };
  return is_flat(estimators.heap, 64) && is_flat(estimators.mapped, 0) &&
         is_flat(estimators.device, 0) && is_flat(estimators.footprint, 1 << 20) &&
         allocations(series.runs.front()) == allocations(series.runs.back());
}

/// What the runs lack, if anything.
void add_missing_evidence(const Series& series, const Estimators& estimators, bool is_resident,
                          std::vector<std::string>& said) {
  const auto has_stacks = [](const Series::Run& run) { return run.result->profile.has_stacks; };
  const char* const effect = is_resident
                                 ? "A site that is tiny today and grows faster would be missed."
                                 : "The high end allows for a quadratic site below the peak.";
  if (estimators.heap.measured.empty()) {
    said.push_back(
        fmt::format("The heap was not measured, so only totals were fitted. {}", effect));
  } else if (!std::ranges::all_of(series.runs, has_stacks)) {
    said.push_back(fmt::format("The runs have no stacks, so only totals were fitted. {}", effect));
  } else if (!estimators.heap.peak->has_lifetimes()) {
    said.emplace_back("The runs have no lifetimes, so the high end has all sites alive at once.");
  }
}

void add_findings(const Series& series, const Target& target, const Estimator& estimator,
                  std::vector<std::string>& said) {
  const ResidentModel& model = *estimator.resident;
  for (const ResidentRun& odd : model.odd_runs()) {
    said.push_back(fmt::format(
        "{} needed {}, far more than larger runs did. Only a size that is the largest run's "
        "doubled is taken to be free of that.",
        case_label(*odd.result), format_size(std::llround(odd.bytes))));
  }
  const double reserved_bytes =
      model.sites()[0].reserved_bytes() + model.sites()[1].reserved_bytes();
  const double estimate = model.at(target.point).estimate;
  if (reserved_bytes > std::max(estimate, 2 * model.runs().back().bytes) / 2) {
    said.push_back(fmt::format(
        "The largest run asked for {} that it barely touched. Only what it touches counts.",
        format_size(std::llround(std::min(reserved_bytes, 0x1p62)))));
  }
  constexpr double kNotableScatterBytes = 1 << 20;
  if (model.scatter_bytes() > kNotableScatterBytes &&
      model.other_growth().at(target.point) > estimate / 2) {
    said.emplace_back(
        "Most of the growth is a straight line through uneven runs, as with a garbage collector. "
        "Such a job often ends outside its interval; larger runs help most.");
  }
  const double rise_bytes = model.runs().back().bytes - model.runs().front().bytes;
  constexpr double kClearRiseBytes = 1 << 20;
  if (rise_bytes < kClearRiseBytes && reach_beyond(series.top, target.point) > 64) {
    said.emplace_back(
        "The runs grew by under 1 MiB, so growth outside the heap, as of a stack, may not show.");
  }
}

}  // namespace

std::string size_text(const std::string& name, double size, bool is_in_bytes) {
  const bool has_unit = is_in_bytes && size < 0x1p62;
  return fmt::format("{} = {}", name,
                     has_unit ? format_size(std::llround(size)) : number_text(size));
}

bool is_in_bytes(const Series& series, const Parameter& target) {
  const auto has_unit = [&](const Parameter& param) {
    return param.name == target.name && has_byte_unit(param);
  };
  return has_unit(target) || std::ranges::any_of(series.runs.back().result->params, has_unit);
}

std::vector<std::string> assumptions_of(const Series& series, const Target& target,
                                        const Estimators& estimators, std::string_view memory) {
  std::vector<std::string> said = {reach_text(series, target)};
  const Estimator& estimator = estimators.of(memory);
  add_missing_evidence(series, estimators, estimator.resident != nullptr, said);
  if (estimator.resident != nullptr) add_findings(series, target, estimator, said);
  const Observations& measured = estimator.measured;
  if (!measured.empty() && are_octaves_apart(measured)) {
    said.emplace_back(
        has_site(estimators, [](const SiteLaw& site) { return site.may_hide_steps; })
            ? "The sizes only double, so a site that moves to ever larger blocks is "
              "allowed half to twice its law."
            : "The sizes only double, so rounding up to a power of two would not show.");
  }
  if (estimator.peak != nullptr && !estimator.holdout_miss) {
    said.emplace_back("There are too few sizes to hold one out, so the interval is wider.");
  }
  if (ignores_parameters(series, estimators)) {
    said.emplace_back(
        "Every run allocated alike. Check that the program reads the values as typed.");
  }
  if (memory == "host" && most_bytes(estimators.device.measured) > 0) {
    said.emplace_back("Device memory is no part of host memory: see --budget-for device.");
  }
  return said;
}

}  // namespace peakmark::forecast
