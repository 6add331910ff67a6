#include "predict/predict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/names.hpp"
#include "model/summary.hpp"
#include "predict/assumptions.hpp"
#include "predict/explanation.hpp"

namespace peakmark::forecast {
namespace {

const CaseResult* failed_run(const Series& series) {
  for (const Series::Run& run : series.runs) {
    if (run.result->outcome.status != Status::ok) return run.result;
  }
  return nullptr;
}

/// A size that fails may be just where the memory runs out, so the others cannot speak for it.
void give_up(const CaseResult& failed, const std::optional<Budget>& budget,
             Prediction& prediction) {
  const std::string reason = fmt::format("The run of {} ended as '{}'.", case_label(failed),
                                         name_of(failed.outcome.status));
  for (const auto& [memory, name] : kPredictedPeaks) {
    prediction.metrics.push_back({.name = name, .unknown_reason = reason});
  }
  prediction.assumptions = {fmt::format("{} Nothing is predicted from a failed run.", reason)};
  if (!budget) return;
  prediction.decision = {.budget_bytes = budget->bytes,
                         .memory = budget->memory,
                         .next_step = "Make that run succeed, or leave its size out."};
}

/// At the largest point at which every setting of the case that went well was measured.
std::optional<double> comparable_time(const Series& series, const std::vector<Series>& all) {
  for (std::size_t i = series.runs.size(); i-- > 0;) {
    const auto has_point = [&](const Series& other) {
      return other.name != series.name || failed_run(other) != nullptr ||
             std::ranges::count(other.runs, series.runs[i].at, &Series::Run::at) != 0;
    };
    if (std::ranges::all_of(all, has_point)) {
      return median(values_of(*series.runs[i].result, metric::kWall));
    }
  }
  return std::nullopt;
}

Prediction predict_one(const Series& series, const SiteNames& names, const Target& target,
                       const std::optional<Budget>& budget) {
  const Question question{series, names, target.point};
  Prediction prediction{.name = series.name,
                        .allocator = series.allocator,
                        .params = series.setting,
                        .at = target.at,
                        .axis = series.parameters[question.axis],
                        .is_axis_in_bytes = is_in_bytes(series, target.at[question.axis]),
                        .target_size = target.point[question.axis],
                        .largest_measured_size = series.top[question.axis]};
  if (const CaseResult* const failed = failed_run(series)) {
    give_up(*failed, budget, prediction);
    return prediction;
  }
  const Estimators estimators(question);
  for (const Estimator* estimator : estimators.all()) {
    prediction.metrics.push_back(explain(*estimator, question));
  }
  if (budget) prediction.decision = decide(*budget, estimators, question);
  prediction.host_bytes = estimators.footprint.at(target.point);
  if (prediction.host_bytes) {
    prediction.scheduler_memory = scheduler_memory(*prediction.host_bytes, prediction.decision);
  }
  prediction.assumptions =
      assumptions_of(series, target, estimators, budget.value_or(Budget()).memory);
  return prediction;
}

}  // namespace

std::vector<Prediction> predict(const std::vector<CaseResult>& runs, const Targets& targets,
                                const std::optional<Budget>& budget) {
  const std::vector<Series> all = split_into_series(runs, targets);
  std::vector<Prediction> predictions;
  for (const Series& series : all) {
    std::vector<const StackTable*> tables;
    for (const Series::Run& run : series.runs) tables.push_back(&run.result->profile.stacks);
    const SiteNames names(tables);
    for (const Target& target : targets.all) {
      predictions.push_back(predict_one(series, names, target, budget));
      if (failed_run(series) == nullptr) {
        predictions.back().wall_seconds = comparable_time(series, all);
      }
    }
  }
  mark_fastest(predictions);
  return predictions;
}

}  // namespace peakmark::forecast
