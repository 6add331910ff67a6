#include "predict/process_tree.hpp"

#include <algorithm>
#include <cmath>

#include "model/summary.hpp"

namespace peakmark::forecast {
namespace {

/// A process with less, such as a shell, is not counted as a worker.
constexpr double kLeastWorkerBytes = 64 << 10;
constexpr double kNotableShare = 0.05;
/// Below this share of all the peaks, the processes take turns, as in `make -j`.
constexpr double kTurnsShare = 1.0 / 3;
constexpr double kSamplingDoubt = 1.25;
constexpr double kLeastTreeMargin = 1.03;
constexpr double kCodeBytes = 4 << 20;

/// The processes' peaks in one run, and the most that a sample saw them hold at once.
struct ProcessPeaks {
  double largest = 0;
  double second = 0;
  double sum = 0;
  double count = 0;
  double seen = 0;
};

double median_of(const CaseResult& result, const char* name) {
  return median(values_of(result, name)).value_or(0);
}

ProcessPeaks peaks_of(const CaseResult& result, bool goes_by_rss) {
  ProcessPeaks peaks;
  for (const Process& process : result.profile.processes) {
    const auto own = [&](const char* name) {
      return std::max(value_of(process.metrics, name).value_or(0), 0.0);
    };
    const double bytes = goes_by_rss || !process.unmeasured_reason.empty()
                             ? own(metric::kPeakRss)
                             : own(metric::kPeakHeap) + own(metric::kPeakMapped);
    peaks.second = std::max(peaks.second, std::min(peaks.largest, bytes));
    peaks.largest = std::max(peaks.largest, bytes);
    peaks.sum += bytes;
    peaks.count += bytes >= kLeastWorkerBytes ? 1 : 0;
  }
  double seen = median_of(result, goes_by_rss ? metric::kPeakTreePss : metric::kPeakTreeHeap);
  for (const TimelinePoint& point : result.profile.timeline) {
    seen = std::max(seen, static_cast<double>(point.heap_bytes.value_or(0)) +
                              static_cast<double>(point.mapped_bytes.value_or(0)));
  }
  peaks.seen = std::clamp(seen, peaks.largest, peaks.sum);
  return peaks;
}

/// As for a static program, or children that write to the heap that they inherited.
bool requests_tell_too_little(const CaseResult& result) {
  const double explained =
      std::max(peaks_of(result, false).sum, median_of(result, metric::kPeakRss));
  return values_of(result, metric::kPeakHeap).empty() ||
         median_of(result, metric::kPeakTreePss) > kSamplingDoubt * explained + kCodeBytes;
}

}  // namespace

ProcessTree::ProcessTree(const Series& series) {
  const bool goes_by_rss = requests_tell_too_little(*series.runs.back().result);
  std::vector<ProcessPeaks> all_peaks;
  for (const Series::Run& run : series.runs) {
    const ProcessPeaks& peaks = all_peaks.emplace_back(peaks_of(*run.result, goes_by_rss));
    if (all_peaks.size() <= series.runs.size() / 2 || peaks.second == 0) continue;
    were_seen_together_ |= peaks.seen - peaks.largest >= peaks.second / 4;
    has_large_others_ |= peaks.sum - peaks.largest > kNotableShare * peaks.largest;
    seen_share_ = std::max(seen_share_, peaks.seen / peaks.sum);
    seen_factor_ = std::max(seen_factor_, peaks.seen / peaks.largest);
  }
  if (!were_seen_together_) return;
  const auto law_of = [&](double (*figure)(const ProcessPeaks&)) {
    Observations observations;
    for (std::size_t i = 0; i < all_peaks.size(); ++i) {
      observations.push_back({series.runs[i].at, figure(all_peaks[i])});
    }
    return find_law(observations);
  };
  largest_ = law_of([](const ProcessPeaks& peaks) { return peaks.largest; });
  others_ = law_of([](const ProcessPeaks& peaks) { return peaks.sum - peaks.largest; });
  sum_ = law_of([](const ProcessPeaks& peaks) { return peaks.sum; });
  count_ = law_of([](const ProcessPeaks& peaks) { return peaks.count; });
  seen_ = law_of([](const ProcessPeaks& peaks) { return peaks.seen; });
}

double ProcessTree::most_bytes_at(const Point& point) const {
  const double all = sum_.at(point).high;
  return seen_share_ < kTurnsShare ? std::min(all, kSamplingDoubt * seen_.at(point).high) : all;
}

double ProcessTree::most_factor_at(const Point& point) const {
  const double largest = std::max(largest_.at(point).low, 1.0);
  const double by_bytes =
      std::min(most_bytes_at(point) / largest, 1 + others_.at(point).high / largest);
  return std::min(by_bytes, std::max(count_.at(point).high, seen_factor_));
}

std::optional<Interval> ProcessTree::whole_job(const Interval& largest, const Point& point) const {
  if (!were_seen_together_)
    return Interval{largest.estimate, largest.low, largest.high * seen_factor_};

  // The totals' laws miss a site that is tiny today, so the largest process is scaled up too.
  Interval job = largest;
  job.high *= std::max(most_factor_at(point), 1.0);
  const double by_totals =
      std::min(kLeastTreeMargin * most_bytes_at(point), largest.high + others_.at(point).high);
  // Totals that follow no law are still bounded by the number of processes.
  if (std::isfinite(by_totals)) job.high = std::max(job.high, by_totals);
  if (!std::isfinite(job.high)) return std::nullopt;

  const Interval sum = sum_.at(point);
  const Interval seen = seen_.at(point);
  double total = sum.estimate * seen_share_;
  if (seen_.shape != Law::Shape::none) total = std::min(total, seen.estimate);
  const double factor = total / std::max(largest_.at(point).estimate, 1.0);
  job.estimate *= std::clamp(factor, 1.0, seen_factor_);
  job.estimate = std::min(std::max(job.estimate, total), job.high);
  const double least = std::min(sum.low * seen_share_, seen.low) / kSamplingDoubt;
  job.low = std::min(std::max(job.low, least), job.estimate);
  return job;
}

std::optional<std::string> ProcessTree::assumption(const Point& target) const {
  if (!were_seen_together_) {
    if (!has_large_others_) return std::nullopt;
    return "No sample saw its large processes together, so they are taken to follow each other.";
  }
  const double factor = most_factor_at(target);
  if (!std::isfinite(factor)) return "No law fits what its processes hold together.";
  if (factor <= 1 + kNotableShare) return std::nullopt;
  return "Host memory is that of all its processes together. Each other peak is one process's.";
}

}  // namespace peakmark::forecast
