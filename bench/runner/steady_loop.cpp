#include "runner/steady_loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "profile/enum_names.hpp"

namespace peakmark {
namespace {

// Iterations, or batches of them. They are fixed, so that an uneven loop gets the same figures on
// every machine.
constexpr std::int64_t kFew = 4;
/// Half and all of these, for a loop that is uneven or may still be filling a cache.
constexpr std::int64_t kSeveral = 64;
/// For a loop that looks even, but may allocate only now and then.
constexpr std::int64_t kMany = 1024;

/// Noise has no figures to keep, so it is averaged over as many as there is time for.
constexpr double kMostForNoise = 1 << 16;

/// The library's own default, so it would run as many.
constexpr double kMostSecondsForMany = 0.5;
constexpr double kMostSecondsForSeveral = 10;
constexpr double kMostGrowthBytes = 1 << 30;

struct Window {
  const LoopRun& fewer;
  const LoopRun& more;
  bool is_cut_short = false;
  bool has_peak_of_fewer = false;  ///< The peak must be that of a fixed count.

  [[nodiscard]] LoopFigures steady(const LoopFigures& before, const LoopFigures& after) const {
    LoopFigures figures;
    const auto iterations = static_cast<double>(more.iterations - fewer.iterations);
    for (const auto& [name, figure] : kLoopFigures) {
      figures.*figure = (after.*figure - before.*figure) / iterations;
    }
    figures.heap_bytes = has_peak_of_fewer ? before.heap_bytes : after.heap_bytes;
    return figures;
  }

  /// Whether each further batch can have done the same, and the peak rose only by what they kept.
  [[nodiscard]] bool is_even(std::int64_t batch) const {
    const double batches =
        static_cast<double>(more.iterations - fewer.iterations) / static_cast<double>(batch);
    const auto rise = [&](double LoopFigures::*of) { return more.total.*of - fewer.total.*of; };
    return batches > 0 && rise(&LoopFigures::heap_bytes) == rise(&LoopFigures::retained_bytes) &&
           std::ranges::all_of(kLoopFigures, [&](const auto& one) {
             return std::fmod(rise(one.second), batches) == 0;
           });
  }
};

/// Each run of one loop, by its iterations on each thread.
class LoopRuns {
 public:
  LoopRuns(const RunLoop& run, const Measurement& first) : run_(run) {
    runs_[first.loop->iterations / first.loop->threads] = {*first.loop, peak_heap_of(first)};
    runs_[0] = {};
  }

  /// Empty if a run failed, and then `fault` says how.
  std::optional<Window> window(std::int64_t fewer, std::int64_t more) {
    if (!has(fewer) || !has(more)) return std::nullopt;
    const Window found{runs_[fewer].loop, runs_[more].loop};
    if (found.more.iterations > found.fewer.iterations) return found;
    fault = "the benchmark ran no more iterations when it was asked to";
    return std::nullopt;
  }

  /// Whether another run of that length gives other figures.
  bool varies(const LoopRun& made) {
    const PassResult pass = run_(made.iterations / made.threads);
    const std::optional<LoopRun>& again = pass.measurement.loop;
    return again && again->unmeasured_reason.empty() && again->total != made.total;
  }

  /// For one iteration. A run's time has delays in it, so the best one tells.
  [[nodiscard]] double least_seconds() const {
    double least = HUGE_VAL;
    for (const auto& [iterations, run] : runs_) {
      if (iterations > 0)
        least = std::min(least, run.loop.seconds / static_cast<double>(iterations));
    }
    return least;
  }

  /// Of the whole process, in a run that has been made.
  [[nodiscard]] double peak_heap_bytes(std::int64_t iterations) const {
    return runs_.at(iterations).peak_heap_bytes;
  }

  std::string fault;

 private:
  struct Run {
    LoopRun loop;
    double peak_heap_bytes = 0;
  };

  static double peak_heap_of(const Measurement& measured) {
    return value_of(measured.metrics, metric::kPeakHeap).value_or(0);
  }

  bool has(std::int64_t iterations) {
    if (runs_.contains(iterations)) return true;
    const PassResult pass = run_(iterations);
    const Measurement& measured = pass.measurement;
    if (measured.outcome.status != Status::ok || !measured.loop) {
      fault = fmt::format("with {} iterations, the benchmark's status was {}", iterations,
                          name_of(measured.outcome.status));
      return false;
    }
    fault = measured.loop->unmeasured_reason;
    if (fault.empty()) runs_[iterations] = {*measured.loop, peak_heap_of(measured)};
    return fault.empty();
  }

