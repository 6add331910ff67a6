// High-water marks under the probe, without its share.
#include <algorithm>

#include "capture/assemble/steps.hpp"

namespace peakmark {
namespace {

std::int64_t last_share(const ProcessTrace& trace) {
  return trace.unrecorded_program ? 0 : trace.images.back()->header.residency.probe_bytes;
}

std::int64_t seen_bytes(const ProcessTrace& trace) {
  return trace.peak_rss_bytes.value_or(0) + last_share(trace);
}

/// Whether its parent waited for it, and saw no mark as high as this among its children.
bool is_known_to_be_below(std::int64_t mark, const ProcessTrace& trace,
                          const std::vector<ProcessTrace>& traces,
                          const std::vector<spawn::Report>& ended) {
  // The launcher hears of those that no parent waited for.
  if (std::ranges::count(ended, trace.pid, &spawn::Report::pid) != 0) return false;
  const auto parent = std::ranges::find(traces, trace.parent_pid, &ProcessTrace::pid);
  if (parent == traces.end() || !parent->was_seen_to_exit()) return false;
  const std::int64_t children_mark = parent->images.back()->header.residency.children_mark;
  return children_mark != 0 && children_mark < mark;
}

}  // namespace

std::optional<std::int64_t> work_out_peak_rss(std::vector<ProcessTrace>& traces,
                                              const std::vector<spawn::Report>& ended) {
  std::optional<std::int64_t> largest;
  std::int64_t seen_mark = 0;  // A probe has seen this, and taken its share off already.
  std::vector<ProcessTrace*> unseen_ends;
  for (ProcessTrace& trace : traces) {
    if (trace.sampled != nullptr) trace.peak_rss_bytes = trace.sampled->peak_rss_bytes;
    for (const Image* image : trace.images) {
      const record::Residency& residency = image->header.residency;
      seen_mark = std::max({seen_mark, residency.last_mark, residency.inherited_mark});
      if (residency.program_peak_bytes > trace.peak_rss_bytes.value_or(0)) {
        trace.peak_rss_bytes = residency.program_peak_bytes;
      }
    }
    largest = std::max(largest, trace.peak_rss_bytes);
    if (!trace.was_seen_to_exit()) unseen_ends.push_back(&trace);
  }

  // The kernel gives one mark for a process and all that it waited for. One that no probe saw is
  // that of a process which was killed or had no probe, or else it rose in the last destructors.
  const std::int64_t mark =
      std::ranges::max(ended, {}, &spawn::Report::peak_rss_bytes).peak_rss_bytes;
  if (mark <= seen_mark && largest) return largest;
  std::erase_if(unseen_ends, [&](const ProcessTrace* trace) {
    return is_known_to_be_below(mark, *trace, traces, ended);
  });
  ProcessTrace* owner = &*std::ranges::max_element(traces, {}, seen_bytes);
  constexpr std::int64_t kLastDestructorsBytes = 1 << 20;
  const bool is_near_seen = mark - seen_bytes(*owner) < kLastDestructorsBytes;
  if (!is_near_seen && !unseen_ends.empty()) {
    owner = std::ranges::max(unseen_ends, {},
                             [](const ProcessTrace* trace) { return seen_bytes(*trace); });
  }

  const std::optional<std::int64_t> bytes = mark - last_share(*owner);
  if (bytes <= 0) return largest;
  if (is_near_seen || unseen_ends.size() <= 1) {
    owner->peak_rss_bytes = std::max(owner->peak_rss_bytes, bytes);
  }
  return std::max(largest, bytes);
}

}  // namespace peakmark
