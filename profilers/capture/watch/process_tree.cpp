#include "capture/watch/process_tree.hpp"

#include <algorithm>
#include <csignal>
#include <set>

namespace peakmark {

void ProcessTree::scan(int root_pid) {
  const std::vector<int> pids = all_pids();
  const auto is_gone = [&](int pid) { return !std::ranges::binary_search(pids, pid); };
  std::erase_if(outsiders_, is_gone);

  std::map<int, Lineage> newcomers;
  for (const int pid : pids) {
    if (pid == root_pid || members_.contains(pid)) continue;
    if (std::ranges::binary_search(outsiders_, pid)) continue;
    if (const std::optional<Lineage> lineage = lineage_of(pid)) newcomers.emplace(pid, *lineage);
  }
  // Ids wrap around, so a child may come before its parent. One whose parent has just ended stays
  // undecided until the next look.
  const auto place = [&](const auto& newcomer) {
    const int parent = newcomer.second.parent_pid;
    if (parent == root_pid || members_.contains(parent)) return members_.insert(newcomer).second;
    if (parent != 0 && !std::ranges::binary_search(outsiders_, parent)) return false;
    outsiders_.insert(std::ranges::upper_bound(outsiders_, newcomer.first), newcomer.first);
    return true;
  };
  while (std::erase_if(newcomers, place) != 0) {
  }
  std::erase_if(members_, [&](const auto& member) { return is_gone(member.first); });
}

const std::map<int, Lineage>& ProcessTree::refresh(int root_pid) {
  // Listing /proc is the dearest part of a sample, and finds nothing until the kernel has given out
  // a new id. One may be given out just before it is listed, and some sandboxes fake the figure.
  constexpr int kMostSkipped = 16;
  std::string newest = newest_pid();
  quiet_refreshes_ = newest == newest_pid_ ? quiet_refreshes_ + 1 : 0;
  newest_pid_ = std::move(newest);
  if (quiet_refreshes_ == 0 || quiet_refreshes_ % kMostSkipped == 1) scan(root_pid);
  return members_;
}

void ProcessTree::signal_all(int root_pid, int signal_number) {
  // A tree that is not stopped by it may fork for ever.
  constexpr int kMostRounds = 8;
  std::set<int> signalled;
  for (int round = 0; round < kMostRounds; ++round) {
    const std::size_t before = signalled.size();
    scan(root_pid);
    for (const auto& [pid, lineage] : members_) {
      if (signalled.insert(pid).second) kill(pid, signal_number);
    }
    if (signalled.size() == before) return;
  }
}

}  // namespace peakmark
