#include <fmt/format.h>

#include <algorithm>

#include "present/page/article_parts.hpp"
#include "present/wording/text.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxLanes = 4;
constexpr std::size_t kMaxKills = 8;

using Reader = std::optional<std::int64_t> (*)(const TimelinePoint&);

struct Curve {
  const char* key;
  const char* label;
  const char* peak_metric;
  Reader bytes_of;
};

constexpr auto kCurves = std::to_array<Curve>({
    {"footprint", "footprint", metric::kPeakFootprint,
     [](const TimelinePoint& point) { return point.footprint_bytes; }},
    {"heap", "heap", metric::kPeakHeap,
     [](const TimelinePoint& point) { return point.heap_bytes; }},
    {"device", "device", metric::kPeakDevice,
     [](const TimelinePoint& point) { return point.device_bytes; }},
    {"mapped", "mapped", metric::kPeakMapped,
     [](const TimelinePoint& point) { return point.mapped_bytes; }},
    {"rss", "RSS (sampled)", metric::kPeakRss,
     [](const TimelinePoint& point) -> std::optional<std::int64_t> {
       if (!point.rss_anon_bytes || !point.rss_file_bytes) return std::nullopt;
       return *point.rss_anon_bytes + *point.rss_file_bytes;
     }},
});

std::string describe_highest(const Curve& curve, double bytes, const Profile& profile,
                             const Metrics& metrics) {
  const std::optional<double> exact = value_of(metrics, curve.peak_metric);
  const bool is_of_job = curve.peak_metric == std::string_view(metric::kPeakFootprint);
  if (!exact || (profile.processes.size() > 1 && !is_of_job)) {
    return fmt::format("peak {} in all, {}", curve.key, format_bytes(bytes));
  }
  // With threads, a point can be a little too high.
  return bytes >= *exact * 0.99
             ? fmt::format("peak {}, {}", curve.key, format_bytes(*exact))
             : fmt::format("highest {} seen, {}", curve.key, format_bytes(bytes));
}

void write_curves(PageWriter& page, const Profile& profile, const Metrics& metrics) {
  const auto highest_point = [&](Reader read) {
    return *std::ranges::max_element(profile.timeline, {}, read);
  };
  std::vector<Curve> curves;
  std::map<std::string, std::int64_t> highest;
  for (const Curve& curve : kCurves) {
    if (!profile.timeline.empty())
      highest[curve.key] = curve.bytes_of(highest_point(curve.bytes_of)).value_or(0);
    if (highest[curve.key] > 0) curves.push_back(curve);
  }
  const bool do_mappings_lead = highest["mapped"] > highest["heap"] && highest["device"] <= 0;
  page.list_field("curves", curves, [&](const Curve& curve) {
    const std::string key = curve.key;
    page.field("key", key).field("label", curve.label).key("values").begin_array();
    for (const TimelinePoint& point : profile.timeline) page.value(curve.bytes_of(point));
    page.end().field("peak_seconds", highest_point(curve.bytes_of).seconds);
    page.field("peak_bytes", highest[key]);
    page.field("peak_text",
               describe_highest(curve, static_cast<double>(highest[key]), profile, metrics));
    page.field("is_marked",
               key == "heap" || key == "device" || (key == "mapped" && do_mappings_lead));
  });
}

/// Spans that overlap go in different lanes, with the outer one first.
void write_phase_lanes(PageWriter& page, std::vector<const PhaseSpan*> spans) {
  std::ranges::stable_sort(spans, {}, [](const PhaseSpan* span) {
    return std::pair(span->start_seconds, -span->end_seconds);
  });
  std::vector<std::vector<const PhaseSpan*>> lanes;
  for (const PhaseSpan* span : spans) {
    const auto lane = std::ranges::find_if(
        lanes, [&](const auto& one) { return one.back()->end_seconds <= span->start_seconds; });
    (lane == lanes.end() ? lanes.emplace_back() : *lane).push_back(span);
  }
  page.keep_first(lanes, kMaxLanes * page.articles_of_kind, "rows of overlapping phases");
  page.list_field("lanes", lanes, [&](const auto& lane) {
    page.list_field("phases", lane, [&](const PhaseSpan* span) {
      page.field("name", shortened(span->name, 100));
      page.field("start", span->start_seconds).field("end", span->end_seconds);
    });
  });
}

