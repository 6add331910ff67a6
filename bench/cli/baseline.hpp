#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/comparison_files.hpp"
#include "cli/results_output.hpp"
#include "suite/request.hpp"

namespace peakmark {

/// The flags of `run` that compare it with earlier results.
struct BaselineFlags {
  std::string file;  ///< Empty for no comparison.
  std::optional<std::string> max_repeats;
  ComparisonOutputs outputs;
};

/// What `run --baseline` adds to a run. All that can be wrong with it is found before a case runs.
class Baseline {
 public:
  /// Throws InputError.
  Baseline(BaselineFlags flags, const std::vector<std::string>& tolerances);

  /// Sites can only be compared if the new run records them too.
  [[nodiscard]] bool has_stacks() const;

  /// For a run that is only a part of the matrix, so that the rest is not missing.
  void keep_only_cases_of(const Plan& plan);
  /// The same for a filter. A case that `whole` lacks too has been removed, and is missing.
  void leave_out_filtered(const Plan& plan, const Plan& whole);

  /// Never the baseline itself. Throws InputError.
  [[nodiscard]] ResultsOutput output_for(const std::string& chosen, const Plan& plan) const;

  /// Doubles the repeats of each inconclusive case until it is settled or has the most allowed.
  void settle(const Plan& plan, Results& results) const;

  /// Prints and saves the comparison, and gives its exit code.
  [[nodiscard]] int report(const Results& results, const std::filesystem::path& output) const;

 private:
  BaselineFlags flags_;
  std::optional<int> max_repeats_;
  Results base_;
  Rules rules_;  ///< The new cases have them saved, but a missing one has not.
};

}  // namespace peakmark
