// Chrome's JSON trace events, which Perfetto reads: the timeline and the largest lines as
// counters, and phases as slices.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "formats/format_table.hpp"
#include "formats/frames.hpp"
#include "model/line_sizes.hpp"
#include "model/names.hpp"

namespace peakmark {
namespace {

/// Linux gives no process an id this high. It names the tree, and rows of phases count on from it.
constexpr std::int64_t kTreeId = 1 << 22;

constexpr std::pair<const char*, std::optional<std::int64_t> TimelinePoint::*> kCounters[] = {
    {"footprint", &TimelinePoint::footprint_bytes},
    {"heap", &TimelinePoint::heap_bytes},
    {"mapped", &TimelinePoint::mapped_bytes},
    {"anonymous RSS", &TimelinePoint::rss_anon_bytes},
    {"file RSS", &TimelinePoint::rss_file_bytes},
    {"device", &TimelinePoint::device_bytes}};

double microseconds(double seconds) { return std::round(seconds * 1e6); }

JsonWriter& begin_event(JsonWriter& json, const char* type, std::string_view name, std::int64_t pid,
                        std::int64_t tid) {
  json.begin_object(kOneLine).field("ph", type).field("name", name);
  return json.field("pid", pid).field("tid", tid);
}

void write_name(JsonWriter& json, const char* what, std::int64_t pid, std::int64_t tid,
                std::string_view name) {
  begin_event(json, "M", what, pid, tid).key("args").begin_object().field("name", name).end().end();
}

void write_counter(JsonWriter& json, std::string_view name, double seconds, double bytes) {
  begin_event(json, "C", name, kTreeId, kTreeId).field("ts", microseconds(seconds));
  json.key("args").begin_object().field("bytes", bytes).end().end();
}

void write_counters(JsonWriter& json, const TimelinePoint& point, double seconds) {
  for (const auto& [name, member] : kCounters) {
    if (point.*member) write_counter(json, name, seconds, static_cast<double>(*(point.*member)));
  }
}

/// A point looks back to the previous one, but a counter holds until the next.
void write_timeline(JsonWriter& json, std::vector<TimelinePoint> timeline) {
  if (std::ranges::none_of(timeline, [](const auto& point) { return point.device_bytes > 0; })) {
    for (TimelinePoint& point : timeline) point.device_bytes.reset();
  }
  double start_seconds = 0;
  for (const TimelinePoint& point : timeline) {
    write_counters(json, point, std::exchange(start_seconds, point.seconds));
  }
  if (!timeline.empty()) write_counters(json, timeline.back(), start_seconds);
}

void write_holders(JsonWriter& json, const Profile& profile) {
  constexpr std::size_t kMostLines = 30;
  std::multimap<double, std::pair<std::string, std::vector<SizeAt>>, std::greater<>> by_highest;
  for (const auto& [line, tracks] : tracks_by_line(profile)) {
    std::vector<SizeAt> sizes = sizes_of(profile.timelapse, tracks);
    if (sizes.empty()) continue;
    static const Frame kSmaller{.function = "smaller holders"};
    const StackId stack = tracks[0]->stack;
    const Frame& blame = stack == kNoStack ? kSmaller : *profile.stacks.blame(stack);
    std::string name = fmt::format("{}: {}", name_of(line.first), frame_name(blame));
    if (!blame.is_python && !blame.file.empty()) {
      name += fmt::format(" ({}:{})", blame.file.substr(blame.file.rfind('/') + 1), blame.line);
    }
    const double highest = std::ranges::max(sizes, {}, &SizeAt::bytes).bytes;
    by_highest.emplace(highest, std::pair(std::move(name), std::move(sizes)));
    if (by_highest.size() > kMostLines) by_highest.erase(std::prev(by_highest.end()));
  }
  // Perfetto would draw two lines of one name as one counter.
  std::map<std::string, int> uses;
  for (auto& [highest, counter] : by_highest) {
    auto& [name, sizes] = counter;
    if (const int use = ++uses[name]; use > 1) name += fmt::format(" #{}", use);
    for (double before = -1; const auto [seconds, bytes] : sizes) {
      if (bytes != std::exchange(before, bytes)) write_counter(json, name, seconds, bytes);
    }
  }
}

/// Slices on one thread must nest, so phases that overlap otherwise go on further rows.
struct PhaseRow {
  std::int64_t tid;
  std::vector<double> open_until;

  bool take(double start, double end) {
    while (!open_until.empty() && open_until.back() <= start) open_until.pop_back();
    if (!open_until.empty() && open_until.back() < end) return false;
    open_until.push_back(end);
    return true;
  }
};

void write_phases(JsonWriter& json, const Profile& profile) {
  std::vector<PhaseSpan> spans = profile.phase_spans;
  std::ranges::stable_sort(spans, std::less(), [](const PhaseSpan& span) {
    return std::pair(microseconds(span.start_seconds), -span.end_seconds);
  });
  std::map<int, std::vector<PhaseRow>> rows_by_pid;
  std::int64_t last_tid = kTreeId;
  for (const PhaseSpan& span : spans) {
    const double start = microseconds(span.start_seconds);
    const double end = std::max(start, microseconds(span.end_seconds));
    std::vector<PhaseRow>& rows = rows_by_pid[span.pid];
    auto row = rows.begin();
    while (row != rows.end() && !row->take(start, end)) ++row;
    if (row == rows.end()) {
      row = rows.insert(row, {++last_tid, {end}});
      write_name(json, "thread_name", span.pid, row->tid, "phases");
    }
    begin_event(json, "X", span.name, span.pid, row->tid).field("cat", "phase");
    json.field("ts", start).field("dur", end - start).end();
  }
  for (const Process& process : profile.processes) {
    if (!rows_by_pid.contains(process.pid)) continue;
    write_name(json, "process_name", process.pid, process.pid,
               fmt::format("{}", fmt::join(process.command, " ")));
  }
}

}  // namespace

void write_perfetto(const Selection& selection, const TextSink& sink) {
  const CaseResult& result = selection.only_case();
  JsonWriter json(sink);
  json.begin_object().key("traceEvents").begin_array();
  write_name(json, "process_name", kTreeId, kTreeId, case_label(result) + ": all processes");
  write_timeline(json, result.profile.timeline);
  write_holders(json, result.profile);
  write_phases(json, result.profile);
  json.end().field("displayTimeUnit", "ms").end();
}

}  // namespace peakmark
