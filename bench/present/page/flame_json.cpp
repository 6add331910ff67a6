#include "present/page/flame_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "analysis/site_changes.hpp"
#include "formats/frame_name.hpp"
#include "formats/numbering.hpp"
#include "model/json_writer.hpp"
#include "model/names.hpp"
#include "present/page/flame_tree.hpp"
#include "present/wording/site_wording.hpp"
#include "present/wording/text.hpp"
#include "suite/metric_key.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kBoxNameWidth = 400;
constexpr std::size_t kBoxPlaceWidth = 60;
/// What a box may take in the page, with the folded box that may come under it.
constexpr std::size_t kBoxBytes = 64;

struct View {
  std::string title;
  std::string caption;
  bool is_bytes = true;
  std::vector<Holder> amounts;
  std::vector<Holder> base_amounts;
};

std::vector<Holder> at_peak(const Process& process, Memory memory) {
  std::vector<Holder> amounts;
  for (const Site& site : process.sites) {
    if (site.memory == memory && site.bytes_at_peak > 0)
      amounts.push_back({site.stack, site.bytes_at_peak});
  }
  return amounts;
}

/// Over all the processes, as the case's own totals are.
std::vector<Holder> of_all_heaps(const Profile& profile, std::int64_t Site::*figure) {
  std::vector<Holder> amounts;
  for (const Process& process : profile.processes) {
    for (const Site& site : process.sites) {
      if (site.memory == Memory::heap && site.*figure > 0)
        amounts.push_back({site.stack, site.*figure});
    }
  }
  return amounts;
}

std::string peak_title(Memory memory) { return fmt::format("Peak {}", name_of(memory)); }

std::string key_by_line(const Frame& frame) {
  return fmt::format("{}\n{}\n{}", frame_name(frame),
                     frame.file.empty() ? frame.module : frame.file, frame.line);
}

std::string key_by_function(const Frame& frame) { return lasting_identity(&frame); }

class GraphWriter {
 public:
  GraphWriter(JsonWriter& json, const StackTable& stacks, const StackTable* base_stacks,
              Sources& sources)
      : json_(json), stacks_(stacks), base_stacks_(base_stacks), sources_(sources) {}

  void write(std::vector<View> views, std::size_t max_bytes) {
    std::erase_if(
        views, [](const View& view) { return view.amounts.empty() && view.base_amounts.empty(); });
    if (views.empty()) {
      json_.null();
      return;
    }
    json_.begin_object(kOneLine).field("is_differential", is_differential());
    json_.key("views").begin_array();
    for (const View& view : views) {
      json_.begin_object().field("title", view.title).field("caption", view.caption);
      json_.field("is_bytes", view.is_bytes);
      write_tree("own", view, false, max_bytes / views.size() / 2);
      write_tree("all", view, true, max_bytes / views.size() / 2);
      json_.end();
    }
    json_.end().key("frames").begin_array();
    for (std::size_t i = 0; i < frames_.size(); ++i) {
      json_.begin_array();
      for (const std::string& text : texts_of(frames_[i])) json_.value(text);
      json_.value(frames_[i] != nullptr && frames_[i]->is_runtime).end();
    }
    json_.end().end();
  }

 private:
  [[nodiscard]] bool is_differential() const { return base_stacks_ != nullptr; }

  /// Its short name, its full name, its place and its source line.
  std::array<std::string, 4> texts_of(const Frame* frame) {
    if (frame == nullptr) return {"(no stack)", "(no stack)"};
    if (is_differential()) {  // A box has many lines and addresses, from two builds.
      if (frame->function.empty()) {
        const std::string name =
            "(no name) in " + std::filesystem::path(frame->module).filename().string();
        return {shortened(name, kBoxPlaceWidth), shortened(name, kBoxNameWidth)};
      }
      const std::filesystem::path file = frame->file.empty() ? frame->module : frame->file;
      return {short_name(frame->function), shortened(frame->function, kBoxNameWidth),
              shortened(file.filename().string(), kBoxPlaceWidth)};
    }
    const std::string place = shortened(place_of(*frame), kBoxPlaceWidth);
    if (frame->function.empty()) return {place, place};
    std::string source = sources_.line(frame->file, frame->line).value_or("");
    std::ranges::replace(source, '\t', ' ');
    // Without lines, a box holds all of the function's addresses.
    return {short_name(frame->function), shortened(frame->function, kBoxNameWidth),
            frame->file.empty() ? place.substr(0, place.rfind("+0x")) : place,
            printable(trimmed(source))};
  }

