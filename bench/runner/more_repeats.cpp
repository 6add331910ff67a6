#include "runner/more_repeats.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/idle_passes.hpp"
#include "model/summary.hpp"

namespace peakmark {

void add_repeats(Case spec, int count, const RunContext& context, CaseResult& result) {
  spec.repeats = count;
  spec.repeats_only_noise = false;
  CaseResult more = run_case(spec, context);
  // The job has run before, so a high first pass is noise.
  if (std::exchange(more.has_idle_passes, false)) std::erase(more.warnings, kIdlePassesWarning);
  const auto peak_of = [](const CaseResult& batch) {
    return median(values_of(batch, metric::kPeakHeap)).value_or(0);
  };
  const double earlier_peak = peak_of(result);
  const double later_peak = peak_of(more);

  more.samples.insert(more.samples.begin(), result.samples.begin(), result.samples.end());
  for (const std::string& warning : result.warnings) more.warn(warning);
  // Each batch kept only its own median's profile.
  const bool is_earlier_nearer =
      std::abs(earlier_peak - peak_of(more)) < std::abs(later_peak - peak_of(more));
  if (more.outcome.status == Status::ok && is_earlier_nearer) {
    more.profile = std::move(result.profile);
  }
  if (!more.out_of_memory) more.out_of_memory = result.out_of_memory;
  result = std::move(more);
}

}  // namespace peakmark
