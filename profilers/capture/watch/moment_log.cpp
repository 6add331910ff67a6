#include "capture/watch/moment_log.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "capture/records/record_folder.hpp"

namespace peakmark {
namespace {

/// Gives them in the order of their holders. What a site loses goes to its image, and so on.
std::vector<HeldBytes> rounded_down(const std::vector<HeldBytes>& rows,
                                    const PerMemory<std::int64_t>& grain_bytes) {
  const auto rest_of = [&](Memory memory, std::int64_t bytes) {
    return grain_bytes[memory] == 0 ? 0 : bytes % grain_bytes[memory];
  };
  std::vector<HeldBytes> rounded;
  std::map<std::pair<ImageId, Memory>, std::int64_t> of_no_site;
  for (const auto& [image, site, memory, bytes] : rows) {
    const std::int64_t rest = site == 0 ? bytes : rest_of(memory, bytes);
    if (rest != 0) of_no_site[{image, memory}] = as_bytes(of_no_site[{image, memory}] + rest);
    rounded.push_back({image, site, memory, bytes - rest});
  }
  PerMemory<std::int64_t> of_no_image{};
  for (const auto& [owner, bytes] : of_no_site) {
    const auto [image, memory] = owner;
    const std::int64_t rest = image == ImageId() ? bytes : rest_of(memory, bytes);
    of_no_image[memory] = as_bytes(of_no_image[memory] + rest);
    rounded.push_back({image, 0, memory, bytes - rest});
  }
  for (const Memory memory : kMemories) rounded.push_back({{}, 0, memory, of_no_image[memory]});
  std::erase_if(rounded, [](const HeldBytes& row) { return row.bytes == 0; });
  std::ranges::sort(rounded, {}, &HeldBytes::holder);
  return rounded;
}

/// Both are in the order of their holders, and so is the result.
std::vector<HeldBytes> changes_between(const std::vector<HeldBytes>& before,
                                       const std::vector<HeldBytes>& after) {
  std::vector<HeldBytes> changes;
  std::ranges::set_difference(before, after, std::back_inserter(changes), {}, &HeldBytes::holder,
                              &HeldBytes::holder);
  for (HeldBytes& gone : changes) gone.bytes = 0;
  const auto whole = [](const HeldBytes& row) { return std::pair(row.holder(), row.bytes); };
  std::ranges::set_difference(after, before, std::back_inserter(changes), {}, whole, whole);
  std::ranges::sort(changes, {}, &HeldBytes::holder);
  changes.shrink_to_fit();
  return changes;
}

std::vector<HeldBytes> after_changes(const std::vector<HeldBytes>& before,
                                     const std::vector<HeldBytes>& changes) {
  std::vector<HeldBytes> after;
  std::ranges::set_union(changes, before, std::back_inserter(after), {}, &HeldBytes::holder,
                         &HeldBytes::holder);
  std::erase_if(after, [](const HeldBytes& row) { return row.bytes == 0; });
  return after;
}

}  // namespace

void MomentLog::close_stretch(std::vector<SiteMoment>& changes,
                              std::vector<HeldBytes>& held) const {
  for (const SiteMoment& moment : stretch_) {
    std::vector<HeldBytes> rows = rounded_down(moment.rows, grain_bytes_);
    changes.push_back({moment.seconds, changes_between(held, rows)});
    held = std::move(rows);
  }
}

std::vector<SiteMoment> MomentLog::changes() const {
  std::vector<SiteMoment> all = changes_;
  std::vector<HeldBytes> held = held_;
  close_stretch(all, held);
  return all;
}

void MomentLog::append(SiteMoment moment) {
  const double start_seconds = std::floor(moment.seconds / stretch_seconds_) * stretch_seconds_;
  if (!stretch_.empty() && stretch_.back().seconds < start_seconds) {
    close_stretch(changes_, held_);
    stretch_.clear();
  }
  Candidate& latest = stretch_.emplace_back(Candidate{std::move(moment)});
  for (const auto& [image, site, memory, bytes] : latest.rows) {
    latest.total_bytes[memory] = as_bytes(latest.total_bytes[memory] + bytes);
    peak_bytes_[memory] = std::max(peak_bytes_[memory], latest.total_bytes[memory]);
  }

  const auto sum_of_kinds = [](const Candidate& one) {
    return std::reduce(one.total_bytes.begin(), one.total_bytes.end());
  };
  std::vector<Candidate> all = std::exchange(stretch_, {});
  std::set kept{std::ranges::min_element(all, {}, sum_of_kinds)};
  for (const Memory memory : kMemories) {
    kept.insert(std::ranges::max_element(all, {}, [&](const Candidate& one) {
      return std::pair(one.total_bytes[memory], sum_of_kinds(one));
    }));
  }
  for (const auto one : kept) stretch_.push_back(std::move(*one));
}

bool MomentLog::coarsen() {
  constexpr std::size_t kEnoughMoments = 200;
  constexpr std::size_t kFewestMoments = 24;
  constexpr std::int64_t kFirstGrainBytes = 2 * record::kPublishBytes;
  constexpr std::int64_t kFewestGrainsInPeak = 2000;
  if (changes_.empty()) return false;
  // A row takes 32 bytes here, and up to 50 in a file. A longer job earns more of them.
  double room = std::clamp(changes_.back().seconds * 100, 30'000.0, 100'000.0);
  for (const SiteMoment& moment : changes_) room -= static_cast<double>(moment.rows.size());
  if (room >= 0 && changes_.size() + stretch_.size() <= kMostMoments) return false;

  bool is_coarser = false;
  for (const Memory memory : kMemories) {
    const std::int64_t next = std::max(2 * grain_bytes_[memory], kFirstGrainBytes);
    if (changes_.size() > kEnoughMoments || next > peak_bytes_[memory] / kFewestGrainsInPeak)
      continue;
    grain_bytes_[memory] = next;
    is_coarser = true;
  }
  if (is_coarser || changes_.size() <= kFewestMoments) return is_coarser;
  stretch_seconds_ *= 2;
  return true;
}

void MomentLog::add(SiteMoment moment) {
  if (!stretch_.empty()) moment.seconds = std::max(moment.seconds, stretch_.back().seconds);
  append(std::move(moment));
  while (coarsen()) {
    std::vector<Candidate> latest = std::exchange(stretch_, {});
    held_.clear();
    std::vector<HeldBytes> held;
    for (SiteMoment& changed : std::exchange(changes_, {})) {
      held = after_changes(held, std::exchange(changed.rows, {}));
      append({changed.seconds, held});
    }
    for (SiteMoment& one : latest) append(std::move(one));
  }
}

}  // namespace peakmark
