#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

#include "formats/numbering.hpp"
#include "present/page/article_parts.hpp"
#include "present/page/flame_tree.hpp"
#include "present/wording/holder_wording.hpp"
#include "present/wording/text.hpp"
#include "suite/metric_key.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kBoxNameWidth = 400;
constexpr std::size_t kBoxPlaceWidth = 60;
/// What a box may take in the page, with the folded box that may come under it.
constexpr std::size_t kBoxBytes = 64;

struct View {
  double rank;  ///< The highest is shown first.
  std::string title;
  std::string caption;
  FlameSide candidate;
  FlameSide base;
  bool is_bytes = true;
};

FlameSide side_of(const Profile& profile, std::span<const Process> processes, Memory memory,
                  std::int64_t Site::*amount = &Site::bytes_at_peak) {
  FlameSide side{&profile.stacks};
  for (const Process& process : processes) {
    for (const Site& site : process.sites) {
      if (site.memory == memory && site.*amount > 0)
        side.amounts.push_back({site.stack, site.*amount});
    }
  }
  return side;
}

FlameSide resident_side_of(const Profile& profile) {
  FlameSide side{&profile.stacks};
  for (const FootprintHolder& holder : profile.holders) {
    if (holder.stack != kNoStack) {
      side.amounts.push_back({holder.stack, holder.bytes});
    } else {
      side.others.emplace_back(Frame{.function = "[" + words_for(holder) + "]", .is_runtime = true},
                               holder.bytes);
    }
  }
  return side;
}

/// It comes first only if its lines hold clearly more than one process asked for.
double rank_of_resident(const FlameSide& side) {
  double bytes = 0;
  for (const Holder& holder : side.amounts) bytes += static_cast<double>(holder.bytes);
  return bytes / 1.5;
}

/// Its short name, its full name, its place and its source line. There are no `sources` for a box
/// of a difference, which has many lines and addresses, from two builds.
std::array<std::string, 4> texts_of(const Frame* frame, Sources* sources) {
  if (frame == nullptr) return {"(no stack)", "(no stack)"};
  const std::filesystem::path file = frame->file.empty() ? frame->module : frame->file;
  if (file.empty() && !frame->function.empty()) return {frame->function, frame->function};
  // Without lines, a box holds all of the function's addresses.
  const bool is_one_place = sources != nullptr && (!frame->file.empty() || frame->function.empty());
  const std::string place =
      shortened(is_one_place ? place_of(*frame) : file.filename().string(), kBoxPlaceWidth);
  if (frame->function.empty()) {
    const std::string name = is_one_place ? place : "(no name) in " + place;
    return {name, name};
  }
  std::string source = is_one_place ? frame->source : "";
  if (is_one_place && source.empty()) source = sources->line(frame->file, frame->line).value_or("");
  std::ranges::replace(source, '\t', ' ');
  return {short_name(frame->function), shortened(frame->function, kBoxNameWidth), place,
          printable(trimmed(source))};
}

void write_tree(JsonWriter& json, const std::vector<FlameBox>& tree, Sources* sources,
                Numbering<const Frame*>& frames, std::size_t max_bytes) {
  const bool is_differential = sources == nullptr;
  std::set<const Frame*> paid_for;
  std::size_t spent = 0;
  const auto has_room = [&](const Frame* frame) {
    spent += is_differential ? 2 * kBoxBytes : kBoxBytes;
    if (!paid_for.insert(frame).second) return spent <= max_bytes;
    for (const std::string& text : texts_of(frame, sources)) {
      spent += 6;
      for (const char c : text) spent += c == '<' || c == '"' || c == '\\' ? 6 : 1;
    }
    return spent <= max_bytes;
  };
  json.begin_object().field("box_count", tree.size()).key("boxes").begin_array();
  for (const FlameBox& box : widest_boxes(tree, has_room)) {
    json.begin_array().value(box.parent);
    box.folded_count > 0 ? json.value(-static_cast<std::int64_t>(box.folded_count))
                         : json.value(frames.number_of(box.frame));
    json.value(box.width);
    if (is_differential) json.value(box.base).value(box.candidate);
    json.end();
  }
  json.end().end();
}

