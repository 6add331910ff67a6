#include "present/page/profile_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "model/names.hpp"
#include "model/results_fields.hpp"
#include "model/summary.hpp"
#include "present/page/charts.hpp"
#include "present/page/flame_json.hpp"
#include "present/wording/profile_wording.hpp"
#include "present/wording/text.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

// For all the articles of this kind together.
constexpr std::size_t kMaxFlameBytes = 5'000'000;
constexpr std::size_t kMaxLines = 200;
constexpr std::size_t kMaxProcesses = 300;
constexpr std::size_t kMaxFailures = 12;
constexpr std::size_t kMaxSpans = 300;
constexpr std::size_t kMaxDevices = 32;

constexpr std::size_t kMaxHolders = 5;
constexpr int kContextLines = 3;
constexpr std::size_t kSiteNameWidth = 400;

std::string name_of(const Frame& frame) {
  return frame.function.empty() ? "(no name)" : short_name(frame.function);
}

/// "load (job.c:12)"; empty without a stack.
std::string name_and_place(const BlamedLine& line) {
  if (line.frames.empty()) return "";
  const Frame& blame = *line.frames[0];
  if (blame.function.empty()) return place_of(blame);
  return fmt::format("{} ({})", name_of(blame), place_of(blame));
}

void write_line(JsonWriter& json, const BlamedLine& line, Sources& sources) {
  json.begin_object(kOneLine).field("label", line.label).field("bytes", line.bytes);
  json.field("share", line.share).key("frames").begin_array();
  for (const Frame* frame : line.frames) {
    json.begin_object().field("name", name_of(*frame)).field("place", place_of(*frame)).end();
  }
  json.end();
  const Frame blame = line.frames.empty() ? Frame() : *line.frames[0];
  json.field("function", shortened(blame.function, kSiteNameWidth));
  json.field("file", shortened(blame.file.empty() ? blame.module : blame.file, kSiteNameWidth));
  json.field("line", blame.line).field("source", sources.line(blame.file, blame.line));
  json.field("has_changed", sources.has_changed(blame.file)).key("context").begin_array();
  for (int offset = -kContextLines; offset <= kContextLines && sources.line(blame.file, blame.line);
       ++offset) {
    const std::optional<std::string> text = sources.line(blame.file, blame.line + offset);
    if (text) json.begin_array().value(blame.line + offset).value(*text).end();
  }
  json.end().end();
}

/// Each process's parent: the latest with that id to have started before it, or else itself.
std::vector<std::size_t> parents_of(const std::vector<Process>& processes) {
  std::vector<std::size_t> parents;
  std::map<int, std::size_t> latest;
  for (const Process& process : processes) {
    const auto parent = latest.find(process.parent_pid);
    parents.push_back(parent == latest.end() ? parents.size() : parent->second);
    latest[process.pid] = parents.size() - 1;
  }
  return parents;
}

class DetailWriter {
 public:
  DetailWriter(JsonWriter& json, Room& room, std::size_t count, const CaseResult& result,
               Sources& sources)
      : json_(json),
        room_(room),
        count_(count),
        result_(result),
        profile_(result.profile),
        metrics_(summarize(result).metrics),
        sources_(sources) {}

  void write() {
    json_.begin_object().field("label", case_label(result_));
    json_.field("headline", profile_headline(result_)).field("has_stacks", profile_.has_stacks);
    json_.field("totals", describe_totals(metrics_, result_.outcome));
    const bool is_typed = result_.kind == CaseKind::command;
    json_.field("command", is_typed ? fmt::format("{}", fmt::join(result_.command, " ")) : "");
    json_.object_field("metrics", metrics_);
    write_json(json_.key("limits"), result_.limits);
    write_failures();
    write_timeline();
    write_flame_graph(json_.key("flame"), result_, sources_,
                      room_.share_of(kMaxFlameBytes / count_));
    write_peak_lines();
    write_rss();
    write_devices();
    write_processes();
    json_.end();
  }

 private:
  [[nodiscard]] std::size_t take(std::size_t most, std::size_t total, std::string_view what) {
    const std::string whose = count_ > 1 ? " of " + case_label(result_) : "";
    return room_.take(most / count_, total, fmt::format(fmt::runtime(what), whose));
  }

  void write_failures() {
    std::vector<const FailedAllocation*> failures;
    for (const Process& process : profile_.processes) {
      for (const FailedAllocation& failure : process.failed_allocations)
        failures.push_back(&failure);
    }
    std::ranges::reverse(failures);
    const FailedAllocation* const main = main_failure(profile_);
    std::stable_partition(failures.begin(), failures.end(),
                          [&](const auto* one) { return one == main; });
    failures.resize(take(kMaxFailures, failures.size(), "failed allocations{}: the latest"));
    json_.key("failures").begin_array();
    for (const FailedAllocation* failure : failures) {
      json_.begin_object().field("memory", name_of(failure->memory));
      write_fields(json_, *failure, Facts());
      const bool is_ok = result_.outcome.status == Status::ok;
      json_.field("verdict", is_ok             ? describe_survival(*failure)
                             : failure == main ? describe_need(*failure)
                                               : "");
      json_.key("lines").begin_array();
      if (profile_.has_stacks) {
        write_line(json_, request_line(profile_.stacks, *failure), sources_);
        std::vector<BlamedLine> holders = blame_lines(profile_.stacks, failure->holders, "live");
        holders.resize(std::min(holders.size(), kMaxHolders));
        for (const BlamedLine& line : holders) write_line(json_, line, sources_);
      }
      json_.end().end();
    }
    json_.end();
  }

