#include "analysis/site_changes.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "model/summary.hpp"

namespace peakmark {
namespace {

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// Drops what a compiler adds to a name, and changes from one build to the next.
std::string lasting_name(std::string name) {
  for (const char* suffix : {" [clone ", ".constprop", ".isra", ".part", ".cold", ".lto_priv",
                             ".llvm.", " (.llvm.", " (.cold"}) {
    name.resize(std::min(name.find(suffix), name.size()));
  }
  constexpr std::size_t kRustHashLength = 19;  // "::h" and 16 hexadecimal digits.
  if (const std::size_t hash = name.rfind("::h");
      hash != std::string::npos && hash + kRustHashLength == name.size() &&
      name.find_first_not_of("0123456789abcdef", hash + 3) == std::string::npos) {
    name.resize(hash);
  }
  // Clang spells a lambda's type as "(lambda at FILE:LINE:COLUMN)".
  constexpr std::string_view kLambda = "(lambda at ";
  for (std::size_t at = name.find(kLambda); at != std::string::npos; at = name.find(kLambda, at)) {
    at += kLambda.size();
    name.erase(at, name.find(')', at) - at);
  }
  return name;
}

struct Line {
  const Frame* frame = nullptr;
  std::int64_t bytes = 0;
};

/// In the order of the source.
using Lines = std::map<std::tuple<std::string_view, int, std::uint64_t>, Line>;

struct Function {
  Lines base;
  Lines candidate;
  std::map<std::vector<std::string>, std::int64_t> change_by_callers;
};

using Functions = std::map<std::pair<Memory, std::string>, Function>;

/// The blamed frame, then its nearest named callers outside the runtime. Empty for no stack.
std::vector<const Frame*> blame_and_callers(const StackTable& stacks, StackId stack) {
  constexpr std::size_t kMostFrames = 4;
  const Frame* const blame = stacks.blame(stack);
  std::vector<const Frame*> frames;
  for (; stack != kNoStack && frames.size() < kMostFrames; stack = stacks.nodes[stack].caller) {
    const Frame& frame = stacks.frames[stacks.nodes[stack].frame];
    if (frames.empty() ? &frame != blame : frame.is_runtime || frame.function.empty()) continue;
    frames.push_back(&frame);
    if (frame.function == "main") break;
  }
  return frames;
}

void add_sites(const Profile& profile, Lines Function::*side, Functions& functions) {
  std::map<std::pair<Memory, std::vector<const Frame*>>, std::int64_t> totals;
  for (const auto& [process, site] : peak_sites(profile, 0)) {
    if (site->bytes_at_peak <= 0) continue;
    totals[{site->memory, blame_and_callers(profile.stacks, site->stack)}] += site->bytes_at_peak;
  }
  for (const auto& [holder, bytes] : totals) {
    const auto& [memory, frames] = holder;
    const Frame* const blame = frames.empty() ? nullptr : frames[0];
    Function& function = functions[{memory, function_key(blame)}];
    Lines::key_type place;
    if (blame != nullptr) place = {blame->file, blame->line, blame->line == 0 ? blame->offset : 0};
    Line& line = (function.*side)[place];
    line = {blame, line.bytes + bytes};

    std::vector<std::string> callers;
    for (std::size_t i = 1; i < frames.size(); ++i) callers.push_back(function_key(frames[i]));
    function.change_by_callers[callers] += side == &Function::base ? -bytes : bytes;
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

}  // namespace

std::string function_key(const Frame* blame) {
  if (blame == nullptr) return "";
  if (!blame->function.empty()) return lasting_name(blame->function);
  const std::string_view module = base_name(blame->module);
  const std::size_t suffix = module.find(".so");
  return "/" + std::string(module.substr(0, suffix == std::string_view::npos ? 0 : suffix));
}

std::vector<SiteChange> site_changes(const Profile& base, const Profile& candidate,
                                     std::int64_t least_bytes) {
  if (!base.has_stacks || !candidate.has_stacks) return {};
  Functions functions;
  add_sites(base, &Function::base, functions);
  add_sites(candidate, &Function::candidate, functions);

  std::vector<SiteChange> changes;
  for (const auto& [key, function] : functions) {
    // Memory that one side did not measure has not changed from or to nothing.
    const char* const peak = peak_metric(key.first);
    if (!base.largest_process(peak) || !candidate.largest_process(peak)) continue;
    const std::int64_t before = total_of(function.base);
    const std::int64_t bytes = total_of(function.candidate) - before;
    if (bytes == 0 || std::abs(bytes) < least_bytes) continue;
    const Frame* const blame = bytes > 0 ? line_that_differs(function.candidate, function.base)
                                         : line_that_differs(function.base, function.candidate);
    changes.push_back({key.first, bytes, before, {}, callers_that_differ(function, bytes > 0)});
    if (blame != nullptr) changes.back().blame = *blame;
  }
  std::ranges::stable_sort(changes, std::greater(), [](const SiteChange& change) {
    return std::pair(std::abs(change.bytes), change.bytes);
  });
  return changes;
}

}  // namespace peakmark
