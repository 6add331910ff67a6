#include "capture/assemble/peak_rss.hpp"

#include <algorithm>

namespace peakmark {
namespace {

std::optional<std::int64_t> observed_peak(const Life& life) {
  std::optional<std::int64_t> peak;
  if (life.sampled != nullptr) peak = life.sampled->peak_rss_bytes;
  for (const Image* image : life.images) {
    const std::int64_t bytes = image->header.residency.program_peak_bytes;
    if (bytes > peak.value_or(0)) peak = bytes;
  }
  return peak;
}

std::int64_t last_share(const Life& life) {
  if (life.unrecorded_program || life.images.empty()) return 0;
  return life.images.back()->header.residency.probe_bytes;
}

/// A mark up to this one was seen by a probe, which has taken its share off already.
std::int64_t highest_seen_mark(const std::vector<Life>& lives) {
  std::int64_t mark = 0;
  for (const Life& life : lives) {
    for (const Image* image : life.images) {
      const record::Residency& residency = image->header.residency;
      mark = std::max({mark, residency.last_mark, residency.inherited_mark});
    }
  }
  return mark;
}

}  // namespace

PeakRss work_out_peak_rss(const std::vector<Life>& lives, const std::vector<spawn::Report>& ended) {
  PeakRss peaks;
  std::vector<std::size_t> unseen_ends;
  for (const Life& life : lives) {
    if (!life.was_seen_to_exit()) unseen_ends.push_back(peaks.of_life.size());
    peaks.largest = std::max(peaks.largest, peaks.of_life.emplace_back(observed_peak(life)));
  }
  if (ended.empty()) return peaks;

  // The kernel gives one mark for a process and all that it waited for. One that no probe saw is
  // that of a process which was killed or had no probe, or else it rose in the last destructors.
  const spawn::Report& highest =
      *std::ranges::max_element(ended, {}, &spawn::Report::peak_rss_bytes);
  if (highest.peak_rss_bytes <= highest_seen_mark(lives) && peaks.largest) return peaks;
  const auto seen_bytes = [&](std::size_t index) {
    return peaks.of_life[index].value_or(0) + last_share(lives[index]);
  };
  std::size_t owner = 0;
  for (std::size_t index = 1; index < lives.size(); ++index) {
    if (seen_bytes(index) > seen_bytes(owner)) owner = index;
  }
  constexpr std::int64_t kLastDestructorsBytes = 1 << 20;
  const bool is_near_seen = highest.peak_rss_bytes - seen_bytes(owner) < kLastDestructorsBytes;
  if (!is_near_seen && !unseen_ends.empty()) owner = std::ranges::max(unseen_ends, {}, seen_bytes);

  const std::optional<std::int64_t> bytes = highest.peak_rss_bytes - last_share(lives[owner]);
  if (bytes <= 0) return peaks;
  peaks.largest = std::max(peaks.largest, bytes);
  if (is_near_seen || unseen_ends.size() <= 1) {
    peaks.of_life[owner] = std::max(peaks.of_life[owner], bytes);
  }
  return peaks;
}

}  // namespace peakmark
