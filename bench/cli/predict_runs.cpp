#include "cli/predict_runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <set>
#include <utility>

#include "base/scratch_directory.hpp"
#include "cli/run_plan.hpp"
#include "model/names.hpp"
#include "model/summary.hpp"
#include "predict/ladder.hpp"
#include "present/terminal/terminal.hpp"
#include "present/wording/wording.hpp"
#include "runner/run_case.hpp"
#include "suite/complaints.hpp"
#include "suite/values.hpp"

namespace peakmark {

using namespace forecast;

namespace {

/// A ladder and the sizes between its rungs take at most this many times one pass of the top rung.
constexpr double kPassesForOneRepeat = 18;
constexpr double kPassesForThreeRepeats = 38;

double now_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// As far as split_into_series() looks.
std::vector<CaseResult> unrun_results(const Plan& plan) {
  std::vector<CaseResult> results;
  results.reserve(plan.cases.size());
  for (const Case& spec : plan.cases) {
    results.push_back(
        {.name = spec.name, .params = spec.params, .allocator = spec.launch.allocator});
  }
  return results;
}

/// One pass of each setting at one size.
struct Scouting {
  double seconds = 0;
  double bytes = 0;
  std::string fault;  ///< Empty if all went well.
  bool is_over_allowance = false;
};

Scouting scout(const Plan& plan, const Allowance& left) {
  const ScratchDirectory scratch;
  Scouting found;
  const double start = now_seconds();
  for (Case spec : plan.cases) {
    spec.repeats = 1;
    spec.has_unprobed_pass = false;
    Limits& limits = spec.launch.limits;
    const double seconds = std::max(left.seconds - (now_seconds() - start), 0.1);
    limits.timeout_seconds = std::min(limits.timeout_seconds.value_or(seconds), seconds);
    limits.heap_bytes = std::min(limits.heap_bytes.value_or(left.bytes), left.bytes);
    limits.rss_bytes = std::min(limits.rss_bytes.value_or(left.bytes), left.bytes);
    limits.device_bytes = std::min(limits.device_bytes.value_or(left.bytes), left.bytes);
    const CaseResult result = run_case(spec, {scratch.path()});
    const Status status = result.outcome.status;
    if (status == Status::skipped) continue;
    if (status != Status::ok) {
      found.fault = fmt::format("{} {}. {}", case_label(result), describe_outcome(result),
                                result.reason.empty() ? result.output_tail : result.reason);
      found.is_over_allowance = status == Status::timeout || status == Status::over_budget;
      break;
    }
    for (const char* name : {metric::kPeakHeap, metric::kPeakRss, metric::kPeakDevice}) {
      found.bytes = std::max(found.bytes, median(values_of(result, name)).value_or(0));
    }
  }
  found.seconds = now_seconds() - start;
  return found;
}

void check_used(const Plan& plan, const ParameterNames& names) {
  for (const Case& spec : plan.cases) {
    for (const std::string& warning : spec.warnings) {
      for (const std::string& name : names) {
        if (warning.find(fmt::format("{{{}}}", name)) != std::string::npos) reject("--at", warning);
      }
    }
  }
}

}  // namespace

PredictionRuns::PredictionRuns(Request request, Targets targets, Allowance allowance)
    : request_(std::move(request)),
      targets_(std::move(targets)),
      allowance_(allowance),
      started_seconds_(now_seconds()) {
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
  plan_ = plan_with(picked_axes(kHighestScoutLevel, 3, kLowestScoutLevel));
  check_used(plan_, targets_.names);
  static_cast<void>(split_into_series(unrun_results(plan_), targets_));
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

std::vector<Axis> PredictionRuns::picked_axes(int level, int rungs, int lowest_level) const {
  std::vector<Axis> axes;
  for (const std::size_t dimension : picked_) {
    const Target target =
        std::ranges::max(targets_.all, {}, [&](const Target& one) { return one.point[dimension]; });
    const std::string& typed = target.at[dimension].value;
    const double size = target.point[dimension];
    const double least = lowest_level == kLowestScoutLevel ? 1 : scout_size(size, lowest_level);
    Axis& axis = axes.emplace_back(Axis{targets_.names[dimension]});
    for (const double rung : ladder_to(scout_size(size, level), least, rungs)) {
      axis.values.push_back(spell_size(rung, typed.ends_with('B') || typed.ends_with('b')));
    }
  }
  return axes;
}

/// Climbs from tiny sizes, one pass each, until the next would break the allowance.
void PredictionRuns::pick_ladder() {
  const Terminal log(stderr);
  log.line(fmt::format("Picking sizes that take at most {} and {} in all.",
                       format_bytes(static_cast<double>(allowance_.bytes)),
                       format_seconds(allowance_.seconds)));
  const auto seconds_left = [&] { return allowance_.seconds - (now_seconds() - started_seconds_); };
  const auto dimensions = static_cast<double>(picked_.size());
  std::optional<int> lowest;
  int top = 0;
  Scouting last;
  std::string fault;
  std::vector<std::string> tried;
  for (int level = kLowestScoutLevel; level >= kHighestScoutLevel; level -= 2) {
    const std::vector<Axis> axes = picked_axes(level, 1, kLowestScoutLevel);
    std::vector<std::string> values;
    values.reserve(axes.size());
    for (const Axis& axis : axes) values.push_back(axis.values[0]);
    if (std::exchange(tried, values) == values) continue;
    const Scouting found = scout(plan_with(axes), {seconds_left() / 4, allowance_.bytes});
    if (!found.fault.empty()) {
      fault = found.fault;
      // A size may also be too small to run.
      if (lowest || found.is_over_allowance) break;
      continue;
    }
    const bool is_affordable = found.seconds * kPassesForOneRepeat * dimensions <= seconds_left();
    if (lowest && !is_affordable) break;
    const double growth = lowest ? found.bytes / std::max(last.bytes, 1.0) : 1;
    if (!lowest) lowest = level;
    top = level;
    last = found;
    if (found.bytes * growth > static_cast<double>(allowance_.bytes)) break;
  }
  const std::vector<Axis> axes =
      picked_axes(top, 6 - static_cast<int>(picked_.size()), lowest.value_or(0));
  const auto is_short = [](const Axis& axis) { return axis.values.size() < 3; };
  if (!lowest || std::ranges::any_of(axes, is_short)) {
    throw InputError(fmt::format(
        "Found no three sizes that run within the allowance. Give them with -p, or raise "
        "--time-allowance or --memory-allowance.{}{}",
        fault.empty() ? "" : "\n", fault));
  }
  if (last.seconds * kPassesForThreeRepeats * dimensions > seconds_left()) {
    request_.settings.try_emplace("--repeats", "1");
  }
  plan_ = plan_with(axes);
}

bool PredictionRuns::is_out_of_time() const {
  return !picked_.empty() && now_seconds() - started_seconds_ > allowance_.seconds;
}

void PredictionRuns::run_ladder(Results& results,
                                const std::function<void(const CaseResult&)>& on_finished) {
  if (!picked_.empty()) pick_ladder();
  run_plan(plan_, {}, {}, results, on_finished);
}

void PredictionRuns::run_sizes_between(Results& results) const {
  std::set<CaseIdentity> wanted;
  std::set<Parameters> sizes;
  const auto is_ok = [](const forecast::Series::Run& run) {
    return run.result->outcome.status == Status::ok;
  };
  for (const forecast::Series& series : split_into_series(results.cases, targets_)) {
    if (!std::ranges::all_of(series.runs, is_ok)) continue;
    for (Parameters& params : points_between(series, targets_.names)) {
      wanted.insert(case_identity(series.name, params, series.allocator));
      std::erase_if(params, [&](const Parameter& param) {
        return std::ranges::count(targets_.names, param.name) == 0;
      });
      sizes.insert(params);
    }
  }
  Plan extra;
  for (const Parameters& point : sizes) {
    std::vector<Axis> axes;
    for (const auto& [name, value] : point) axes.push_back({name, {value}});
    for (Case& spec : plan_with(axes).cases) {
      if (!wanted.contains(case_identity(spec.name, spec.params, spec.launch.allocator.name))) {
        continue;
      }
      spec.repeats = 1;
      extra.cases.push_back(std::move(spec));
    }
  }
  if (extra.cases.empty() || is_out_of_time()) return;

  const Terminal log(stderr);
  log.line(fmt::format("Looking for steps at {} in between.", counted(extra.cases.size(), "size")));
  const ScratchDirectory scratch;
  for (const Case& spec : extra.cases) {
    if (is_out_of_time()) return;
    CaseResult result = run_case(spec, {scratch.path()});
    // A program may only take some sizes, such as powers of two. One that is killed is another
    // matter.
    if (result.outcome.status == Status::failed || result.outcome.status == Status::skipped) {
      log.line(fmt::format("Left out {}, which {}.", case_label(result), describe_outcome(result)),
               Style::warning);
    } else {
      results.cases.push_back(std::move(result));
    }
  }
}

}  // namespace peakmark
