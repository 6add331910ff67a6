#include "formats/heap_replay.hpp"

#include <algorithm>

#include "formats/line_reader.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMostPoints = 1024;
constexpr std::int64_t kMostBytes = std::int64_t{1} << 62;

}  // namespace

std::uint32_t HeapReplay::site_of(StackId stack) {
  const auto [entry, is_new] = numbers_.try_emplace(stack, tallies_.size());
  if (is_new) tallies_.push_back({.site = {.stack = stack}});
  return entry->second;
}

Site& HeapReplay::touch(std::uint32_t site) {
  Tally& tally = tallies_[site];
  if (tally.epoch != epoch_) tally.site.bytes_at_peak = tally.site.leaked_bytes;
  tally.epoch = epoch_;
  return tally.site;
}

void HeapReplay::allocate(std::uint32_t site, std::int64_t bytes) {
  if (bytes > kMostBytes - allocated_bytes_) throw DamagedContent("the sizes are too large");
  allocated_bytes_ += bytes;
  Site& figures = touch(site);
  ++figures.allocations;
  figures.allocated_bytes += bytes;
  figures.leaked_bytes += bytes;
  figures.highest_bytes = std::max(figures.highest_bytes, figures.leaked_bytes);
  live_bytes_ += bytes;
  highest_since_point_ = std::max(highest_since_point_, live_bytes_);
  if (live_bytes_ <= peak_bytes_) return;
  peak_bytes_ = live_bytes_;
  ++epoch_;
}

void HeapReplay::release(std::uint32_t site, std::int64_t bytes) {
  touch(site).leaked_bytes -= bytes;
  live_bytes_ -= bytes;
}

void HeapReplay::mark_time(double seconds) {
  seconds_ = std::max(seconds_, seconds);
  if (seconds_ <= (points_.empty() ? 0 : points_.back().seconds) + seconds_between_points_) return;
  points_.push_back({.seconds = seconds_, .heap_bytes = highest_since_point_});
  highest_since_point_ = live_bytes_;
  if (points_.size() < kMostPoints) return;
  for (std::size_t index = 0; index < kMostPoints / 2; ++index) {
    const auto higher = std::max(points_[2 * index].heap_bytes, points_[2 * index + 1].heap_bytes);
    points_[index] = {.seconds = points_[2 * index + 1].seconds, .heap_bytes = higher};
  }
  points_.resize(kMostPoints / 2);
  seconds_between_points_ = seconds_ / static_cast<double>(points_.size());
}

std::vector<Site> HeapReplay::sites() const {
  std::vector<Site> sites;
  for (const Tally& tally : tallies_) {
    if (tally.site.allocations == 0) continue;
    Site& site = sites.emplace_back(tally.site);
    if (tally.epoch != epoch_) site.bytes_at_peak = site.leaked_bytes;
  }
  return sites;
}

std::vector<TimelinePoint> HeapReplay::timeline() const {
  std::vector<TimelinePoint> points = points_;
  if (points.empty() || points.back().seconds < seconds_) points.push_back({.seconds = seconds_});
  std::optional<std::int64_t>& last = points.back().heap_bytes;
  last = std::max(last.value_or(0), highest_since_point_);
  return points;
}

}  // namespace peakmark