  std::size_t bytes_of(const Frame* frame) {
    std::size_t bytes = 24;
    for (const std::string& text : texts_of(frame)) {
      for (const char c : text) bytes += c == '<' || c == '"' || c == '\\' ? 6 : 1;
    }
    return bytes;
  }

  void write_tree(std::string_view name, const View& view, bool has_runtime,
                  std::size_t max_bytes) {
    FlameTree tree(is_differential() ? key_by_function : key_by_line, has_runtime);
    tree.add(stacks_, view.amounts, Side::candidate);
    if (is_differential()) tree.add(*base_stacks_, view.base_amounts, Side::base);
    std::set<const Frame*> paid_for;
    std::size_t spent = 0;
    const std::vector<FlameBox> boxes = tree.boxes([&](const Frame* frame) {
      spent += is_differential() ? 2 * kBoxBytes : kBoxBytes;
      if (paid_for.insert(frame).second) spent += bytes_of(frame);
      return spent <= max_bytes;
    });

    json_.key(name).begin_object().field("box_count", tree.size()).key("boxes").begin_array();
    for (const FlameBox& box : boxes) {
      json_.begin_array().value(box.parent);
      if (box.folded_count > 0) {
        json_.value(-static_cast<std::int64_t>(box.folded_count));
      } else {
        json_.value(frames_.number_of(box.frame));
      }
      json_.value(box.width);
      if (is_differential()) json_.value(box.base).value(box.candidate);
      json_.end();
    }
    json_.end().end();
  }

  JsonWriter& json_;
  const StackTable& stacks_;
  const StackTable* base_stacks_;
  Sources& sources_;
  Numbering<const Frame*> frames_;
};

}  // namespace

void write_flame_graph(JsonWriter& json, const CaseResult& result, Sources& sources,
                       std::size_t max_bytes) {
  const Profile& profile = result.profile;
  const bool has_several = profile.processes.size() > 1;
  std::multimap<double, View, std::greater<>> by_peak;
  for (const Memory memory : kMemories) {
    const Process* const process = profile.largest_process(peak_metric(memory));
    if (process == nullptr) continue;
    const std::string whose =
        has_several ? fmt::format(" in pid {}, which held most", process->pid) : "";
    by_peak.emplace(
        *value_of(process->metrics, peak_metric(memory)),
        View{peak_title(memory),
             fmt::format("The {} memory that was live at its peak{}.", name_of(memory), whose),
             true, at_peak(*process, memory)});
  }
  std::vector<View> views;
  for (auto& [peak, view] : by_peak) views.push_back(std::move(view));
  const std::string whose = has_several ? ", in all the processes." : ".";
  const bool has_died = result.outcome.signal_number.has_value();
  views.push_back(
      {has_died ? "Live at death" : "Leaks",
       (has_died ? "The heap that was live when it died" : "The heap that was never freed") + whose,
       true, of_all_heaps(profile, &Site::leaked_bytes)});
  views.push_back({"Allocations", "The number of heap allocations over the whole run" + whose,
                   false, of_all_heaps(profile, &Site::allocations)});
  views.push_back({"Bytes allocated",
                   "All the heap that was requested, whether or not it was freed" + whose, true,
                   of_all_heaps(profile, &Site::allocated_bytes)});
  GraphWriter(json, profile.stacks, nullptr, sources).write(std::move(views), max_bytes);
}

void write_differential_flame_graph(JsonWriter& json, const Profile& base, const Profile& candidate,
                                    std::size_t max_bytes) {
  std::multimap<double, View, std::greater<>> by_change;
  for (const Memory memory : kMemories) {
    const char* const peak = peak_metric(memory);
    const Process* const before = base.largest_process(peak);
    const Process* const after = candidate.largest_process(peak);
    if (before == nullptr || after == nullptr) continue;
    by_change.emplace(
        std::abs(*value_of(after->metrics, peak) - *value_of(before->metrics, peak)),
        View{peak_title(memory),
             fmt::format("The {} memory that was live at each side's peak.", name_of(memory)), true,
             at_peak(*after, memory), at_peak(*before, memory)});
  }
  std::vector<View> views;
  for (auto& [change, view] : by_change) views.push_back(std::move(view));
  Sources none;
  GraphWriter(json, candidate.stacks, &base.stacks, none).write(std::move(views), max_bytes);
}

}  // namespace peakmark
