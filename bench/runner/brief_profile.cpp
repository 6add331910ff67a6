#include "runner/brief_profile.hpp"

#include <algorithm>
#include <map>

#include "runner/profile_trimming.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kBriefFrames = 4;
constexpr std::size_t kBriefPoints = 16;
/// A quarter of the least change in the peak heap that counts.
constexpr auto kLeastBytes = static_cast<std::int64_t>(floors::kCountedBytes.absolute / 4);

template <class Keep>
std::vector<Site> brief_sites(const std::vector<Site>& sites, const StackTable& stacks, Keep keep) {
  std::map<FrameIdentity, std::int64_t> bytes_by_line;
  const auto line_of = [&](const Site& site) {
    const Frame* const blame = stacks.blame(site.stack);
    return blame != nullptr ? line_identity(*blame) : FrameIdentity();
  };
  for (const Site& site : sites) bytes_by_line[line_of(site)] += site.highest_bytes;

  std::map<std::pair<StackId, Memory>, Site> joined;
  for (const Site& site : sites) {
    const bool is_large = bytes_by_line[line_of(site)] >= kLeastBytes;
    const StackId stack = is_large ? keep(site.stack) : kNoStack;
    Site& sum = joined.try_emplace({stack, site.memory}, Site{site.memory, stack}).first->second;
    add_counts(sum, site);
  }
  std::vector<Site> brief;
  brief.reserve(joined.size());
  for (const auto& [identity, site] : joined) brief.push_back(site);
  return brief;
}

}  // namespace

void make_brief(Profile& profile) {
  const StackTable whole = std::exchange(profile.stacks, {});
  StackWriter writer(profile.stacks);
  const auto keep = [&](StackId stack) { return writer.add(whole.excerpt(stack, kBriefFrames)); };

  for (Process& process : profile.processes) {
    process.sites = brief_sites(process.sites, whole, keep);
    for (FailedAllocation& failure : process.failed_allocations) {
      failure.stack = keep(failure.stack);
      for (Holder& holder : failure.holders) holder.stack = keep(holder.stack);
    }
  }
  fold_holders(profile.holders,
               [](const FootprintHolder& holder) { return holder.bytes < kLeastBytes; });
  for (FootprintHolder& holder : profile.holders) holder.stack = keep(holder.stack);
  for (PhasePeak& peak : profile.phase_peaks) {
    for (Holder& holder : peak.holders) holder.stack = keep(holder.stack);
  }
  if (profile.loop) {
    for (LoopSite& site : profile.loop->sites) site.stack = keep(site.stack);
  }

  thin_timeline(profile, kBriefPoints);
}

}  // namespace peakmark
