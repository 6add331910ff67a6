#pragma once

#include <cstdint>

#include "predict/targets.hpp"
#include "suite/request.hpp"

namespace peakmark {

/// What peakmark may spend on sizes that it picks itself.
struct Allowance {
  double seconds = 0;
  std::int64_t bytes = 0;
};

/// Measures what a prediction needs. Each step throws InputError.
class PredictionRuns {
 public:
  /// Checks all that can be known before anything runs.
  PredictionRuns(Request request, forecast::Targets targets, Allowance allowance);

  /// With stand-ins for the sizes that are yet to be picked.
  [[nodiscard]] const Plan& plan() const { return plan_; }

  /// Whatever is thrown, `results` has the runs that finished. Needs an InterruptWatch.
  void run_ladder(Results& results, const std::function<void(const CaseResult&)>& on_finished);
  void run_sizes_between(Results& results) const;

 private:
  /// With these values in place of the request's.
  [[nodiscard]] Plan plan_with(const std::vector<Axis>& axes) const;
  /// A size for each parameter that peakmark picks, or a ladder of them up to it.
  [[nodiscard]] std::vector<Axis> picked_axes(int level, int rungs, int lowest_level) const;
  void pick_ladder();
  [[nodiscard]] bool is_out_of_time() const;

  Request request_;
  forecast::Targets targets_;
  Allowance allowance_;
  std::vector<std::size_t> picked_;  ///< The places in the targets' names that -p does not give.
  Plan plan_;
  double started_seconds_;
};

}  // namespace peakmark
