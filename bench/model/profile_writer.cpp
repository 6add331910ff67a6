#include <unordered_map>

#include "model/json_fields.hpp"
#include "model/names.hpp"

namespace peakmark {
namespace {

std::optional<StackId> or_null(StackId stack) {
  return stack == kNoStack ? std::nullopt : std::optional(stack);
}

void write_stack_table(JsonWriter& json, const StackTable& table) {
  // Paths and the names of templates are long, and many frames share each one.
  std::vector<std::string_view> strings;
  std::unordered_map<std::string_view, std::size_t> indices;
  const auto index_of = [&](std::string_view text) {
    const auto [entry, is_new] = indices.try_emplace(text, strings.size());
    if (is_new) strings.push_back(text);
    return entry->second;
  };

  json.key("frames").begin_array();
  for (const Frame& frame : table.frames) {
    json.begin_array(kOneLine).value(index_of(frame.function)).value(index_of(frame.file));
    json.value(frame.line).value(index_of(frame.module)).value(frame.offset);
    json.value(frame.is_inlined).value(frame.is_runtime).end();
  }
  json.end().key("strings").begin_array();
  for (const std::string_view text : strings) json.value(text);
  json.end().key("stacks").begin_array(kOneLine);
  for (const StackNode& node : table.nodes) {
    json.begin_array().value(node.frame).value(or_null(node.caller)).end();
  }
  json.end();
}

void write_process(JsonWriter& json, const Process& process) {
  json.begin_object();
  write_process_facts(json, process);
  if (!process.devices.empty()) write_devices(json, process.devices);
  json.key("sites").begin_array();
  for (const Site& site : process.sites) {
    json.begin_array(kOneLine).value(name_of(site.memory)).value(or_null(site.stack));
    json.value(site.bytes_at_peak).value(site.highest_bytes).value(site.allocations);
    json.value(site.allocated_bytes).value(site.leaked_bytes).value(site.resident_bytes);
    if (const std::optional<Lifetime>& life = site.lifetime) {
      json.begin_array().value(life->first_tick).value(life->peak_tick).value(life->fall_tick);
      json.value(life->end_tick).value(life->total_bytes).end();
    }
    json.end();
  }
  json.end().key("failed_allocations").begin_array();
  for (const FailedAllocation& failure : process.failed_allocations) {
    json.begin_object(kOneLine);
    write_failure_facts(json, failure);
    if (failure.memory != Memory::heap) json.field("memory", name_of(failure.memory));
    json.field("stack", or_null(failure.stack)).key("holders").begin_array();
    for (const Holder& holder : failure.holders) {
      json.begin_object().field("stack", or_null(holder.stack)).field("bytes", holder.bytes).end();
    }
    json.end().end();
  }
  json.end().end();
}

}  // namespace

void write_devices(JsonWriter& json, const std::vector<DeviceUse>& devices) {
  json.key("devices").begin_array();
  for (const DeviceUse& device : devices) {
    json.begin_object(kOneLine).field("api", device.api).field("name", device.name);
    json.field("peak_bytes", device.peak_bytes).field("allocations", device.allocations);
    json.field("shares_host_memory", device.shares_host_memory);
    json.field("estimate", device.is_estimate).end();
  }
  json.end();
}

void write_process_facts(JsonWriter& json, const Process& process) {
  json.field("pid", process.pid).field("parent_pid", process.parent_pid);
  json.field("command", process.command).field("start_seconds", process.start_seconds);
  json.object_field("metrics", process.metrics);
  json.field("unmeasured_reason", process.unmeasured_reason);
  if (process.killed_by) json.field("killed_by", signal_name(*process.killed_by));
}

void write_failure_facts(JsonWriter& json, const FailedAllocation& failure) {
  json.field("bytes", failure.bytes).field("count", failure.count);
  json.field("refused", failure.was_refused).field("live_bytes", failure.live_bytes);
  json.field("needed_bytes", failure.needed_bytes);
}

void write_phase_spans(JsonWriter& json, const Profile& profile) {
  json.key("phase_spans").begin_array();
  for (const PhaseSpan& span : profile.phase_spans) {
    json.begin_object(kOneLine).field("name", span.name).field("pid", span.pid);
    json.field("start_seconds", span.start_seconds).field("end_seconds", span.end_seconds);
    json.object_field("allocator_at_start", span.allocator_at_start);
    json.object_field("allocator_at_end", span.allocator_at_end).end();
  }
  json.end();
}

void write_rss_breakdown(JsonWriter& json, const Profile& profile) {
  json.key("rss_breakdown");
  if (const std::optional<RssBreakdown>& breakdown = profile.rss_breakdown) {
    json.begin_object(kOneLine).field("pid", breakdown->pid).field("seconds", breakdown->seconds);
    for (const auto& [name, member] : kRssBreakdownFields) json.field(name, *breakdown.*member);
    json.end();
  } else {
    json.null();
  }
}

void write_profile(JsonWriter& json, const Profile& profile) {
  json.key("profile").begin_object().field("has_stacks", profile.has_stacks);
  write_stack_table(json, profile.stacks);
  json.key("processes").begin_array();
  for (const Process& process : profile.processes) write_process(json, process);
  json.end().key("timeline").begin_array(kOneLine);
  for (const TimelinePoint& point : profile.timeline) {
    json.begin_array().value(point.seconds).value(point.heap_bytes).value(point.mapped_bytes);
    json.value(point.rss_anon_bytes).value(point.rss_file_bytes);
    if (point.device_bytes) json.value(point.device_bytes);
    json.end();
  }
  json.end();
  write_phase_spans(json, profile);
  write_rss_breakdown(json, profile);
  json.end();
}

}  // namespace peakmark
