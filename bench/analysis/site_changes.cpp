#include "analysis/site_changes.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>

#include "model/summary.hpp"

namespace peakmark {
namespace {

struct Line {
  const Frame* frame = nullptr;
  double bytes = 0;
};

/// In the order of the source.
using Lines = std::map<FrameIdentity, Line>;

struct Function {
  Lines base;
  Lines candidate;
  std::map<std::vector<std::string>, double> change_by_callers;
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

void add_bytes(const std::vector<const Frame*>& frames, double bytes, Lines Function::*side,
               Function& function) {
  const Frame* const blame = frames.empty() ? nullptr : frames[0];
  Line& line = (function.*side)[line_identity(blame)];
  line = {blame, line.bytes + bytes};

  std::vector<std::string> callers;
  for (std::size_t i = 1; i < frames.size(); ++i) {
    if (!frames[i]->function.empty()) callers.push_back(lasting_identity(frames[i]));
  }
  function.change_by_callers[callers] += side == &Function::base ? -bytes : bytes;
}

/// One stack's part in a metric.
struct Part {
  Memory memory;
  StackId stack;
  double amount;
};

std::vector<Part> parts_of(const Profile& profile, std::int64_t Site::*figure) {
  std::vector<Part> parts;
  for (const auto& [process, site] : peak_sites(profile, 0)) {
    parts.push_back({site->memory, site->stack, static_cast<double>(site->*figure)});
  }
  return parts;
}

std::vector<Part> parts_of(const Profile& profile, double LoopFigures::*figure) {
  std::vector<Part> parts;
  for (const LoopSite& site : profile.loop.value().sites) {
    parts.push_back({Memory::heap, site.stack, site.figures.*figure});
  }
  return parts;
}

void add_parts(const StackTable& stacks, const std::vector<Part>& parts,
               const Identities& identities, Lines Function::*side, Functions& functions) {
  std::map<std::pair<Memory, std::vector<const Frame*>>, double> totals;
  for (const auto& [memory, stack, amount] : parts) {
    if (amount != 0) totals[{memory, stacks.blame_and_callers(stack, kMostFrames)}] += amount;
  }
  for (const auto& [holder, amount] : totals) {
    const auto& [memory, frames] = holder;
    add_bytes(frames, amount, side, functions[{memory, identities.of(frames)}]);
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
    add_bytes(frames, static_cast<double>(holder.bytes), side, function);
    FootprintHolder& largest = function.largest_holder[side == &Function::base ? 0 : 1];
    if (holder.bytes > largest.bytes) largest = holder;
  }
}

std::vector<std::string> callers_that_differ(const Function& function, bool has_grown) {
  const auto lead = [&](const auto& chain) { return has_grown ? chain.second : -chain.second; };
  return std::ranges::max_element(function.change_by_callers, {}, lead)->first;
}

double total_of(const Lines& lines) {
  double total = 0;
  for (const auto& [place, line] : lines) total += line.bytes;
  return total;
}

/// The line of `more` that explains most of its lead. Line numbers shift, so lines are paired by
/// what they hold, and the rest by their order, or else by the nearest size.
const Frame* line_that_differs(const Lines& more, const Lines& less) {
  std::multiset<double> unpaired;
  for (const auto& [place, line] : less) unpaired.insert(line.bytes);
  std::vector<Line> changed;
  for (const auto& [place, line] : more) {
    if (unpaired.extract(line.bytes).empty()) changed.push_back(line);
  }
  std::vector<double> before;
  for (const auto& [place, line] : less) {
    if (!unpaired.extract(line.bytes).empty()) before.push_back(line.bytes);
  }
  if (changed.empty()) return nullptr;
  if (changed.size() == before.size()) {
    for (std::size_t i = 0; i < changed.size(); ++i) changed[i].bytes -= before[i];
    return std::ranges::max(changed, {}, &Line::bytes).frame;
  }
  std::vector<double> leads;
  leads.reserve(changed.size());
  for (const Line& line : changed) leads.push_back(line.bytes);
  std::vector<bool> is_paired(changed.size());
  std::ranges::sort(before, std::greater());
  before.resize(std::min<std::size_t>(before.size(), 100));  // The smaller ones decide nothing.
  for (const double bytes : before) {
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

/// With no metric, each is in the peak of its memory.
std::vector<SiteChange> changes_in(const Functions& functions, double least_bytes,
                                   const char* metric_name = nullptr) {
  std::vector<SiteChange> changes;
  for (const auto& [key, function] : functions) {
    const double before = total_of(function.base);
    const double bytes = total_of(function.candidate) - before;
    if (bytes == 0 || std::abs(bytes) < least_bytes) continue;
    const Frame* const blame = bytes > 0 ? line_that_differs(function.candidate, function.base)
                                         : line_that_differs(function.base, function.candidate);
    changes.push_back({key.first,
                       metric_name != nullptr ? metric_name : peak_metric(key.first),
                       bytes,
                       before,
                       {},
                       callers_that_differ(function, bytes > 0),
                       function.largest_holder[bytes > 0 ? 1 : 0]});
    if (blame != nullptr) changes.back().blame = *blame;
  }
  std::ranges::stable_sort(changes, std::greater(), [](const SiteChange& change) {
    return std::pair(std::abs(change.amount), change.amount);
  });
  return changes;
}

}  // namespace

std::vector<SiteChange> site_changes(const Profile& base, const Profile& candidate,
                                     double least_bytes,
                                     const std::vector<std::string>& changed_metrics) {
  if (!base.has_stacks || !candidate.has_stacks) return {};
  const Identities identities(base, candidate);
  const auto functions_by = [&](auto figure) {
    Functions functions;
    add_parts(base.stacks, parts_of(base, figure), identities, &Function::base, functions);
    add_parts(candidate.stacks, parts_of(candidate, figure), identities, &Function::candidate,
              functions);
    // Memory that one side did not measure has not changed from or to nothing.
    std::erase_if(functions, [&](const auto& one) {
      const char* const peak = peak_metric(one.first.first);
      return !base.largest_process(peak) || !candidate.largest_process(peak);
    });
    return functions;
  };
  std::vector<SiteChange> changes;
  std::set<std::pair<Memory, std::string>> named;
  const auto add = [&](const std::vector<SiteChange>& more) {
    const auto name_of = [](const SiteChange& change) {
      return std::pair(change.memory, lasting_identity(change.blame ? &*change.blame : nullptr));
    };
    std::ranges::copy_if(more, std::back_inserter(changes), [&](const SiteChange& change) {
      return !named.contains(name_of(change));
    });
    for (const SiteChange& change : more) named.insert(name_of(change));
  };

  constexpr double kLeastInLoop = 1e-6;
  for (const std::string& changed : changed_metrics) {
    for (const auto& [name, figure] : kLoopFigures) {
      if (changed != name || !base.loop || !candidate.loop) continue;
      add(changes_in(functions_by(figure), kLeastInLoop, name));
    }
  }
  // A benchmark's process has only its largest sites, which tell only of a large change.
  const bool is_brief = base.loop || candidate.loop;
  const auto is_peak = [](const std::string& name) { return name.starts_with("peak_"); };
  if (is_brief && std::ranges::none_of(changed_metrics, is_peak)) return changes;
  add(changes_in(functions_by(&Site::bytes_at_peak), least_bytes));
  if (is_brief) return changes;
  std::vector<SiteChange> counts =
      changes_in(functions_by(&Site::allocations), floors::kCount.absolute, metric::kAllocations);
  std::erase_if(counts, [](const SiteChange& change) {
    return change.amount < change.base_amount * floors::kCount.relative;
  });
  add(counts);
  return changes;
}

std::vector<SiteChange> holder_changes(const Profile& base, const Profile& candidate,
                                       double least_bytes) {
  if (base.holders.empty() || candidate.holders.empty()) return {};
  Functions functions;
  const Identities identities(base, candidate);
  add_holders(base, identities, &Function::base, functions);
  add_holders(candidate, identities, &Function::candidate, functions);
  return changes_in(functions, least_bytes, metric::kPeakFootprint);
}

}  // namespace peakmark
