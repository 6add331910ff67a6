#include "predict/runs/prediction_runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/clock.hpp"
#include "base/scratch_directory.hpp"
#include "model/summary.hpp"
#include "predict/series.hpp"
#include "runner/run_case.hpp"
#include "suite/complaints.hpp"
#include "suite/matrix.hpp"
#include "suite/values.hpp"

namespace peakmark::forecast {
namespace {

/// How many octaves below the target the pilot runs start, and end.
constexpr int kFirstPilotOctaves = 20;
constexpr int kLastPilotOctaves = 4;
/// A ladder and the sizes between its rungs take at most this many times one pass of the top rung.
constexpr double kPassesForOneRepeat = 18;
constexpr double kPassesForThreeRepeats = 38;

/// Multiples of half the largest size. They are spaced unevenly, so that smooth growth cannot pass
/// for steps. The 1 stands for one unit more: sizes and steps both favour powers of two.
constexpr std::array kBetween = {1.0, 1.2, 1.45, 1.7};

struct SizeUnit {
  std::string suffix;
  double size = 1;
  bool is_whole = true;
};

/// That of the smallest run. A program that reads "64MiB" may not read a plain number alike.
SizeUnit size_unit_of(const Series& series, const std::string& name, std::size_t dimension) {
  const Series::Run smallest =
      std::ranges::min(series.runs, {}, [&](const Series::Run& run) { return run.at[dimension]; });
  const std::string& value =
      std::ranges::find(smallest.result->params, name, &Parameter::name)->value;
  SizeUnit unit{value.substr(value.find_last_of("0123456789.") + 1)};
  unit.size = size_in(fmt::format("1{}", unit.suffix)).value_or(1);
  unit.is_whole = std::ranges::all_of(series.runs, [&](const Series::Run& run) {
    return std::fmod(run.at[dimension], unit.size) == 0;
  });
  return unit;
}

/// Points between the series' own, in the top octave of each parameter, where steps would show.
std::vector<Parameters> points_between(const Series& series) {
  const ParameterNames& names = series.parameters;
  const Series::Run& largest = series.runs.back();
  std::vector<Parameters> points;
  for (std::size_t dimension = 0; dimension < names.size(); ++dimension) {
    std::vector<double> sizes = sizes_of(series, dimension);
    const double top = largest.at[dimension];
    const double smallest = sizes.front();
    const auto is_high = [&](double size) { return size > top / 2; };
    if (std::ranges::count_if(sizes, is_high) > std::ssize(kBetween)) continue;
    const SizeUnit unit = size_unit_of(series, names[dimension], dimension);
    for (const double multiple : kBetween) {
      const double units = top / 2 * multiple / unit.size;
      const std::string number =
          unit.is_whole ? fmt::format("{:.0f}", std::floor(units) + (multiple == 1 ? 1 : 0))
                        : fmt::format("{:.4g}", units * 1.002);
      const double size = size_in(number + unit.suffix).value_or(0);
      if (size <= smallest || size >= top || std::ranges::count(sizes, size) != 0) continue;
      sizes.push_back(size);
      Parameters& params = points.emplace_back(largest.result->params);
      std::ranges::find(params, names[dimension], &Parameter::name)->value = number + unit.suffix;
    }
  }
  return points;
}

/// A power of two that is about so many octaves below `target`, but not trivially small.
double pilot_size(double target, int octaves) {
  const double power = std::exp2(std::floor(std::log2(target)));
  return std::max(std::ldexp(power, -octaves), std::clamp(power / 2, 4.0, 16.0));
}

std::string spell_size(double size, bool is_in_bytes) {
  if (!is_in_bytes) return fmt::format("{:.0f}", size);
  for (const auto& [unit, suffix] : {std::pair{0x1p30, "GiB"}, {0x1p20, "MiB"}, {0x1p10, "KiB"}}) {
    if (std::fmod(size, unit) == 0) return fmt::format("{:.0f}{}", size / unit, suffix);
  }
  return fmt::format("{:.0f}B", size);
}

/// One pass of each setting at one size.
struct Pilot {
  double seconds = 0;
  double bytes = 0;
  std::optional<CaseResult> failure;
};

Pilot run_pilot(const Plan& plan, const Allowance& left) {
  const ScratchDirectory scratch;
  const std::int64_t start_ns = now_ns();
  Pilot pilot;
  for (Case spec : plan.cases) {
    spec.repeats = 1;
    spec.has_unprobed_pass = false;
    Limits& limits = spec.launch.limits;
    const double seconds = std::max(left.seconds - pilot.seconds, 0.1);
    limits.timeout_seconds = std::min(limits.timeout_seconds.value_or(seconds), seconds);
    for (auto* limit : {&limits.heap_bytes, &limits.rss_bytes, &limits.device_bytes}) {
      *limit = std::min(limit->value_or(left.bytes), left.bytes);
    }
    const CaseResult result = run_case(spec, {scratch.path()});
    pilot.seconds = to_seconds(now_ns() - start_ns);
    if (result.outcome.status == Status::skipped) continue;
    if (result.outcome.status != Status::ok) return {.failure = result};
    for (const char* name : {metric::kPeakHeap, metric::kPeakRss, metric::kPeakDevice}) {
      pilot.bytes = std::max(pilot.bytes, median(values_of(result, name)).value_or(0));
    }
  }
  return pilot;
}

}  // namespace

PredictionRuns::PredictionRuns(Request request, Targets targets, Allowance allowance)
    : request_(std::move(request)),
      targets_(std::move(targets)),
      allowance_(allowance),
      started_ns_(now_ns()) {
  request_.settings["--stacks"] = "on";
  std::set<std::string> given;
  for (const std::string& text : request_.params) given.insert(parse_axis(text).name);
  if (!request_.target.empty()) {
    for (const Case& spec : make_plan(request_).cases) {
      for (const Parameter& param : spec.params) given.insert(param.name);
    }
  }
  for (std::size_t i = 0; i < targets_.names.size(); ++i) {
    if (!given.contains(targets_.names[i])) picked_.push_back(i);
  }
  plan_ = plan_with(picked_axes(kLastPilotOctaves, 3, kFirstPilotOctaves));
  std::vector<CaseResult> unrun;
  for (const Case& spec : plan_.cases) {
    for (const std::string& name : spec.unused_params) {
      if (std::ranges::count(targets_.names, name) != 0) reject("--at", describe_unused(name));
    }
    unrun.push_back({.name = spec.name, .params = spec.params, .allocator = spec.launch.allocator});
  }
  static_cast<void>(split_into_series(unrun, targets_));
}

Plan PredictionRuns::plan_with(const std::vector<Axis>& axes) const {
  Request request = request_;
  for (const Axis& axis : axes) {
    const auto own = std::ranges::find_if(request.params, [&](const std::string& text) {
      return parse_axis(text).name == axis.name;
    });
    const std::string text = fmt::format("{}={}", axis.name, fmt::join(axis.values, ","));
    (own == request.params.end() ? request.params.emplace_back() : *own) = text;
  }
  Plan plan = make_plan(request);
  // A suite may have other cases too. If it has only those, split_into_series() says so.
  const auto is_other = [&](const Case& spec) { return !point_of(spec.params, targets_.names); };
  if (!std::ranges::all_of(plan.cases, is_other)) std::erase_if(plan.cases, is_other);
  return plan;
}

std::vector<Axis> PredictionRuns::picked_axes(int octaves, int rungs, int most_octaves) const {
  std::vector<Axis> axes;
  for (const std::size_t dimension : picked_) {
    const Target target =
        std::ranges::max(targets_.all, {}, [&](const Target& one) { return one.point[dimension]; });
    const double size = target.point[dimension];
    const double least = most_octaves == kFirstPilotOctaves ? 1 : pilot_size(size, most_octaves);
    Axis& axis = axes.emplace_back(Axis{targets_.names[dimension]});
    for (int rung = rungs - 1; rung >= 0; --rung) {
      const double value = std::ldexp(pilot_size(size, octaves), -rung);
      if (value >= least)
        axis.values.push_back(spell_size(value, has_byte_unit(target.at[dimension])));
    }
  }
  return axes;
}

bool PredictionRuns::pick_sizes(std::optional<CaseResult>& failure) {
  const auto dimensions = static_cast<double>(picked_.size());
  std::optional<int> lowest;
  int top = 0;
  Pilot last;
  std::vector<Axis> tried;
  for (int octaves = kFirstPilotOctaves; octaves >= kLastPilotOctaves; octaves -= 2) {
    const std::vector<Axis> axes = picked_axes(octaves, 1, kFirstPilotOctaves);
    if (std::ranges::equal(std::exchange(tried, axes), axes, {}, &Axis::values, &Axis::values))
      continue;
    const Pilot pilot = run_pilot(plan_with(axes), {seconds_left() / 4, allowance_.bytes});
    if (pilot.failure) {
      failure = pilot.failure;
      const Status status = failure->outcome.status;
      if (lowest || status == Status::timeout || status == Status::over_budget) break;
      continue;  // A size may also be too small to run.
    }
    if (lowest && pilot.seconds * kPassesForOneRepeat * dimensions > seconds_left()) break;
    const double growth = lowest ? pilot.bytes / std::max(last.bytes, 1.0) : 1;
    if (!lowest) lowest = octaves;
    top = octaves;
    last = pilot;
    if (pilot.bytes * growth > static_cast<double>(allowance_.bytes)) break;
  }
  if (!lowest) return false;
  const std::vector<Axis> axes = picked_axes(top, 6 - static_cast<int>(picked_.size()), *lowest);
  if (std::ranges::any_of(axes, [](const Axis& axis) { return axis.values.size() < 3; }))
    return false;
  if (last.seconds * kPassesForThreeRepeats * dimensions > seconds_left()) {
    request_.settings.try_emplace("--repeats", "1");
  }
  plan_ = plan_with(axes);
  return true;
}

double PredictionRuns::seconds_left() const {
  return allowance_.seconds - to_seconds(now_ns() - started_ns_);
}

std::vector<Case> PredictionRuns::cases_between(const Results& results) const {
  if (is_out_of_time()) return {};
  std::set<CaseIdentity> wanted;
  std::set<Parameters> sizes;
  const auto is_ok = [](const Series::Run& run) {
    return run.result->outcome.status == Status::ok;
  };
  for (const Series& series : split_into_series(results.cases, targets_)) {
    if (!std::ranges::all_of(series.runs, is_ok)) continue;
    for (Parameters& params : points_between(series)) {
      wanted.insert(case_identity(series.name, params, series.allocator));
      std::erase_if(params, [&](const Parameter& param) {
        return std::ranges::count(targets_.names, param.name) == 0;
      });
      sizes.insert(params);
    }
  }
  std::vector<Case> extra;
  for (const Parameters& point : sizes) {
    std::vector<Axis> axes;
    for (const auto& [name, value] : point) axes.push_back({name, {value}});
    for (Case& spec : plan_with(axes).cases) {
      if (!wanted.contains(spec.identity())) continue;
      spec.repeats = 1;
      extra.push_back(std::move(spec));
    }
  }
  return extra;
}

void PredictionRuns::run_extra(const std::vector<Case>& extra, Results& results,
                               const std::function<void(const CaseResult&)>& on_left_out) const {
  const ScratchDirectory scratch;
  for (const Case& spec : extra) {
    if (is_out_of_time()) return;
    CaseResult result = run_case(spec, {scratch.path()});
    // A program may only take some sizes, such as powers of two. One that is killed is another
    // matter.
    if (result.outcome.status == Status::failed || result.outcome.status == Status::skipped) {
      on_left_out(result);
    } else {
      results.cases.push_back(std::move(result));
    }
  }
}

}  // namespace peakmark::forecast
