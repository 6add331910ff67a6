#include "present/wording/holder_wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "present/wording/text.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

double bytes_held(const Profile& profile, std::optional<Holding> kind = std::nullopt) {
  double bytes = 0;
  for (const FootprintHolder& holder : profile.holders) {
    if (holder.kind == kind.value_or(holder.kind)) bytes += static_cast<double>(holder.bytes);
  }
  return bytes;
}

}  // namespace

std::string words_for(const FootprintHolder& holder) {
  switch (holder.kind) {
    case Holding::line: return "";
    case Holding::slack:
    case Holding::arena_slack: return "freed, but kept by the allocator";
    case Holding::thread_stacks: return "thread stacks";
    case Holding::static_data: return "static data";
    case Holding::kernel: return "page tables and kernel stacks";
    case Holding::shared:
      return holder.name.starts_with('/') ? "a file in a tmpfs"
                                          : "shared memory, or files in a tmpfs";
    case Holding::written_file: return "written pages of mapped files";
    case Holding::inherited: return "pages that forks inherited";
    case Holding::untraced: return "memory with no stacks";
    case Holding::unseen: return "too brief or scattered to trace";
    case Holding::smaller: return "smaller holders";
  }
  return "";
}

std::string note_for(const FootprintHolder& holder, const std::string& origin) {
  std::vector<std::string> parts;
  if (!origin.empty()) parts.push_back(origin);
  if (!holder.name.empty()) parts.push_back(shortened(holder.name, 60));
  if (holder.kind == Holding::arena_slack) parts.emplace_back("in threads' arenas");
  if (holder.processes > 1)
    parts.push_back("in " + counted(static_cast<std::size_t>(holder.processes), "process"));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<BlamedLine> holder_lines(const Profile& profile) {
  std::vector<Holder> stacks;
  for (const FootprintHolder& holder : profile.holders) {
    if (holder.stack != kNoStack) stacks.push_back({holder.stack, holder.bytes});
  }
  std::map<FrameIdentity, std::vector<const Frame*>> common_callers;
  for (BlamedLine& line : blame_lines(profile.stacks, stacks, "")) {
    common_callers[line_identity(*line.blame())] = line.frames;
  }
  const double total = std::max(bytes_held(profile), 1.0);
  std::vector<BlamedLine> lines;
  for (const FootprintHolder& holder : holders_by_line(profile, 0)) {
    const auto bytes = static_cast<double>(holder.bytes);
    BlamedLine& line = lines.emplace_back(
        BlamedLine{kResidentLabel,
                   bytes,
                   fmt::format("{:.1f}%", bytes / total * 100),
                   {},
                   words_for(holder),
                   note_for(holder, describe_origin(profile.stacks, holder.stack))});
    if (const Frame* const blame = profile.stacks.blame(holder.stack))
      line.frames = common_callers[line_identity(*blame)];
  }
  return lines;
}

std::string advice_on_holders(const CaseResult& result) {
  constexpr double kLeastBytes = 8 << 20;
  const Profile& profile = result.profile;
  const double in_arenas = bytes_held(profile, Holding::arena_slack);
  const double kept = in_arenas + bytes_held(profile, Holding::slack);
  if (kept < std::max(kLeastBytes, bytes_held(profile) / 10)) return "";
  const bool is_glibc = result.bound_allocator && result.bound_allocator->name == "glibc";
  if (is_glibc && in_arenas > kept / 2) {
    return "Fewer arenas may keep less. Test that with: peakmark run -p arenas=1,2,64 -- env "
           "MALLOC_ARENA_MAX={arenas} COMMAND";
  }
  return "Another allocator may keep less. Test that with: peakmark run --allocator "
         "glibc,jemalloc,mimalloc,tcmalloc -- COMMAND";
}

}  // namespace peakmark