void write_limits(PageWriter& page, const CaseResult& result) {
  const std::optional<OutOfMemory>& kill = result.out_of_memory;
  const bool is_machines = kill && kill->limit_of == LimitOwner::machine;
  std::vector<std::pair<const char*, std::optional<std::int64_t>>> limits = {
      {"footprint limit", result.limits.footprint_bytes},
      {"heap limit", result.limits.heap_bytes},
      {"RSS limit", result.limits.rss_bytes},
      {"device limit", result.limits.device_bytes},
      {is_machines ? "the machine's memory" : "container's limit",
       kill && kill->limit_bytes ? kill->limit_bytes : result.profile.container_limit_bytes}};
  std::erase_if(limits, [](const auto& limit) { return limit.second.value_or(0) <= 0; });
  page.list_field("limits", limits, [&](const auto& limit) {
    page.field("bytes", limit.second);
    page.field("text", fmt::format("{}, {}", limit.first,
                                   format_bytes(static_cast<double>(limit.second.value_or(0)))));
  });
}

/// The moment from which a process held nothing; that is all that is known of when it ended.
std::optional<double> last_seen(const Timelapse& timelapse, int pid) {
  std::optional<double> latest;
  for (const SiteTrack& track : timelapse.tracks) {
    for (std::size_t i = 0; track.pid == pid && i < track.steps.size(); ++i) {
      if (track.steps[i].bytes == 0) continue;
      const bool is_last = i + 1 == track.steps.size();
      latest = std::max(latest.value_or(0), is_last ? timelapse.seconds.back()
                                                    : timelapse.seconds[track.steps[i + 1].moment]);
    }
  }
  return latest;
}

void write_ends(PageWriter& page, const CaseResult& result, double end_seconds) {
  const std::optional<OutOfMemory>& kill = result.out_of_memory;
  const auto killed = [&](int signal_number, bool is_for_memory) {
    return is_for_memory ? "killed for lack of memory"
                         : fmt::format("killed ({})", signal_name(signal_number));
  };
  std::vector<std::pair<double, std::string>> ends;
  const Outcome& outcome = result.outcome;
  if (outcome.status == Status::running) {
    ends.emplace_back(end_seconds, "still running");
  } else if (outcome.status == Status::timeout || outcome.status == Status::over_budget) {
    ends.emplace_back(end_seconds, outcome.status == Status::timeout ? "timed out"
                                   : outcome.signal_number           ? "killed at its limit"
                                                                     : "ended over budget");
  } else if (const bool is_for_memory = kill && kill->is_the_command;
             outcome.signal_number || is_for_memory) {
    ends.emplace_back(end_seconds, killed(outcome.signal_number.value_or(0), is_for_memory));
  }
  for (const Process& process : result.profile.processes) {
    if (!process.killed_by || ends.size() == kMaxKills) continue;
    if (const std::optional<double> seconds = last_seen(result.profile.timelapse, process.pid)) {
      ends.emplace_back(*seconds,
                        fmt::format("pid {} {}", process.pid,
                                    killed(*process.killed_by, kill && kill->pid == process.pid)));
    }
  }
  page.list_field("ends", ends, [&](const auto& end) {
    page.field("seconds", end.first).field("text", end.second);
  });
}

}  // namespace

void write_timeline(PageWriter& page, const CaseResult& result, const Metrics& metrics,
                    std::size_t span_count) {
  const Profile& profile = result.profile;
  std::vector<const PhaseSpan*> spans = pointers_to(profile.phase_spans);
  keep_highest(spans, span_count,
               [](const auto* one) { return one->end_seconds - one->start_seconds; });
  double end_seconds = profile.timelapse.empty() ? 0 : profile.timelapse.seconds.back();
  for (const PhaseSpan* span : spans) end_seconds = std::max(end_seconds, span->end_seconds);

  page.key("timeline").begin_object().key("seconds").begin_array(kOneLine);
  for (const TimelinePoint& point : profile.timeline) {
    page.value(point.seconds);
    end_seconds = std::max(end_seconds, point.seconds);
  }
  page.end().field("end", end_seconds > 0 ? end_seconds : 1e-3);
  write_curves(page, profile, metrics);
  write_phase_lanes(page, spans);
  write_limits(page, result);
  write_ends(page, result, end_seconds);
  page.end();
}

}  // namespace peakmark