void write_views(JsonWriter& json, std::vector<View> views, Sources* sources,
                 std::size_t max_bytes) {
  std::erase_if(views,
                [](const View& one) { return one.candidate.is_empty() && one.base.is_empty(); });
  if (views.empty()) return;
  std::ranges::stable_sort(views, std::greater(), &View::rank);
  Numbering<const Frame*> frames;
  json.key("flame").begin_object().field("is_differential", sources == nullptr);
  json.list_field("views", views, [&](const View& view) {
    json.field("title", view.title).field("caption", view.caption).field("is_bytes", view.is_bytes);
    for (const bool has_runtime : {false, true}) {
      write_tree(json.key(has_runtime ? "all" : "own"),
                 flame_tree(view.base, view.candidate, has_runtime), sources, frames,
                 max_bytes / views.size() / 2);
    }
  });
  json.key("frames").begin_array();
  for (const Frame* frame : frames) {
    json.begin_array();
    for (const std::string& text : texts_of(frame, sources)) json.value(text);
    json.value(frame != nullptr && frame->is_runtime).end();
  }
  json.end().end();
}

}  // namespace

void write_flame_graph(JsonWriter& json, const CaseResult& result, Sources& sources,
                       std::size_t max_bytes) {
  const Profile& profile = result.profile;
  const bool has_several = profile.processes.size() > 1;
  std::vector<View> views;
  for (const MemoryKind& kind : kMemoryKinds) {
    const Process* const process = profile.largest_process(kind.peak_metric);
    if (process == nullptr) continue;
    const std::string whose =
        has_several ? fmt::format(" in pid {}, which held most", process->pid) : "";
    views.push_back({*value_of(process->metrics, kind.peak_metric),
                     fmt::format("Peak {}", kind.name),
                     fmt::format("The {} memory that was live at its peak{}.", kind.name, whose),
                     side_of(profile, {process, 1}, kind.memory)});
  }
  const FlameSide resident = resident_side_of(profile);
  views.push_back({rank_of_resident(resident), "Resident",
                   "The footprint at its peak: what was resident, in all the processes.",
                   resident});
  // Over all the processes, as the case's own totals are.
  const auto add = [&](const char* title, const std::string& caption, std::int64_t Site::*amount) {
    views.push_back({-1, title, caption + (has_several ? ", in all the processes." : "."),
                     side_of(profile, profile.processes, Memory::heap, amount), FlameSide(),
                     amount != &Site::allocations});
  };
  const bool has_died = result.outcome.signal_number.has_value();
  add(has_died ? "Live at death" : "Leaks",
      has_died ? "The heap that was live when it died" : "The heap that was never freed",
      &Site::leaked_bytes);
  add("Allocations", "The number of heap allocations over the whole run", &Site::allocations);
  add("Bytes allocated", "All the heap that was requested, whether or not it was freed",
      &Site::allocated_bytes);
  write_views(json, std::move(views), &sources, max_bytes);
}

void write_differential_flame_graph(JsonWriter& json, const Profile& base, const Profile& candidate,
                                    std::size_t max_bytes) {
  std::vector<View> views;
  for (const MemoryKind& kind : kMemoryKinds) {
    const char* const peak = kind.peak_metric;
    const Process* const before = base.largest_process(peak);
    const Process* const after = candidate.largest_process(peak);
    if (before == nullptr || after == nullptr) continue;
    views.push_back({std::abs(*value_of(after->metrics, peak) - *value_of(before->metrics, peak)),
                     fmt::format("Peak {}", kind.name),
                     fmt::format("The {} memory that was live at each side's peak.", kind.name),
                     side_of(candidate, {after, 1}, kind.memory),
                     side_of(base, {before, 1}, kind.memory)});
  }
  if (!base.holders.empty() && !candidate.holders.empty()) {
    const std::array sides = {resident_side_of(candidate), resident_side_of(base)};
    views.push_back({std::abs(rank_of_resident(sides[0]) - rank_of_resident(sides[1])), "Resident",
                     "The footprint at each side's peak, in all the processes.", sides[0],
                     sides[1]});
  }
  write_views(json, std::move(views), nullptr, max_bytes);
}

}  // namespace peakmark
