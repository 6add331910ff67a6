#include "runner/folding.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "profile/blame_finder.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMostStackBytes = 1200 << 10;
/// A stack is small if it has less than some share of each total. That starts where the others
/// could just fit, and rises until they do, but never so far that one which people notice is small.
constexpr double kFirstShare = 1.0 / 20'000;
constexpr double kLastShare = 1.0 / 200;

/// Whether the tables would take more than their part of a file, by the usual length of their rows.
bool is_too_large(const Profile& profile) {
  std::size_t bytes = 14 * profile.stacks.nodes.size() + 26 * profile.holders.size() +
                      50 * profile.timelapse.tracks.size();
  // However much is folded, a process has a site for its heap and one for its mappings.
  for (const Process& process : profile.processes) {
    bytes += 48 * (std::max<std::size_t>(process.sites.size(), 2) - 2);
  }
  std::unordered_set<std::string_view> texts;
  for (const Frame& frame : profile.stacks.frames) {
    if (bytes > kMostStackBytes) break;
    bytes += 42 + frame.source.size();
    for (const std::string* text : {&frame.function, &frame.file, &frame.module}) {
      if (texts.insert(*text).second) bytes += text->size();
    }
  }
  return bytes > kMostStackBytes;
}

/// The largest part that a site has in any of the job's totals.
class SiteShares {
 public:
  explicit SiteShares(const Profile& profile) {
    for (const Process& process : profile.processes) {
      PerMemory<double> peak_bytes{};
      for (const Site& site : process.sites) {
        Figures& totals = totals_[site.memory];
        const Figures own = figures_of(site);
        for (std::size_t i = 1; i < own.size(); ++i) totals[i] += own[i];
        totals[0] =
            std::max(totals[0], peak_bytes[site.memory] += static_cast<double>(site.bytes_at_peak));
      }
    }
  }

  [[nodiscard]] double of(const Site& site) const {
    const Figures own = figures_of(site);
    double most = 0;
    for (std::size_t i = 0; i < own.size(); ++i) {
      most = std::max(most, own[i] / std::max(totals_[site.memory][i], 1.0));
    }
    return most;
  }

 private:
  /// The first is measured against the highest peak, and the others against their sums.
  using Figures = std::array<double, 4>;

  static Figures figures_of(const Site& site) {
    return {static_cast<double>(site.highest_bytes), static_cast<double>(site.allocations),
            static_cast<double>(site.allocated_bytes),
            static_cast<double>(site.temporary_allocations.value_or(0))};
  }

  PerMemory<Figures> totals_{};
};

/// Each node's place in a depth-first walk, from 1: stacks with the same callers come together.
std::vector<std::uint32_t> places_in_walk(const std::vector<StackNode>& nodes) {
  std::vector<std::uint32_t> sizes(nodes.size(), 1);
  for (std::size_t node = nodes.size(); node-- > 0;) {
    if (nodes[node].caller != kNoStack) sizes[nodes[node].caller] += sizes[node];
  }
  std::vector<std::uint32_t> places(nodes.size());
  std::uint32_t next_root = 1;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    // Once a node has its place, its size gives way to the place of its next callee.
    std::uint32_t& next = nodes[node].caller == kNoStack ? next_root : sizes[nodes[node].caller];
    places[node] = std::exchange(next, next + sizes[node]);
    sizes[node] = places[node] + 1;
  }
  return places;
}

/// One round of folding. The small stacks of a line are joined, in the order of the tree, until
/// they are no longer small. Each such run gets the callers that all of it shares.
class Folder {
 public:
  Folder(StackTable& table, double least_share)
      : table_(table),
        least_share_(least_share),
        places_(places_in_walk(table.nodes)),
        is_kept_(table.nodes.size()),
        blames_(table) {
    for (std::uint32_t frame = 0; frame < table.frames.size(); ++frame) {
      if (table.frames[frame].function == kSmallerStacksFunction) marks_.push_back(frame);
    }
    for (StackId node = 0; !marks_.empty() && node < table.nodes.size(); ++node) {
      const auto [frame, caller] = table.nodes[node];
      if (is_mark(node) || is_mark(caller)) added_[key_of(caller, frame)] = node;
    }
  }

  void keep(StackId stack) {
    for (; stack != kNoStack && !is_kept_[stack]; stack = caller_of(stack)) is_kept_[stack] = true;
  }