  void write_timeline() {
    json_.key("timeline").begin_array(kOneLine);
    for (const TimelinePoint& point : profile_.timeline) {
      std::optional<double> rss;
      if (point.rss_anon_bytes && point.rss_file_bytes) {
        rss =
            static_cast<double>(*point.rss_anon_bytes) + static_cast<double>(*point.rss_file_bytes);
      }
      json_.begin_object().field("seconds", point.seconds).field("heap", point.heap_bytes);
      json_.field("mapped", point.mapped_bytes).field("device", point.device_bytes);
      json_.field("rss", rss).end();
    }
    json_.end();

    std::vector<double> lengths;
    for (const PhaseSpan& span : profile_.phase_spans)
      lengths.push_back(span.end_seconds - span.start_seconds);
    json_.key("phases").begin_array();
    for (const std::size_t index : highest_ranks(
             lengths, take(kMaxSpans, lengths.size(), "phases on the timeline{}: the longest"))) {
      const PhaseSpan& span = profile_.phase_spans[index];
      json_.begin_object(kOneLine).field("name", span.name).field("start", span.start_seconds);
      json_.field("end", span.end_seconds).end();
    }
    json_.end();
  }

  void write_peak_lines() {
    const std::vector<BlamedLine> lines = peak_lines(profile_);
    // A driver's own heap must not crowd out the lines of the device.
    std::map<std::string_view, std::size_t> counts;
    std::vector<double> ranks;
    ranks.reserve(lines.size());
    for (const BlamedLine& line : lines)
      ranks.push_back(-static_cast<double>(++counts[line.label]));
    json_.key("lines").begin_array();
    for (const std::size_t index : highest_ranks(
             ranks, take(kMaxLines, lines.size(), "lines that held the peak{}: the largest"))) {
      write_line(json_, lines[index], sources_);
    }
    json_.end();
  }

  void write_rss() {
    json_.key("rss");
    if (!profile_.rss_breakdown) {
      json_.null();
      return;
    }
    const RssBreakdown& rss = *profile_.rss_breakdown;
    json_.begin_object().field("sample", describe_rss_sample(profile_, rss, metrics_));
    json_.field("bytes", rss.rss_bytes).field("untouched", describe_untouched_heap(rss));
    json_.key("parts").begin_array();
    for (const auto& [bytes, name] : rss_parts(rss)) {
      json_.begin_object(kOneLine).field("name", name).field("bytes", bytes).end();
    }
    json_.end().end();
  }

  void write_devices() {
    const Process* const process = profile_.largest_process(metric::kPeakDevice);
    std::vector<DeviceUse> devices =
        process != nullptr ? process->devices : std::vector<DeviceUse>();
    std::ranges::stable_sort(devices, std::greater(), &DeviceUse::peak_bytes);
    devices.resize(take(kMaxDevices, devices.size(), "devices{}: the largest"));
    json_.key("devices").begin_array();
    for (const DeviceUse& device : devices) json_.value(describe_device(device));
    json_.end();
  }

  void write_processes() {
    const std::vector<Process>& processes = profile_.processes;
    const std::vector<std::size_t> parents = parents_of(processes);
    // A parent ranks with its largest descendant, and wins the tie, so the tree stays whole.
    std::vector<double> ranks(processes.size());
    for (std::size_t i = processes.size(); i-- > 0;) {
      const Metrics& own = processes[i].metrics;
      ranks[i] = std::max({ranks[i], value_of(own, metric::kPeakHeap).value_or(0),
                           value_of(own, metric::kPeakRss).value_or(0)});
      ranks[parents[i]] = std::max(ranks[parents[i]], ranks[i]);
    }
    std::vector<std::size_t> shown = highest_ranks(
        ranks, take(kMaxProcesses, ranks.size(), "processes{}: the largest, and their parents"));
    std::map<std::size_t, std::vector<std::size_t>> lineages;
    for (const std::size_t index : shown) {
      if (parents[index] != index) lineages[index] = lineages[parents[index]];
      lineages[index].push_back(index);
    }
    std::ranges::sort(shown,
                      [&](std::size_t a, std::size_t b) { return lineages[a] < lineages[b]; });

    json_.field("process_count", processes.size());
    json_.field("process_summary", describe_processes(profile_, metrics_));
    json_.key("processes").begin_array();
    for (const std::size_t index : shown) {
      json_.begin_object(kOneLine).field("depth", lineages[index].size() - 1);
      write_fields(json_, processes[index], Facts());
      json_.end();
    }
    json_.end();
  }

  JsonWriter& json_;
  Room& room_;
  std::size_t count_;
  const CaseResult& result_;
  const Profile& profile_;
  Metrics metrics_;
  Sources& sources_;
};

}  // namespace

std::string profile_headline(const CaseResult& result) {
  const Profile& profile = result.profile;
  const Metrics metrics = summarize(result).metrics;
  std::string text =
      fmt::format("{} {}.", shortened(case_label(result), 100), describe_run(result, metrics));
  if (result.outcome.status != Status::ok) {
    if (const FailedAllocation* const failure = main_failure(profile)) {
      const BlamedLine request = request_line(profile.stacks, *failure);
      if (!request.frames.empty()) {
        text +=
            fmt::format(" {} asked for {}.", name_and_place(request), format_bytes(request.bytes));
      }
      return text + " " + describe_need(*failure);
    }
    text += fmt::format(" It {}.", describe_peaks(metrics));
  }
  const std::vector<BlamedLine> lines = peak_lines(profile);
  if (lines.empty() || lines[0].frames.empty()) return text;
  return text + fmt::format(" The largest holder was {}, with {} of the {} peak.",
                            name_and_place(lines[0]), lines[0].share, lines[0].label);
}

void write_profile_detail(JsonWriter& json, Room& room, std::size_t count, const CaseResult& result,
                          Sources& sources) {
  DetailWriter(json, room, count, result, sources).write();
}

}  // namespace peakmark
