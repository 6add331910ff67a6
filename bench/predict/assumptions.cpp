#include "predict/assumptions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <peakmark/size.hpp>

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
  return fmt::format("This extrapolates from {} runs, {}.", series.runs.size(),
                     fmt::join(parts, " and "));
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
         is_flat(estimators.device, 0) && is_flat(estimators.rss, 1 << 20) &&
         allocations(series.runs.front()) == allocations(series.runs.back());
}

const char* evidence_text(const Series& series, const Estimators& estimators) {
  if (estimators.heap.measured.empty()) {
    return "The heap was not measured, so only the RSS was fitted. The high end allows for a "
           "quadratic site that is hidden below the peak.";
  }
  if (!has_site(estimators, [](const SiteLaw&) { return true; })) {
    const auto has_stacks = [](const Series::Run& run) { return run.result->profile.has_stacks; };
    if (std::ranges::all_of(series.runs, has_stacks)) return "The program allocated nothing.";
    return "The runs have no stacks, so only their totals were fitted. The high end allows for a "
           "quadratic site that is hidden below the peak.";
  }
  const bool has_lifetimes =
      estimators.heap.peak != nullptr && estimators.heap.peak->has_lifetimes();
  return has_lifetimes
             ? "It assumes that each site keeps its law, and that sites are alive together "
               "as in the runs."
             : "The runs have no lifetimes, so the high end has all sites alive at once.";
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
                                        const Estimators& estimators) {
  std::vector<std::string> said = {
      reach_text(series, target),
      "It assumes no cap, new site or change of algorithm beyond the runs, where none can be seen.",
      evidence_text(series, estimators)};
  const Observations& measured = estimators.rss.measured;
  if (!measured.empty() && are_octaves_apart(measured)) {
    said.emplace_back(
        has_site(estimators, [](const SiteLaw& site) { return site.may_hide_steps; })
            ? "The sizes only double, so a site that moves to ever larger blocks is "
              "allowed half to twice its law."
            : "The sizes only double, so rounding up to a power of two would not show.");
  }
  if (estimators.heap.model && !estimators.heap.holdout_miss) {
    said.emplace_back("There are too few sizes to hold one out, so the interval is wider.");
  }
  if (series.runs.back().result->samples.size() == 1) {
    said.emplace_back("Each size ran once, so the noise between repeats is unknown.");
  }
  if (auto processes = estimators.tree.assumption(target.point)) said.push_back(*processes);
  if (ignores_parameters(series, estimators)) {
    said.emplace_back(
        "Every run allocated alike. Check that the program reads the values as typed, "
        "and that the runs are large enough for a stack or a mapped file to show in the RSS.");
  }
  if (most_bytes(estimators.device.measured) > 0) {
    said.emplace_back("Device memory is no part of host memory: see --budget-for device.");
  }
  return said;
}

}  // namespace peakmark::forecast
