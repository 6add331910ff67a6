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

void drop_small_stacks(std::vector<Site>& sites, const StackTable& stacks) {
  std::map<FrameIdentity, std::int64_t> bytes_by_line;
  const auto line_of = [&](const Site& site) { return line_identity(stacks.blame(site.stack)); };
  for (const Site& site : sites) bytes_by_line[line_of(site)] += site.highest_bytes;
  for (Site& site : sites) {
    if (bytes_by_line[line_of(site)] < kLeastBytes) site.stack = kNoStack;
    site.lifetime.reset();
    site.resident_bytes.reset();
  }
}

}  // namespace

void make_brief(Profile& profile) {
  const StackTable whole = std::exchange(profile.stacks, {});
  StackWriter writer(profile.stacks);
  fold_holders(profile.holders,
               [](const FootprintHolder& holder) { return holder.bytes < kLeastBytes; });
  for (Process& process : profile.processes) drop_small_stacks(process.sites, whole);
  profile.for_each_stack(
      [&](StackId& stack) { stack = writer.add(whole.excerpt(stack, kBriefFrames)); });
  for (Process& process : profile.processes) merge_same_sites(process.sites);
  thin_timeline(profile, kBriefPoints);
}

}  // namespace peakmark
