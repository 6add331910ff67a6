#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "base/scratch_directory.hpp"
#include "predict/prediction.hpp"
#include "predict/runs/input_rows.hpp"
#include "predict/targets.hpp"
#include "suite/request.hpp"

namespace peakmark::forecast {

/// What peakmark may spend on sizes that it picks itself.
struct Allowance {
  double seconds = 0;
  std::optional<std::int64_t> bytes;  ///< Of footprint. Empty unless the user gave it.
};

/// Why a size is run.
enum class Purpose { ladder, between, settling };

/// The run that would settle a verdict.
struct SettlingRun {
  enum class Obstacle { none, time, memory, rows };

  Case spec;
  Obstacle obstacle = Obstacle::none;
  double needed = 0;  ///< The seconds, bytes or rows of the obstacle.
  double allowed = 0;
  bool is_machine_full = false;  ///< What is available set the memory, not the allowance.
};

/// Decides which sizes a prediction needs, and runs them. Each step throws InputError, and those
/// that run a case need an InterruptWatch.
class PredictionRuns {
 public:
  /// Checks all that can be known before anything runs. With `input`, each run gets its first rows.
  PredictionRuns(Request request, Targets targets, Allowance allowance,
                 std::optional<InputRows> input);

  /// Smallest first, with stand-ins for the sizes that are yet to be picked.
  [[nodiscard]] const Plan& plan() const { return plan_; }

  /// Whether -p leaves any sizes to pick_sizes(). Only then does the allowance hold.
  [[nodiscard]] bool picks_sizes() const { return !picked_.empty(); }
  /// The most that a run may take, as things stand on the machine.
  [[nodiscard]] std::int64_t allowed_bytes(Purpose purpose) const;
  /// Climbs from tiny sizes until the next would break the allowance. False if it finds no three;
  /// `failure` is then the last pilot run that failed, if any did.
  [[nodiscard]] bool pick_sizes(std::optional<CaseResult>& failure);

  /// The extra runs, which look for steps between the sizes that have run.
  [[nodiscard]] std::vector<Case> cases_between(const Results& results) const;
  /// Empty unless a larger run of a size that peakmark picks would help the prediction's verdict.
  [[nodiscard]] std::optional<SettlingRun> settling_run(const Results& results,
                                                        const Prediction& prediction) const;

  [[nodiscard]] CaseResult run(const Case& spec, Purpose purpose,
                               const std::function<void(double)>& on_progress);
  /// Whether the run says more about the choice of its size than about the job.
  [[nodiscard]] bool is_left_out(const CaseResult& result, Purpose purpose) const;
  /// Whether each setting of the plan has enough sizes among the results.
  [[nodiscard]] bool has_enough_sizes(const Results& results) const;

 private:
  /// One run of each setting at one size.
  struct Pilot {
    double seconds = 0;
    double bytes = 0;
    std::optional<CaseResult> failure;
  };

  /// With these values in place of the request's.
  [[nodiscard]] Plan plan_with(const std::vector<Axis>& axes) const;
  /// The cases of every setting at the point that `params` has.
  [[nodiscard]] std::vector<Case> cases_at(const Parameters& params) const;
  /// For each parameter that peakmark picks, sizes that double up to `octaves` below its target.
  [[nodiscard]] std::vector<Axis> picked_axes(int octaves, int rungs, int most_octaves) const;
  [[nodiscard]] double seconds_left() const;
  [[nodiscard]] Pilot run_pilot(const Plan& plan);
  [[nodiscard]] CaseResult run_within(Case spec, double seconds, std::int64_t bytes,
                                      const std::function<void(double)>& on_progress);

  Request request_;
  Targets targets_;
  Allowance allowance_;
  std::optional<InputRows> input_;
  std::vector<std::size_t> picked_;  ///< The places in the targets' names that -p does not give.
  Plan plan_;
  std::size_t series_count_ = 0;
  std::int64_t started_ns_;
  ScratchDirectory scratch_;
  std::map<CaseIdentity, CaseResult> pilots_;  ///< The ladder need not run them again.
  std::map<CaseIdentity, double> seconds_;     ///< What each run took, with its set-up.
};

}  // namespace peakmark::forecast
