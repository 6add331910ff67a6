#include "analysis/site_changes.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <string>

#include "model/summary.hpp"

namespace peakmark {
namespace {

struct Line {
  const Frame* frame = nullptr;
  std::int64_t bytes = 0;
};

/// In the order of the source.
using Lines = std::map<FrameIdentity, Line>;

struct Function {
  Lines base;
  Lines candidate;
  std::map<std::vector<std::string>, std::int64_t> change_by_callers;
  std::array<FootprintHolder, 2> largest_holder;  ///< Of the base, and of the candidate.
};

using Functions = std::map<std::pair<Memory, std::string>, Function>;

constexpr std::size_t kMostFrames = 4;

/// A script may be all one function, so a Python line that both runs have stands alone, wherever it
/// has moved. One that was edited is compared with the rest of its function.
class Identities {
 public:
  Identities(const Profile& base, const Profile& candidate) {
    std::ranges::set_intersection(lines_of(base), lines_of(candidate),
                                  std::inserter(common_, common_.end()));
  }

  [[nodiscard]] std::string of(const std::vector<const Frame*>& frames) const {
    if (frames.empty()) return "";
    const std::string line = line_of(*frames[0]);
    return common_.contains(line) ? line : lasting_identity(frames[0]);
  }

 private:
  static std::string line_of(const Frame& frame) { return frame.function + '\n' + frame.source; }

  static std::set<std::string> lines_of(const Profile& profile) {
    std::set<std::string> lines;
    for (const Frame& frame : profile.stacks.frames) {
      if (!frame.source.empty()) lines.insert(line_of(frame));
    }
    return lines;
  }