  /// Only rows of one `list` are joined. Without `keeps_line`, so are the last of all its lines.
  void offer(StackId& stack, double share, std::uint32_t list, bool keeps_line) {
    if (stack == kNoStack || share >= least_share_) return keep(stack);
    const StackId blamed = blames_.node(stack);
    const std::uint32_t blame = table_.nodes[blamed].frame;
    StackId caller = caller_of(blamed);
    if (is_mark(caller)) caller = caller_of(caller);
    rows_.push_back({key_of(list, blame), caller == kNoStack ? 0 : places_[caller], caller, &stack,
                     static_cast<float>(share), keeps_line});
  }

  /// Changes the small stacks that were offered.
  void fold() {
    std::ranges::sort(rows_, {}, [](const Row& row) { return std::pair(row.line, row.place); });
    std::vector<Run> rests;
    double share = 0;
    for (auto first = rows_.begin(), row = first; row != rows_.end(); ++row) {
      share += row->share;
      if (share < least_share_ && row + 1 != rows_.end() && row[1].line == row->line) continue;
      const Run run{{first, row + 1}, shared_caller(first->caller, row->caller)};
      first = row + 1;
      if (std::exchange(share, 0) < least_share_) {
        rests.push_back(run);
        continue;
      }
      keep(run.caller);
      join(run, true);
    }
    // What is still small is not worth a node of its own.
    for (Run& run : rests) {
      while (run.caller != kNoStack && !is_kept_[run.caller]) run.caller = caller_of(run.caller);
      join(run, run.rows[0].keeps_line);
    }
  }

 private:
  struct Row {
    std::uint64_t line;  ///< The list, and the blamed frame.
    std::uint32_t place;
    StackId caller;  ///< Of the blamed frame.
    StackId* stack;
    float share;
    bool keeps_line;
  };
  struct Run {
    std::span<const Row> rows;
    StackId caller;
  };

  static std::uint64_t key_of(std::uint32_t high, std::uint32_t low) {
    return std::uint64_t{high} << 32 | low;
  }
  [[nodiscard]] StackId caller_of(StackId node) const { return table_.nodes[node].caller; }
  [[nodiscard]] bool is_mark(StackId node) const {
    return !marks_.empty() && node != kNoStack &&
           std::ranges::count(marks_, table_.nodes[node].frame) != 0;
  }

  [[nodiscard]] StackId shared_caller(StackId one, StackId other) const {
    while (one != other && one != kNoStack && other != kNoStack) {
      StackId& later = one > other ? one : other;
      later = caller_of(later);
    }
    return one == other ? one : kNoStack;
  }

  StackId node_for(StackId caller, std::uint32_t frame) {
    const auto [node, is_new] = added_.try_emplace(key_of(caller, frame), table_.nodes.size());
    if (is_new) table_.nodes.push_back({frame, caller});
    return node->second;
  }

  /// It is of the blamed frame's kind, so that it is shown as the caller and never takes the blame.
  std::uint32_t mark_for(const Frame& blame) {
    const auto kind_of = [](const Frame& frame) {
      return std::tuple(frame.is_runtime, frame.is_library, frame.is_python);
    };
    for (const std::uint32_t mark : marks_) {
      if (kind_of(table_.frames[mark]) == kind_of(blame)) return mark;
    }
    table_.frames.push_back({.function = kSmallerStacksFunction,
                             .is_runtime = blame.is_runtime,
                             .is_library = blame.is_library,
                             .is_python = blame.is_python});
    return marks_.emplace_back(table_.frames.size() - 1);
  }

  void join(const Run& run, bool keeps_line) {
    const auto blame = static_cast<std::uint32_t>(run.rows[0].line);
    const bool has_line = keeps_line && std::ranges::count(marks_, blame) == 0;
    const StackId stack =
        has_line ? node_for(node_for(run.caller, mark_for(table_.frames[blame])), blame)
                 : node_for(kNoStack, mark_for({}));
    for (const Row& row : run.rows) *row.stack = stack;
  }

  StackTable& table_;
  double least_share_;
  std::vector<std::uint32_t> places_;
  std::vector<bool> is_kept_;
  BlameFinder blames_;
  std::vector<Row> rows_;
  std::vector<std::uint32_t> marks_;                  ///< Frames, one of each kind.
  std::unordered_map<std::uint64_t, StackId> added_;  ///< By caller and frame.
};

