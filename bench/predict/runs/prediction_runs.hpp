#pragma once

#include <cstdint>
#include <functional>

#include "predict/targets.hpp"
#include "suite/request.hpp"

namespace peakmark::forecast {

/// What peakmark may spend on sizes that it picks itself.
struct Allowance {
  double seconds = 0;
  std::int64_t bytes = 0;
};

/// Decides which sizes a prediction needs. Each step throws InputError, and those that run a case
/// need an InterruptWatch.
class PredictionRuns {
 public:
  /// Checks all that can be known before anything runs.
  PredictionRuns(Request request, Targets targets, Allowance allowance);

  /// With stand-ins for the sizes that are yet to be picked.
  [[nodiscard]] const Plan& plan() const { return plan_; }

  /// Whether -p leaves any sizes to pick_sizes().
  [[nodiscard]] bool picks_sizes() const { return !picked_.empty(); }
  /// Climbs from tiny sizes, one pass each, until the next would break the allowance. False if it
  /// finds no three; `failure` is then the last pilot run that failed, if any did.
  [[nodiscard]] bool pick_sizes(std::optional<CaseResult>& failure);

  /// The extra runs, which look for steps between the sizes that have run.
  [[nodiscard]] std::vector<Case> cases_between(const Results& results) const;
  /// Adds as many as there is time for to `results`.
  void run_extra(const std::vector<Case>& extra, Results& results,
                 const std::function<void(const CaseResult&)>& on_left_out) const;

 private:
  /// With these values in place of the request's.
  [[nodiscard]] Plan plan_with(const std::vector<Axis>& axes) const;
  /// For each parameter that peakmark picks, sizes that double up to `octaves` below its target.
  [[nodiscard]] std::vector<Axis> picked_axes(int octaves, int rungs, int most_octaves) const;
  [[nodiscard]] double seconds_left() const;
  [[nodiscard]] bool is_out_of_time() const { return picks_sizes() && seconds_left() < 0; }

  Request request_;
  Targets targets_;
  Allowance allowance_;
  std::vector<std::size_t> picked_;  ///< The places in the targets' names that -p does not give.
  Plan plan_;
  std::int64_t started_ns_;
};

}  // namespace peakmark::forecast
