#include "present/page/flame_sites.hpp"

#include <numeric>

#include "present/page/page_writer.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxListedLines = 1000;
constexpr std::size_t kMaxOwners = 100;
/// A line takes about as much room in a page as this many calls.
constexpr std::size_t kCallsPerLine = 16;

/// The place of each item among the `most` that weigh most, or else `most`.
std::vector<std::size_t> places_among_heaviest(const std::vector<double>& weights,
                                               std::size_t most) {
  std::vector<std::size_t> kept(weights.size());
  std::iota(kept.begin(), kept.end(), 0);
  keep_highest(kept, most, [&](std::size_t item) { return weights[item]; });
  std::vector<std::size_t> places(weights.size(), most);
  for (std::size_t place = 0; place < kept.size(); ++place) places[kept[place]] = place;
  return places;
}

template <typename Item>
std::vector<Item> kept_items(const Numbering<Item>& items, const std::vector<std::size_t>& places,
                             std::size_t most) {
  std::vector<Item> kept;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (places[i] < most) kept.push_back(items[i]);
  }
  return kept;
}

}  // namespace

std::size_t FlameSites::frame_number(const Frame& frame) {
  Identity identity = frame.file.empty() ? function_identity(frame) : line_identity(frame);
  if (spans_builds_) identity = lasting_identity(&frame);
  const auto [entry, is_new] =
      frame_numbers_.try_emplace({std::move(identity), frame.is_runtime}, frames_.size());
  if (is_new) frames_.push_back(&frame);
  return entry->second;
}

std::size_t FlameSites::call_under(std::size_t parent, std::size_t frame) {
  const auto [child, is_new] = children_.try_emplace(parent << 32U | frame, calls_.size());
  if (is_new) calls_.push_back({parent, frames_[frame]});
  return child->second;
}

std::size_t FlameSites::call_of(const StackTable& stacks, StackId stack) {
  Table& table = tables_[&stacks];
  table.calls.resize(stacks.nodes.size());
  table.frame_numbers.resize(stacks.frames.size());
  std::vector<StackId> unseen;
  for (; stack != kNoStack && table.calls[stack] == 0; stack = stacks.nodes[stack].caller) {
    unseen.push_back(stack);
  }
  std::size_t call = stack == kNoStack ? 0 : table.calls[stack];
  for (; !unseen.empty(); unseen.pop_back()) {
    const std::uint32_t frame = stacks.nodes[unseen.back()].frame;
    std::size_t& number = table.frame_numbers[frame];
    if (number == 0) number = frame_number(stacks.frames[frame]);
    call = table.calls[unseen.back()] = call_under(call, number);
  }
  return call;
}

std::size_t FlameSites::add(std::size_t call, const Identity& line, int pid,
                            const std::string& thread, Origin origin) {
  const std::size_t site = sites_.number_of({call, spans_builds_ ? 0 : lines_.number_of(line),
                                             pids_.number_of(pid), threads_.number_of(thread)});
  if (site == origins_.size()) origins_.push_back(std::move(origin));
  return site;
}

std::size_t FlameSites::add(const StackTable& stacks, StackId stack, int pid,
                            const std::string& thread) {
  if (stack == kNoStack) return add("no stack", "", pid, thread);
  return add(call_of(stacks, stack), line_identity(*stacks.blame(stack)), pid, thread,
             {&stacks, stack});
}

std::size_t FlameSites::add(const std::string& what, const std::string& note, int pid,
                            const std::string& thread) {
  const Frame& frame =
      stand_ins_.emplace_back(Frame{.function = "[" + what + "]", .is_runtime = true});
  return add(call_under(0, frame_number(frame)), what + '\n' + note, pid, thread,
             {.what = what, .note = note});
}

void FlameSites::weigh(std::size_t site, double share) { origins_[site].weight += share; }

std::vector<double> FlameSites::weights_by(std::size_t FlameSite::*part, std::size_t count) const {
  std::vector<double> weights(count);
  for (std::size_t i = 0; i < sites_.size(); ++i) weights[sites_[i].*part] += origins_[i].weight;
  return weights;
}

std::vector<std::size_t> FlameSites::fold_calls(std::size_t most, FoldedSites& folded) const {
  // A parent weighs at least as much as its child, and wins the tie, so the tree stays whole.
  std::vector<double> weights = weights_by(&FlameSite::call, calls_.size());
  for (std::size_t i = calls_.size() - 1; i > 0; --i) weights[calls_[i].parent] += weights[i];
  std::vector<std::size_t> places = places_among_heaviest(weights, most);
  for (std::size_t i = 0; i < calls_.size(); ++i) {
    if (places[i] < most) folded.calls.push_back({places[calls_[i].parent], calls_[i].frame});
  }
  folded.kept_calls = folded.calls.size();
  std::map<std::size_t, std::size_t> rest_under;
  for (std::size_t i = 0; i < calls_.size(); ++i) {
    if (places[i] < most) continue;
    places[i] = places[calls_[i].parent];
    if (places[i] >= most) continue;
    const auto [rest, is_new] = rest_under.try_emplace(places[i], folded.calls.size());
    if (is_new) folded.calls.push_back({rest->first});
    places[i] = rest->second;
  }
  return places;
}

std::vector<BlamedLine> FlameSites::describe_lines(const std::vector<std::size_t>& places,
                                                   std::size_t count) const {
  constexpr double kBytesPerWeight = 1e12;
  std::vector<BlamedLine> lines(count);
  std::vector<std::vector<Holder>> holders(count);
  const StackTable* stacks = nullptr;
  for (std::size_t i = 0; i < sites_.size() && count > 0; ++i) {
    const Origin& origin = origins_[i];
    const std::size_t place = places[sites_[i].line];
    if (place >= count) continue;
    if (origin.stacks == nullptr) {
      lines[place] = {.what = origin.what, .note = origin.note};
      continue;
    }
    stacks = origin.stacks;
    holders[place].push_back(
        {origin.stack, static_cast<std::int64_t>(origin.weight * kBytesPerWeight)});
  }
  for (std::size_t place = 0; place < count && stacks != nullptr; ++place) {
    if (!holders[place].empty()) lines[place] = blame_lines(*stacks, holders[place], "")[0];
  }
  return lines;
}

FoldedSites FlameSites::folded(std::size_t most_calls) const {
  const std::size_t most_lines = std::min(kMaxListedLines, most_calls / kCallsPerLine + 1);
  const std::size_t most_owners = std::min(kMaxOwners, most_lines);
  const auto places_by = [&](std::size_t FlameSite::*part, std::size_t count, std::size_t most) {
    return places_among_heaviest(weights_by(part, std::max<std::size_t>(count, 1)), most);
  };
  const auto lines = places_by(&FlameSite::line, lines_.size(), most_lines);
  const auto processes = places_by(&FlameSite::process, pids_.size(), most_owners);
  const auto threads = places_by(&FlameSite::thread, threads_.size(), most_owners);

  FoldedSites folded{.lines = describe_lines(lines, std::min(lines_.size(), most_lines)),
                     .pids = kept_items(pids_, processes, most_owners),
                     .threads = kept_items(threads_, threads, most_owners)};
  const std::vector<std::size_t> calls = fold_calls(most_calls, folded);
  for (const FlameSite& site : sites_) {
    folded.site_of.push_back(folded.sites.number_of(
        {calls[site.call], lines[site.line], processes[site.process], threads[site.thread]}));
  }
  return folded;
}

}  // namespace peakmark
