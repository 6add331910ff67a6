#include "formats/heap_replay.hpp"

#include <algorithm>

#include "formats/compression.hpp"

namespace peakmark {

Site& HeapReplay::touch(Tally& tally) const {
  if (tally.epoch != epoch_) tally.site.bytes_at_peak = tally.site.leaked_bytes;
  tally.epoch = epoch_;
  return tally.site;
}

void HeapReplay::allocate(Tally& tally, std::int64_t bytes) {
  constexpr std::int64_t kMostBytes = std::int64_t{1} << 62;
  if (bytes > kMostBytes - allocated_bytes_) throw DamagedContent("the sizes are too large");
  allocated_bytes_ += bytes;
  Site& site = touch(tally);
  ++site.allocations;
  site.allocated_bytes += bytes;
  site.leaked_bytes += bytes;
  site.highest_bytes = std::max(site.highest_bytes, site.leaked_bytes);
  live_bytes_ += bytes;
  highest_since_point_ = std::max(highest_since_point_, live_bytes_);
  if (live_bytes_ <= peak_bytes_) return;
  peak_bytes_ = live_bytes_;
  ++epoch_;
}

void HeapReplay::release(Tally& tally, std::int64_t bytes) {
  touch(tally).leaked_bytes -= bytes;
  live_bytes_ -= bytes;
}

void HeapReplay::mark_time(double seconds) {
  seconds_ = std::max(seconds_, seconds);
  timeline_.add({.seconds = seconds_, .heap_bytes = highest_since_point_});
  highest_since_point_ = live_bytes_;
}

std::vector<Site> HeapReplay::sites() {
  std::vector<Site> sites;
  for (auto& [stack, tally] : tallies_) {
    if (tally.site.allocations > 0) sites.emplace_back(touch(tally)).stack = stack;
  }
  return sites;
}

std::vector<TimelinePoint> HeapReplay::timeline() {
  mark_time(seconds_);
  return timeline_.points();
}

}  // namespace peakmark