  const RunLoop& run_;
  std::map<std::int64_t, Run> runs_;
};

std::optional<Window> choose_window(LoopRuns& runs, std::int64_t batch) {
  const auto window = [&](std::int64_t fewer, std::int64_t more) {
    return runs.window(fewer * batch, more * batch);
  };
  const auto seconds_for = [&](std::int64_t count) {
    return runs.least_seconds() * static_cast<double>(count * batch);
  };
  const auto is_settled = [&](const std::optional<Window>& found) {
    return found && found->is_even(batch) &&
           found->more.total.retained_bytes == found->fewer.total.retained_bytes;
  };
  // Most loops are quick and plain, and need no other run.
  if (seconds_for(kMany) <= kMostSecondsForMany) {
    if (const std::optional<Window> whole = window(1, kMany); is_settled(whole)) return whole;
  }
  const std::optional<Window> first = window(1, kFew);
  if (!first) return std::nullopt;
  const Window cut_short{first->fewer, first->more, true};
  if (is_settled(first)) {
    if (seconds_for(kMany) > kMostSecondsForMany) return cut_short;
    return window(kFew, kMany).value_or(cut_short);
  }
  const double growth_bytes =
      (runs.peak_heap_bytes(kFew * batch) - runs.peak_heap_bytes(batch)) / (kFew - 1) * kSeveral;
  if (seconds_for(kSeveral) > kMostSecondsForSeveral || growth_bytes > kMostGrowthBytes) {
    return cut_short;
  }
  return window(kSeveral / 2, kSeveral).value_or(cut_short);
}

/// From the longer of two runs to one that is at least twice as long again.
std::optional<Window> window_for_noise(LoopRuns& runs, const Window& found, std::int64_t batch) {
  const std::int64_t from = found.more.iterations / found.more.threads;
  const double batch_seconds = runs.least_seconds() * static_cast<double>(batch);
  const double count = std::min(kMostForNoise, kMostSecondsForMany / 2 / batch_seconds);
  return runs.window(from, std::max(2 * from, static_cast<std::int64_t>(count) * batch));
}

/// A benchmark that sets its own iterations may have input for no more, so it only gets fewer.
std::optional<Window> window_within(LoopRuns& runs, const LoopRun& whole) {
  const std::int64_t all = whole.iterations / whole.threads;
  if (const std::optional<Window> later_half = runs.window(whole.asked_iterations / 2, all)) {
    return later_half;
  }
  return runs.window(0, all);
}

void add_sites(const Window& window, Profile& profile) {
  StackWriter stacks(profile.stacks);
  std::map<std::vector<Frame>, LoopFigures> before = window.fewer.sites;
  std::map<std::vector<Frame>, LoopFigures> after = window.more.sites;
  for (const auto& [frames, figures] : before) after.try_emplace(frames);
  std::vector<LoopSite>& sites = profile.loop->sites;
  for (const auto& [frames, figures] : after) {
    const LoopFigures steady = window.steady(before[frames], figures);
    if (steady != LoopFigures()) sites.push_back({stacks.add(frames), steady});
  }
  std::ranges::stable_sort(sites, std::greater(), [](const LoopSite& site) {
    return std::max(site.figures.heap_bytes, site.figures.allocated_bytes);
  });
}

}  // namespace

void add_steady_loop(std::string_view name, const RunLoop& run, const std::optional<Loop>& earlier,
                     Measurement& first) {
  for (const auto& [metric_name, figure] : kLoopFigures) first.metrics[metric_name].reset();
  const auto give_up = [&](const std::string& reason) {
    first.warnings.push_back(fmt::format("The timed loop is not measured, because {}.", reason));
  };
  const LoopRun& whole = first.loop.value();
  if (!whole.unmeasured_reason.empty()) return give_up(whole.unmeasured_reason);

  // The library puts a count that the benchmark sets in its name.
  const bool is_fixed = whole.asked_iterations > 1 || name.find("/iterations:") != name.npos;
  const std::int64_t batch = is_fixed ? 1 : whole.iterations / whole.threads;
  LoopRuns runs(run, first);
  const std::optional<Window> found = is_fixed ? window_within(runs, whole)
                                      : earlier
                                          ? runs.window(earlier->fewer_iterations / whole.threads,
                                                        earlier->more_iterations / whole.threads)
                                          : choose_window(runs, batch);
  if (!found) return give_up(runs.fault);
  const bool starts_noise = !earlier && !found->is_even(batch) && runs.varies(found->more);
  Window window =
      starts_noise && !is_fixed ? window_for_noise(runs, *found, batch).value_or(*found) : *found;
  Loop& loop = first.profile.loop.emplace(earlier.value_or(
      Loop{whole.threads, batch, window.fewer.iterations, window.more.iterations,
           window.is_even(batch) && !starts_noise, starts_noise, found->is_cut_short}));
  loop.sites.clear();
  window.has_peak_of_fewer = loop.is_noisy && !is_fixed;

  const LoopFigures steady = window.steady(window.fewer.total, window.more.total);
  for (const auto& [metric_name, figure] : kLoopFigures) {
    const bool may_fall = figure == &LoopFigures::retained_bytes;
    first.metrics[metric_name] = may_fall ? steady.*figure : std::max(steady.*figure, 0.0);
  }
  // With no further iteration, a cache cannot be told from a leak.
  if (window.fewer.iterations == 0) first.metrics.erase(metric::kLoopRetained);
  if (first.profile.has_stacks) add_sites(window, first.profile);
}

}  // namespace peakmark
