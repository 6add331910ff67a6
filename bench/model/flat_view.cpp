#include "model/flat_view.hpp"

#include "model/json_fields.hpp"
#include "model/names.hpp"
#include "model/summary.hpp"

namespace peakmark {
namespace {

void write_frame(JsonWriter& json, const Frame& frame) {
  json.begin_object(kOneLine).field("function", frame.function).field("file", frame.file);
  json.field("line", frame.line).field("module", frame.module).field("offset", frame.offset);
  json.field("inlined", frame.is_inlined).field("runtime", frame.is_runtime).end();
}

void write_stack(JsonWriter& json, const StackTable& table, StackId stack) {
  const Frame* const blame = table.blame(stack);
  write_frame(json.key("blame"), blame != nullptr ? *blame : Frame{});
  json.key("frames").begin_array();
  for (const Frame* frame : table.frames_of(stack)) write_frame(json, *frame);
  json.end();
}

void write_peak_sites(JsonWriter& json, const Profile& profile, std::size_t top) {
  json.key("peak_sites").begin_array();
  for (const auto& [process, site] : peak_sites(profile, top)) {
    json.begin_object().field("memory", name_of(site->memory)).field("bytes", site->bytes_at_peak);
    json.field("highest_bytes", site->highest_bytes).field("allocations", site->allocations);
    json.field("allocated_bytes", site->allocated_bytes).field("leaked_bytes", site->leaked_bytes);
    json.field("resident_bytes", site->resident_bytes).field("pid", process->pid);
    write_stack(json, profile.stacks, site->stack);
    json.end();
  }
  json.end();
}

void write_failed_allocations(JsonWriter& json, const Profile& profile) {
  json.key("failed_allocations").begin_array();
  for (const Process& process : profile.processes) {
    for (const FailedAllocation& failure : process.failed_allocations) {
      write_failure_facts(json.begin_object(), failure);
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

void write_timeline(JsonWriter& json, const Profile& profile) {
  json.key("timeline").begin_array();
  for (const TimelinePoint& point : profile.timeline) {
    json.begin_object(kOneLine).field("seconds", point.seconds);
    json.field("heap_bytes", point.heap_bytes).field("mapped_bytes", point.mapped_bytes);
    json.field("rss_anon_bytes", point.rss_anon_bytes);
    json.field("rss_file_bytes", point.rss_file_bytes);
    json.field("device_bytes", point.device_bytes).end();
  }
  json.end();
}

void write_case(JsonWriter& json, const CaseResult& result, std::size_t top) {
  const Summary summary = summarize(result);
  json.begin_object().field("name", result.name).field("kind", name_of(result.kind));
  json.object_field("params", result.params).object_field("defaults", result.defaults);
  json.field("command", result.command).field("allocator", result.allocator.name);
  write_allocator(json, "bound_allocator", result.bound_allocator);
  json.object_field("libraries", result.libraries);
  write_limits(json, result);
  if (result.machine) write_machine(json, *result.machine);
  write_outcome(json, result.outcome);
  json.field("reason", result.reason).field("output_tail", result.output_tail);
  json.field("repeats", telling_samples(result).size());
  json.field("idle_passes", result.has_idle_passes);
  json.field("rss_and_time_from", name_of(summary.rss_and_time_from));
  json.object_field("metrics", summary.metrics);
  json.key("values").begin_object();
  for (const auto& [name, value] : summary.metrics) json.field(name, values_of(result, name));
  json.end().object_field("counters", summary.counters);
  write_phases(json, summary.phases);

  const Profile& profile = result.profile;
  json.key("processes").begin_array();
  for (const Process& process : profile.processes) {
    write_process_facts(json.begin_object(), process);
    write_devices(json, process.devices);
    json.end();
  }
  json.end().field("has_stacks", profile.has_stacks);
  const Process* const largest = profile.largest_process(metric::kPeakDevice);
  write_devices(json, largest != nullptr ? largest->devices : std::vector<DeviceUse>());
  write_peak_sites(json, profile, top);
  write_failed_allocations(json, profile);
  write_rss_breakdown(json, profile);
  write_timeline(json, profile);
  write_phase_spans(json, profile);
  const auto write_if_any = [&](std::string_view key, const std::vector<std::string>& texts) {
    if (!texts.empty()) json.field(key, texts);
  };
  write_if_any("tolerances", result.expectations.tolerances);
  write_if_any("assertions", result.expectations.assertions);
  write_if_any("run_arguments", result.run_arguments);
  json.field("warnings", result.warnings).end();
}

}  // namespace

void write_flat_view(JsonWriter& json, const Results& results, std::size_t top) {
  write_run_facts(json.begin_object(), results);
  json.key("cases").begin_array();
  for (const CaseResult& result : results.cases) write_case(json, result, top);
  json.end().end();
}

}  // namespace peakmark
