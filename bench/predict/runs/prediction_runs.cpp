#include "predict/runs/prediction_runs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/clock.hpp"
#include "model/available_memory.hpp"
#include "model/summary.hpp"
#include "predict/predict.hpp"
#include "predict/runs/sizes.hpp"
#include "runner/run_case.hpp"
#include "suite/complaints.hpp"
#include "suite/matrix.hpp"
#include "suite/values.hpp"

namespace peakmark::forecast {
namespace {

/// How many octaves below the target the pilot runs start, and end.
constexpr int kFirstPilotOctaves = 20;
constexpr int kLastPilotOctaves = 4;
constexpr std::int64_t kUsualAllowanceBytes = std::int64_t{1} << 30;
/// The rest is for peakmark, and for what a job takes between two looks at it.
constexpr double kShareOfAvailable = 0.8;

bool hit_a_limit(const CaseResult& result) {
  const Status status = result.outcome.status;
  return status == Status::timeout || status == Status::over_budget || result.out_of_memory;
}

double figure_of(const CaseResult& result, const char* name) {
  return median(values_of(result, name)).value_or(0);
}

CaseIdentity identity_of_run(const CaseResult& result) {
  return case_identity(result.name, result.params, result.allocator.name);
}

double volume_of(const Point& point) { return point[0] * point[1] * point[2]; }

/// Time grows as it did over the last two octaves, and at least in proportion.
double expected_seconds(const Series& series, const std::map<CaseIdentity, double>& seconds,
                        double reach) {
  const Series::Run& last = series.runs.back();
  const double last_seconds = seconds.at(identity_of_run(*last.result));
  double power = 1;
  for (const Series::Run& run : series.runs) {
    const double step = volume_of(last.at) / volume_of(run.at);
    if (step < 4) break;
    power = std::log(last_seconds / seconds.at(identity_of_run(*run.result))) / std::log(step);
  }
  return last_seconds * std::pow(reach, std::clamp(power, 1.0, 3.0));
}

/// The series' own prediction, or else in proportion to its largest run.
double expected_bytes(const Series& series, const Parameters& params, double reach) {
  std::vector<CaseResult> runs;
  for (const Series::Run& run : series.runs) runs.push_back(*run.result);
  std::vector<std::string> at;
  for (const auto& [name, value] : params) {
    if (std::ranges::count(series.parameters, name) != 0)
      at.push_back(fmt::format("{}={}", name, value));
  }
  const std::optional<Interval> host = predict(runs, parse_targets(at), {}).front().host_bytes;
  return host ? host->estimate : reach * figure_of(runs.back(), metric::kPeakFootprint);
}

}  // namespace

PredictionRuns::PredictionRuns(Request request, Targets targets, Allowance allowance,
                               std::optional<InputRows> input)
    : request_(std::move(request)),
      targets_(std::move(targets)),
      allowance_(allowance),
      input_(std::move(input)),
      started_ns_(now_ns()) {
  // The footprint and its holders must be those of one run.
  request_.settings["--stacks"] = request_.settings["--single-pass"] = "on";
  request_.settings.try_emplace("--repeats", "1");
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
  if (input_ && !given.contains(kRows)) input_->check_enough_to_pick();
  plan_ = plan_with(picked_axes(kLastPilotOctaves, 3, kFirstPilotOctaves));
  std::vector<CaseResult> unrun;
  for (const Case& spec : plan_.cases) {
    for (const std::string& name : spec.unused_params) {
      if (std::ranges::count(targets_.names, name) != 0) reject("--at", describe_unused(name));
    }
    if (input_) input_->check(spec);
    unrun.push_back({.name = spec.name, .params = spec.params, .allocator = spec.launch.allocator});
  }
  series_count_ = split_into_series(unrun, targets_).size();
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
  if (std::ranges::all_of(plan.cases, is_other)) return plan;
  std::erase_if(plan.cases, is_other);
  for (Case& spec : plan.cases) {
    if (input_) std::erase(spec.unused_params, kRows);
  }
  // If the time runs out, each setting then lacks only its largest sizes.
  std::ranges::stable_sort(plan.cases, {}, [&](const Case& spec) {
    return picks_sizes() ? volume_of(*point_of(spec.params, targets_.names)) : 0;
  });
  return plan;
}

std::vector<Case> PredictionRuns::cases_at(const Parameters& params) const {
  std::vector<Axis> axes;
  for (const auto& [name, value] : params) {
    if (std::ranges::count(targets_.names, name) != 0) axes.push_back({name, {value}});
  }
  std::vector<Case> cases = plan_with(axes).cases;
  for (Case& spec : cases) spec.repeats = 1;
  return cases;
}

std::vector<Axis> PredictionRuns::picked_axes(int octaves, int rungs, int most_octaves) const {
  std::vector<Axis> axes;
  for (const std::size_t dimension : picked_) {
    const Target target =
        std::ranges::max(targets_.all, {}, [&](const Target& one) { return one.point[dimension]; });
    Axis& axis = axes.emplace_back(Axis{targets_.names[dimension]});
    double size = target.point[dimension];
    if (input_ && axis.name == kRows) {
      size = std::min(size, std::ldexp(static_cast<double>(input_->count()), kLastPilotOctaves));
    }
    const double least = most_octaves == kFirstPilotOctaves ? 1 : size_below(size, most_octaves);
    for (int rung = rungs - 1; rung >= 0; --rung) {
      const double value = std::ldexp(size_below(size, octaves), -rung);
      if (value >= least)
        axis.values.push_back(spell_size(value, has_byte_unit(target.at[dimension])));
    }
  }
  return axes;
}

double PredictionRuns::seconds_left() const {
  return allowance_.seconds - to_seconds(now_ns() - started_ns_);
}

std::int64_t PredictionRuns::allowed_bytes(Purpose purpose) const {
  const auto available =
      static_cast<std::int64_t>(kShareOfAvailable * static_cast<double>(available_bytes()));
  const std::int64_t by_default = purpose == Purpose::settling ? available : kUsualAllowanceBytes;
  return std::min(allowance_.bytes.value_or(by_default), available);
}

CaseResult PredictionRuns::run_within(Case spec, double seconds, std::int64_t bytes,
                                      const std::function<void(double)>& on_progress) {
  const std::int64_t start_ns = now_ns();
  const CaseResult unrun = case_at_start(spec);
  RunContext context{scratch_.path(), on_progress};
  context.is_for_prediction = true;
  if (picks_sizes()) {
    // No clock holds the nanoseconds of an allowance of centuries.
    context.deadline_ns = start_ns + static_cast<std::int64_t>(std::min(seconds, 1e9) * 1e9);
    std::optional<std::int64_t>& limit = spec.launch.limits.footprint_bytes;
    limit = std::min(limit.value_or(bytes), bytes);
  }
  if (input_) context.prepare = input_->substitute(spec, scratch_.path(), context.deadline_ns);

  CaseResult result = seconds > 0 || !picks_sizes() ? run_case(spec, context) : unrun;
  seconds_[spec.identity()] = to_seconds(now_ns() - start_ns);
  if (result.samples.empty()) result.outcome.status = Status::timeout;
  // The allowance and the scratch file are no part of the job.
  if (result.outcome.status == Status::ok) result.limits = unrun.limits;
  result.command = unrun.command;
  if (input_) result.run_arguments.clear();
  return result;
}

CaseResult PredictionRuns::run(const Case& spec, Purpose purpose,
                               const std::function<void(double)>& on_progress) {
  if (auto pilot = pilots_.extract(spec.identity())) return std::move(pilot.mapped());
  return run_within(spec, seconds_left(), allowed_bytes(purpose), on_progress);
}

bool PredictionRuns::is_left_out(const CaseResult& result, Purpose purpose) const {
  if (picks_sizes() && hit_a_limit(result)) return true;
  // A program may only take some sizes, such as powers of two. One that is killed is another
  // matter.
  const Status status = result.outcome.status;
  return purpose != Purpose::ladder && (status == Status::failed || status == Status::skipped);
}

bool PredictionRuns::has_enough_sizes(const Results& results) const {
  try {
    return split_into_series(results.cases, targets_).size() == series_count_;
  } catch (const InputError&) {
    return false;
  }
}

PredictionRuns::Pilot PredictionRuns::run_pilot(const Plan& plan) {
  const double seconds = seconds_left() / 4;
  const std::int64_t bytes = allowed_bytes(Purpose::ladder);
  Pilot pilot;
  for (const Case& spec : plan.cases) {
    CaseResult result = run_within(spec, seconds - pilot.seconds, bytes, {});
    pilot.seconds += seconds_.at(spec.identity());
    if (result.outcome.status == Status::skipped) continue;
    if (result.outcome.status != Status::ok || hit_a_limit(result)) return {.failure = result};
    pilot.bytes = std::max({pilot.bytes, figure_of(result, metric::kPeakFootprint),
                            figure_of(result, metric::kPeakDevice)});
    pilots_[spec.identity()] = std::move(result);
  }
  return pilot;
}

bool PredictionRuns::pick_sizes(std::optional<CaseResult>& failure) {
  const auto dimensions = static_cast<int>(picked_.size());
  const int rungs = 6 - dimensions;
  // The rest of the ladder and the sizes between, none of which takes longer than its top.
  const double runs_to_come = std::pow(rungs, dimensions) - 1 + 4 * dimensions;
  std::optional<int> lowest;
  int top = 0;
  double last_bytes = 1;
  std::vector<Axis> tried;
  for (int octaves = kFirstPilotOctaves; octaves >= kLastPilotOctaves; octaves -= 2) {
    const std::vector<Axis> axes = picked_axes(octaves, 1, kFirstPilotOctaves);
    if (std::ranges::equal(std::exchange(tried, axes), axes, {}, &Axis::values, &Axis::values))
      continue;
    const Pilot pilot = run_pilot(plan_with(axes));
    if (pilot.failure) {
      failure = pilot.failure;
      if (lowest || hit_a_limit(*failure)) break;
      continue;  // A size may also be too small to run.
    }
    if (lowest && pilot.seconds * runs_to_come > seconds_left()) break;
    const double growth = lowest ? pilot.bytes / last_bytes : 1;
    if (!lowest) lowest = octaves;
    top = octaves;
    last_bytes = std::max(pilot.bytes, 1.0);
    if (pilot.bytes * growth > static_cast<double>(allowed_bytes(Purpose::ladder))) break;
  }
  if (!lowest) return false;
  const std::vector<Axis> axes = picked_axes(top, rungs, *lowest);
  if (std::ranges::any_of(axes, [](const Axis& axis) { return axis.values.size() < 3; }))
    return false;
  plan_ = plan_with(axes);
  return true;
}

std::vector<Case> PredictionRuns::cases_between(const Results& results) const {
  std::set<CaseIdentity> wanted;
  std::set<Parameters> points;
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
      points.insert(params);
    }
  }
  std::vector<Case> extra;
  for (const Parameters& point : points) {
    for (Case& spec : cases_at(point)) {
      if (wanted.contains(spec.identity())) extra.push_back(std::move(spec));
    }
  }
  return extra;
}