  std::set<std::string> common_;
};

void add_bytes(const std::vector<const Frame*>& frames, std::int64_t bytes, Lines Function::*side,
               Function& function) {
  const Frame* const blame = frames.empty() ? nullptr : frames[0];
  Line& line = (function.*side)[blame != nullptr ? line_identity(*blame) : FrameIdentity()];
  line = {blame, line.bytes + bytes};

  std::vector<std::string> callers;
  for (std::size_t i = 1; i < frames.size(); ++i) {
    if (!frames[i]->function.empty()) callers.push_back(lasting_identity(frames[i]));
  }
  function.change_by_callers[callers] += side == &Function::base ? -bytes : bytes;
}

void add_sites(const Profile& profile, const Identities& identities, Lines Function::*side,
               Functions& functions) {
  std::map<std::pair<Memory, std::vector<const Frame*>>, std::int64_t> totals;
  for (const auto& [process, site] : peak_sites(profile, 0)) {
    if (site->bytes_at_peak <= 0) continue;
    totals[{site->memory, profile.stacks.blame_and_callers(site->stack, kMostFrames)}] +=
        site->bytes_at_peak;
  }
  for (const auto& [holder, bytes] : totals) {
    const auto& [memory, frames] = holder;
    add_bytes(frames, bytes, side, functions[{memory, identities.of(frames)}]);
  }
}

void add_holders(const Profile& profile, const Identities& identities, Lines Function::*side,
                 Functions& functions) {
  for (const FootprintHolder& holder : profile.holders) {
    const std::vector<const Frame*> frames =
        profile.stacks.blame_and_callers(holder.stack, kMostFrames);
    const Holding kind = holder.kind == Holding::arena_slack ? Holding::slack : holder.kind;
    // A file's name often differs from run to run. No function's name starts with a space.
    const std::string identity =
        frames.empty() ? " " + std::string(name_of(kind)) : identities.of(frames);
    Function& function = functions[{Memory::heap, identity}];
    add_bytes(frames, holder.bytes, side, function);
    FootprintHolder& largest = function.largest_holder[side == &Function::base ? 0 : 1];
    if (holder.bytes > largest.bytes) largest = holder;
  }
}

std::vector<std::string> callers_that_differ(const Function& function, bool has_grown) {
  const auto lead = [&](const auto& chain) { return has_grown ? chain.second : -chain.second; };
  return std::ranges::max_element(function.change_by_callers, {}, lead)->first;
}

std::int64_t total_of(const Lines& lines) {
  std::int64_t total = 0;
  for (const auto& [place, line] : lines) total += line.bytes;
  return total;
}

/// The line of `more` that explains most of its lead. Line numbers shift, so lines are paired by
/// what they hold, and the rest by their order, or else by the nearest size.
const Frame* line_that_differs(const Lines& more, const Lines& less) {
  std::multiset<std::int64_t> unpaired;
  for (const auto& [place, line] : less) unpaired.insert(line.bytes);
  std::vector<Line> changed;
  for (const auto& [place, line] : more) {
    if (unpaired.extract(line.bytes).empty()) changed.push_back(line);
  }
  std::vector<std::int64_t> before;
  for (const auto& [place, line] : less) {
    if (!unpaired.extract(line.bytes).empty()) before.push_back(line.bytes);
  }
  if (changed.empty()) return nullptr;
  if (changed.size() == before.size()) {
    for (std::size_t i = 0; i < changed.size(); ++i) changed[i].bytes -= before[i];
    return std::ranges::max(changed, {}, &Line::bytes).frame;
  }
  std::vector<std::int64_t> leads;
  leads.reserve(changed.size());
  for (const Line& line : changed) leads.push_back(line.bytes);
  std::vector<bool> is_paired(changed.size());
  std::ranges::sort(before, std::greater());
  before.resize(std::min<std::size_t>(before.size(), 100));  // The smaller ones decide nothing.
  for (const std::int64_t bytes : before) {
    std::size_t nearest = changed.size();
    for (std::size_t i = 0; i < changed.size(); ++i) {
      if (is_paired[i]) continue;
      const bool is_first = nearest == changed.size();
      if (is_first || std::abs(leads[i] - bytes) < std::abs(leads[nearest] - bytes)) nearest = i;
    }
    if (nearest == changed.size()) break;
    is_paired[nearest] = true;
    leads[nearest] -= bytes;
  }
  return changed[static_cast<std::size_t>(std::ranges::max_element(leads) - leads.begin())].frame;
}

std::vector<SiteChange> changes_in(const Functions& functions, std::int64_t least_bytes) {
  std::vector<SiteChange> changes;
  for (const auto& [key, function] : functions) {
    const std::int64_t before = total_of(function.base);
    const std::int64_t bytes = total_of(function.candidate) - before;
    if (bytes == 0 || std::abs(bytes) < least_bytes) continue;
    const Frame* const blame = bytes > 0 ? line_that_differs(function.candidate, function.base)
                                         : line_that_differs(function.base, function.candidate);
    changes.push_back({key.first,
                       bytes,
                       before,
                       {},
                       callers_that_differ(function, bytes > 0),
                       function.largest_holder[bytes > 0 ? 1 : 0]});
    if (blame != nullptr) changes.back().blame = *blame;
  }
  std::ranges::stable_sort(changes, std::greater(), [](const SiteChange& change) {
    return std::pair(std::abs(change.bytes), change.bytes);
  });
  return changes;
}

}  // namespace

std::vector<SiteChange> site_changes(const Profile& base, const Profile& candidate,
                                     std::int64_t least_bytes) {
  if (!base.has_stacks || !candidate.has_stacks) return {};
  Functions functions;
  const Identities identities(base, candidate);
  add_sites(base, identities, &Function::base, functions);
  add_sites(candidate, identities, &Function::candidate, functions);
  // Memory that one side did not measure has not changed from or to nothing.
  for (const MemoryKind& kind : kMemoryKinds) {
    if (base.largest_process(kind.peak_metric) && candidate.largest_process(kind.peak_metric))
      continue;
    std::erase_if(functions, [&](const auto& one) { return one.first.first == kind.memory; });
  }
  return changes_in(functions, least_bytes);
}

std::vector<SiteChange> holder_changes(const Profile& base, const Profile& candidate,
                                       std::int64_t least_bytes) {
  if (base.holders.empty() || candidate.holders.empty()) return {};
  Functions functions;
  const Identities identities(base, candidate);
  add_holders(base, identities, &Function::base, functions);
  add_holders(candidate, identities, &Function::candidate, functions);
  return changes_in(functions, least_bytes);
}

}  // namespace peakmark
