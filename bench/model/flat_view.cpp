#include "model/flat_view.hpp"

#include "model/results_fields.hpp"
#include "model/summary.hpp"

namespace peakmark {
namespace {

void write_stack(JsonWriter& json, const StackTable& table, StackId stack) {
  const Frame* const blame = table.blame(stack);
  write_json(json.key("blame"), blame != nullptr ? *blame : Frame{});
  FieldWriter field(json);
  field.unless_empty("package", std::string(table.allocating_package(stack)));
  field.unless_empty("inferred", table.is_inferred(stack));
  json.key("frames").begin_array();
  for (const Frame* frame : table.frames_of(stack)) write_json(json, *frame);
  json.end();
}

void write_stack_if_any(JsonWriter& json, const StackTable& table, StackId stack) {
  if (stack != kNoStack) return write_stack(json, table, stack);
  json.key("blame").null();
  json.key("frames").begin_array().end();
}

void write_peak_sites(JsonWriter& json, const Profile& profile, const SiteChoice& choice,
                      std::size_t top) {
  FieldWriter field(json);
  if (choice.from_seconds) field("from_seconds", recorded_seconds(profile, *choice.from_seconds));
  if (choice.at_seconds) field("at_seconds", recorded_seconds(profile, *choice.at_seconds));
  json.key("peak_sites").begin_array();
  for (const auto& [pid, site] : chosen_sites(profile, choice, top)) {
    json.begin_object().field("memory", name_of(site.memory)).field("bytes", site.bytes_at_peak);
    write_fields(json.field("pid", pid), site, Facts());
    field("temporary_allocations", site.temporary_allocations);
    field("thread", site.thread);
    write_stack(json, profile.stacks, site.stack);
    json.end();
  }
  json.end();
}

void write_growing_sites(JsonWriter& json, const CaseResult& result, const SiteChoice& choice) {
  json.key("growing_sites");
  if (result.profile.timelapse.empty()) {
    json.null();
    return;
  }
  json.begin_array();
  for (const GrowingSite& site : growing_sites(result, choice)) {
    json.begin_object().field("memory", name_of(site.memory)).field("bytes", site.bytes);
    json.field("bytes_per_second", site.bytes_per_second);
    write_stack(json.field("seconds_to_limit", site.seconds_to_limit), result.profile.stacks,
                site.stack);
    json.end();
  }
  json.end();
}

void write_failed_allocations(JsonWriter& json, const Profile& profile) {
  json.key("failed_allocations").begin_array();
  for (const Process& process : profile.processes) {
    for (const FailedAllocation& failure : process.failed_allocations) {
      write_fields(json.begin_object(), failure, Facts());
      json.field("memory", name_of(failure.memory));
      write_stack(json.field("pid", process.pid), profile.stacks, failure.stack);
      json.key("holders").begin_array();
      for (const Holder& holder : failure.holders) {
        write_stack(json.begin_object().field("bytes", holder.bytes), profile.stacks, holder.stack);
        json.end();
      }
      json.end().end();
    }
  }
  json.end();
}

/// The `top` largest of each kind of memory, and then the rest of its peak.
void write_phase_sites(JsonWriter& json, const StackTable& stacks, PhasePeak peak,
                       std::size_t top) {
  if (top != 0 && peak.holders.size() > top) peak.holders.resize(top);
  if (const std::int64_t rest = peak.unlisted_bytes(); rest > 0) {
    peak.holders.push_back({kNoStack, rest});
  }
  for (const Holder& holder : peak.holders) {
    json.begin_object().field("memory", name_of(peak.memory)).field("bytes", holder.bytes);
    write_stack_if_any(json.field("pid", peak.pid), stacks, holder.stack);
    json.end();
  }
}

void write_phases(JsonWriter& json, const std::vector<Phase>& phases, const Profile& profile,
                  std::size_t top) {
  json.key("phases").begin_array();
  for (const Phase& phase : phases) {
    write_fields(json.begin_object(), phase);
    if (const std::vector<PhasePeak> peaks = peaks_of_phase(profile, phase.name); !peaks.empty()) {
      json.key("peak_sites").begin_array();
      for (const PhasePeak& peak : peaks) write_phase_sites(json, profile.stacks, peak, top);
      json.end();
    }
    json.end();
  }
  json.end();
}

void write_loop(JsonWriter& json, const Profile& profile, std::size_t top) {
  if (!profile.loop) return;
  write_fields(json.key("loop").begin_object(), *profile.loop, Facts());
  const std::vector<LoopSite>& sites = profile.loop->sites;
  json.key("sites").begin_array();
  for (std::size_t i = 0; i < sites.size() && (top == 0 || i < top); ++i) {
    write_fields(json.begin_object(), sites[i].figures);
    write_stack(json, profile.stacks, sites[i].stack);
    json.end();
  }
  json.end().end();
}

void write_profile(JsonWriter& json, const CaseResult& result, const SiteChoice& choice,
                   std::size_t top) {
  const Profile& profile = result.profile;
  FieldWriter field(json);
  json.key("processes").begin_array();
  for (const Process& process : profile.processes) {
    write_fields(json.begin_object(), process, Facts());
    field("devices", process.devices);
    json.end();
  }
  json.end().field("has_stacks", profile.has_stacks);
  const Process* const largest = profile.largest_process(metric::kPeakDevice);
  field("devices", largest != nullptr ? largest->devices : std::vector<DeviceUse>());
  write_holders(json, profile, top);
  write_peak_sites(json, profile, choice, top);
  write_growing_sites(json, result, choice);
  write_loop(json, profile, top);
  write_failed_allocations(json, profile);
  field("rss_breakdown", profile.rss_breakdown);
  field("timeline", profile.timeline);
  field("phase_spans", profile.phase_spans);
}

void write_case(JsonWriter& json, const CaseResult& result, const SiteChoice& choice,
                std::size_t top) {
  const Summary summary = summarize(result);
  FieldWriter field(json.begin_object());
  fields(field, result, Facts());
  json.object_field("params", result.params).object_field("defaults", result.defaults);
  field("allocator", result.allocator.name);
  field("libraries", result.libraries);
  field("repeats", telling_samples(result).size());
  field("idle_passes", result.has_idle_passes);
  field("rss_and_time_from", summary.rss_and_time_from);
  field("metrics", summary.metrics);
  json.key("values").begin_object();
  for (const auto& [name, value] : summary.metrics) field(name, values_of(result, name));
  json.end();
  field("counters", summary.counters);
  write_phases(json, summary.phases, result.profile, top);
  write_profile(json, result, choice, top);
  json.end();
}

}  // namespace

void write_holders(JsonWriter& json, const Profile& profile, std::size_t top) {
  json.key("holders").begin_array();
  for (const FootprintHolder& holder : holders_by_line(profile, top)) {
    write_fields(json.begin_object(), holder, Facts());
    write_stack_if_any(json, profile.stacks, holder.stack);
    json.end();
  }
  json.end();
}

void write_flat_view(JsonWriter& json, const Results& results, std::size_t top,
                     const SiteChoice& choice) {
  write_fields(json.begin_object(), results, Facts());
  json.key("cases").begin_array();
  for (const CaseResult& result : results.cases) write_case(json, result, choice, top);
  json.end().end();
}

}  // namespace peakmark