std::optional<SettlingRun> PredictionRuns::settling_run(const Results& results,
                                                        const Prediction& prediction) const {
  const std::optional<Decision>& decision = prediction.decision;
  if (!decision || decision->verdict != Fit::unknown || !decision->next_size) return std::nullopt;
  const auto axis = std::ranges::find(picked_, prediction.axis,
                                      [&](std::size_t place) { return targets_.names[place]; });
  const double size = std::min(*decision->next_size, prediction.target_size);
  const double reach = size / prediction.largest_measured_size;
  if (axis == picked_.end() || reach <= 1) return std::nullopt;

  const std::vector<Series> all = split_into_series(results.cases, targets_);
  const Series& series = *std::ranges::find_if(all, [&](const Series& one) {
    return one.name == prediction.name && one.allocator == prediction.allocator &&
           one.setting == prediction.params;
  });
  const Parameters params = point_beyond(series, *axis, size);
  const CaseIdentity identity = case_identity(series.name, params, series.allocator);
  const std::vector<Case> cases = cases_at(params);
  const auto spec = std::ranges::find(cases, identity, &Case::identity);
  if (spec == cases.end()) return std::nullopt;

  using enum SettlingRun::Obstacle;
  if (input_ && prediction.axis == kRows && size > static_cast<double>(input_->count())) {
    return SettlingRun{*spec, rows, size, static_cast<double>(input_->count())};
  }
  const double bytes = expected_bytes(series, params, reach);
  const std::int64_t most_bytes = allowed_bytes(Purpose::settling);
  if (const auto allowed = static_cast<double>(most_bytes); bytes > allowed) {
    return SettlingRun{*spec, memory, bytes, allowed, most_bytes != allowance_.bytes};
  }
  const double seconds = expected_seconds(series, seconds_, reach);
  const double left = std::max(seconds_left(), 0.0);
  return SettlingRun{*spec, seconds > left ? time : none, seconds, left};
}

}  // namespace peakmark::forecast
