#include "capture/watch/moment_log.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "capture/records/record_folder.hpp"

namespace peakmark {
namespace {

/// A row is listed if it is among the largest, or if it has this share of its kind of memory.
constexpr std::size_t kAlwaysListed = 48;
constexpr std::int64_t kListedShareDivisor = 2000;

/// Joins each of the small rows, and each that is unlisted already, to that of `owner_of` it.
void join_small_rows(SiteMoment& moment, auto owner_of) {
  std::vector<HeldBytes>& rows = moment.rows;
  if (rows.size() <= kAlwaysListed) return;
  const auto first_small = rows.begin() + kAlwaysListed;
  std::ranges::nth_element(rows, first_small, std::greater(), &HeldBytes::bytes);
  const std::int64_t most_bytes = first_small->bytes;
  std::map<std::pair<ImageId, Memory>, std::int64_t> joined;
  std::erase_if(rows, [&](const HeldBytes& row) {
    const bool is_small =
        row.bytes <= most_bytes && row.bytes < moment.total_bytes[row.memory] / kListedShareDivisor;
    if (!is_small && row.site != 0) return false;
    std::int64_t& sum = joined[{is_small ? owner_of(row) : row.image, row.memory}];
    sum = as_bytes(sum + row.bytes);
    return true;
  });
  for (const auto& [key, bytes] : joined) rows.push_back({key.first, 0, key.second, bytes});
}

std::int64_t sum_of_kinds(const SiteMoment& moment) {
  return std::reduce(moment.total_bytes.begin(), moment.total_bytes.end());
}

}  // namespace

SiteMoment::SiteMoment(double time_seconds, std::vector<HeldBytes> all_rows)
    : seconds(time_seconds), rows(std::move(all_rows)) {
  std::erase_if(rows, [](const HeldBytes& row) { return row.bytes <= 0; });
  for (const HeldBytes& row : rows)
    total_bytes[row.memory] = as_bytes(total_bytes[row.memory] + row.bytes);
  join_small_rows(*this, [](const HeldBytes& row) { return row.image; });
  join_small_rows(*this,
                  [](const HeldBytes& row) { return row.site != 0 ? row.image : ImageId(); });
  rows.shrink_to_fit();
}

void MomentLog::append(SiteMoment moment) {
  const double start_seconds = std::floor(moment.seconds / stretch_seconds_) * stretch_seconds_;
  const auto first = std::ranges::lower_bound(moments_, start_seconds, {}, &SiteMoment::seconds);
  std::vector<SiteMoment> stretch(std::make_move_iterator(first),
                                  std::make_move_iterator(moments_.end()));
  moments_.erase(first, moments_.end());
  stretch.push_back(std::move(moment));

  std::set kept{std::ranges::min_element(stretch, {}, sum_of_kinds)};
  for (const Memory memory : kMemories) {
    kept.insert(std::ranges::max_element(stretch, {}, [memory](const SiteMoment& one) {
      return std::pair(one.total_bytes[memory], sum_of_kinds(one));
    }));
  }
  for (const auto one : kept) moments_.push_back(std::move(*one));
}

bool MomentLog::is_full() const {
  constexpr std::size_t kFewMoments = 24;
  if (moments_.size() <= kFewMoments) return false;
  // A row takes 32 bytes here, and up to 50 in a file. A longer job earns more of them.
  const double most_rows = std::clamp(moments_.back().seconds * 100, 30'000.0, 100'000.0);
  double rows = 0;
  for (const SiteMoment& moment : moments_) rows += static_cast<double>(moment.rows.size());
  return moments_.size() > kMostMoments || rows > most_rows;
}

void MomentLog::add(SiteMoment moment) {
  if (!moments_.empty()) moment.seconds = std::max(moment.seconds, moments_.back().seconds);
  append(std::move(moment));
  while (is_full()) {
    stretch_seconds_ *= 2;
    for (SiteMoment& earlier : std::exchange(moments_, {})) append(std::move(earlier));
  }
}

}  // namespace peakmark
