// The order of a track's nights: docs/methods.md.

#include <algorithm>
#include <ctime>
#include <tuple>

#include "history/history.hpp"

namespace peakmark {
namespace {

/// The nights of one commit, or a stretch of nights that have none.
struct Group {
  std::vector<Night> nights;
  std::int64_t date = 0;
  std::vector<std::size_t> ancestors;  ///< Into the groups.
};

/// A copy of a file counts once. Those of 0.1.0 have no sequence, and go by their ids.
std::vector<Entry> take_entries_as_stored(Track& track) {
  std::map<std::string, Entry*> by_id;
  for (Night& night : track.nights) {
    for (Entry& entry : night.entries) by_id.try_emplace(entry.id, &entry);
  }
  std::multimap<std::int64_t, Entry*> by_sequence;
  std::int64_t unnumbered = 0;
  for (const auto& [id, entry] : by_id) {
    by_sequence.emplace(entry->sequence != 0 ? entry->sequence : ++unnumbered, entry);
  }
  std::vector<Entry> entries;
  entries.reserve(by_sequence.size());
  for (const auto& [sequence, entry] : by_sequence) entries.push_back(std::move(*entry));
  track.nights.clear();
  return entries;
}

std::time_t seconds_of_id(const std::string& id) {
  std::tm parts{};
  strptime(time_of_id(id).c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  return timegm(&parts);
}

/// Shards do not know of each other. They belong together if they began at about the same time, or,
/// since a clock may be wrong, if they measured exactly the same commit one after the other.
Night& night_to_join(std::vector<Night>& nights, const Entry& entry) {
  constexpr std::time_t kLongestNightSeconds = 12 * 3600;
  for (auto night = nights.rbegin(); entry.shard_count > 1 && night != nights.rend(); ++night) {
    const std::time_t later_by = seconds_of_id(entry.id) - seconds_of_id(night->first().id);
    const bool is_next_of_commit = night == nights.rbegin() && entry.committed_at && entry.git &&
                                   !entry.git->is_dirty && !night->is_dirty();
    if ((std::abs(later_by) <= kLongestNightSeconds || is_next_of_commit) &&
        night->first().shard_count == entry.shard_count &&
        std::ranges::count(night->entries, entry.shard, &Entry::shard) == 0) {
      return *night;
    }
    if (later_by > kLongestNightSeconds) break;
  }
  return nights.emplace_back();
}

/// In the order in which they were first stored.
std::vector<Group> group_by_commit(std::vector<Entry> entries, std::set<CommitLink> links) {
  std::vector<Group> groups;
  std::map<std::string, std::size_t> group_of;
  std::int64_t latest_date = 0;
  for (Entry& entry : entries) {
    if (entry.git) group_of.erase("");
    const auto [found, is_new] =
        group_of.try_emplace(entry.git ? entry.git->commit : "", groups.size());
    // One without a date stays behind all that was stored before it.
    if (is_new) groups.push_back({.date = entry.committed_at.value_or(latest_date)});
    latest_date = std::max(latest_date, groups.back().date);
    links.insert(entry.links.begin(), entry.links.end());
    night_to_join(groups[found->second].nights, entry).entries.push_back(std::move(entry));
  }
  for (const auto& [ancestor, commit] : links) {
    if (!group_of.contains(ancestor) || !group_of.contains(commit)) continue;
    groups[group_of[commit]].ancestors.push_back(group_of[ancestor]);
  }
  return groups;
}

/// Adds `start` and its ancestors to `order`, each after its own ancestors and none twice.
void place(const std::vector<Group>& groups, std::size_t start, std::vector<bool>& is_placed,
           std::vector<std::size_t>& order) {
  if (is_placed[start]) return;
  is_placed[start] = true;
  for (const std::size_t ancestor : groups[start].ancestors) {
    place(groups, ancestor, is_placed, order);
  }
  order.push_back(start);
}

}  // namespace

void order_nights(Track& track, const std::set<CommitLink>& more_links) {
  std::ranges::sort(track.acceptances, {},
                    [](const Acceptance& made) { return std::tie(made.sequence, made.id); });
  std::vector<Acceptance>& accepted = track.acceptances;
  const auto is_same = [](const Acceptance& a, const Acceptance& b) { return a.id == b.id; };
  accepted.erase(std::unique(accepted.begin(), accepted.end(), is_same), accepted.end());
  std::vector<Group> groups = group_by_commit(take_entries_as_stored(track), more_links);
  if (groups.empty()) return;

  std::vector<std::size_t> by_date(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i) by_date[i] = i;
  const auto date_of = [&](std::size_t group) { return std::pair(groups[group].date, group); };
  std::ranges::sort(by_date, {}, date_of);
  for (Group& group : groups) std::ranges::sort(group.ancestors, {}, date_of);

  std::vector<std::size_t> order;
  std::vector<bool> leads_to_first(groups.size());
  place(groups, 0, leads_to_first, order);
  order.clear();
  std::vector<bool> is_placed(groups.size());
  for (const std::size_t group : by_date) place(groups, group, is_placed, order);

  bool is_before_first = true;
  for (const std::size_t group : order) {
    is_before_first = is_before_first && group != 0;
    for (Night& night : groups[group].nights) {
      night.is_backdated = is_before_first && !leads_to_first[group];
      track.nights.push_back(std::move(night));
    }
  }
}

}  // namespace peakmark