/// Those that a phase, a failure or a loop refers to.
std::vector<bool> stacks_in_other_lists(Profile& profile) {
  std::vector<std::vector<Site>> sites;
  for (Process& process : profile.processes) sites.push_back(std::exchange(process.sites, {}));
  std::vector<FootprintHolder> holders = std::exchange(profile.holders, {});
  Timelapse timelapse = std::exchange(profile.timelapse, {});
  std::vector<bool> is_listed(profile.stacks.nodes.size());
  profile.for_each_stack([&](StackId stack) {
    if (stack != kNoStack) is_listed[stack] = true;
  });
  for (std::size_t i = 0; i < sites.size(); ++i) profile.processes[i].sites = std::move(sites[i]);
  profile.holders = std::move(holders);
  profile.timelapse = std::move(timelapse);
  return is_listed;
}

void merge_same_holders(std::vector<FootprintHolder>& holders) {
  const auto identity = [](const FootprintHolder& one) {
    return std::tie(one.stack, one.kind, one.name);
  };
  std::ranges::sort(holders, {}, identity);
  for (const FootprintHolder& holder : std::exchange(holders, {})) {
    if (!holders.empty() && identity(holders.back()) == identity(holder)) {
      holders.back().bytes += holder.bytes;
    } else {
      holders.push_back(holder);
    }
  }
  std::ranges::stable_sort(holders, std::greater(), &FootprintHolder::bytes);
}

/// Each track that has a site, with that site. The tracks have been merged, and so are in order.
std::vector<std::pair<SiteTrack*, const Site*>> tracked_sites(Profile& profile) {
  std::vector<SiteTrack>& tracks = profile.timelapse.tracks;
  std::vector<bool> has_track(profile.stacks.nodes.size());
  for (const SiteTrack& track : tracks) {
    if (track.stack != kNoStack) has_track[track.stack] = true;
  }
  std::vector<std::pair<SiteTrack*, const Site*>> pairs;
  for (const Process& process : profile.processes) {
    for (const Site& site : process.sites) {
      if (site.stack == kNoStack || !has_track[site.stack]) continue;
      const auto holder = std::tie(process.pid, site.memory, site.stack, site.thread);
      auto track = std::ranges::lower_bound(tracks, holder, {}, &SiteTrack::holder);
      for (; track != tracks.end() && track->holder() == holder; ++track)
        pairs.emplace_back(&*track, &site);
    }
  }
  return pairs;
}

void fold_below(double least_share, Profile& profile) {
  Folder folder(profile.stacks, least_share);
  const std::vector<bool> is_listed = stacks_in_other_lists(profile);
  for (StackId stack = 0; stack < is_listed.size(); ++stack) {
    if (is_listed[stack]) folder.keep(stack);
  }

  double footprint_bytes = 1;
  for (const FootprintHolder& holder : profile.holders)
    footprint_bytes += static_cast<double>(holder.bytes);
  for (FootprintHolder& holder : profile.holders) {
    folder.offer(holder.stack, static_cast<double>(holder.bytes) / footprint_bytes, 0, true);
  }

  const SiteShares shares(profile);
  const PerMemory<const Process*> largest = profile.largest_processes();
  std::uint32_t list_count = 0;
  for (Process& process : profile.processes) {
    std::map<std::pair<Memory, std::string_view>, std::uint32_t> lists;
    for (Site& site : process.sites) {
      if (site.stack == kNoStack || is_listed[site.stack]) continue;
      std::uint32_t& list = lists[{site.memory, site.thread}];
      if (list == 0) list = ++list_count;
      folder.offer(site.stack, shares.of(site), list, &process == largest[site.memory]);
    }
  }

  const auto tracked = tracked_sites(profile);
  folder.fold();
  for (const auto& [track, site] : tracked) track->stack = site->stack;
  profile.timelapse.merge_same_tracks();
  for (Process& process : profile.processes) merge_same_sites(process.sites);
  merge_same_holders(profile.holders);
  profile.drop_unused_stacks();
}

}  // namespace

void fold_small_stacks(Profile& profile) {
  for (double share = kFirstShare; share <= kLastShare && is_too_large(profile); share *= 1.5) {
    fold_below(share, profile);
  }
}

}  // namespace peakmark
