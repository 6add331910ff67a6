#pragma once

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "model/json_fields.hpp"
#include "profile/profile.hpp"

// How a profile is saved: docs/results-format.md. The schema is made from these lists.

namespace peakmark {

/// Only the fields that mean something without the rest of the file.
struct Facts {};

/// A signal's number as its name.
struct AsSignal {};
void write_json(JsonWriter& json, int signal_number, AsSignal);
void read_json(const JsonValue& json, int& signal_number, AsSignal);

/// Refuses a fraction in a metric that has none.
void read_json(const JsonValue& json, Metrics& metrics);

/// A stack as its index, or null.
void write_json(JsonWriter& json, StackId stack, const StackTable& table);
void read_json(const JsonValue& json, StackId& stack, const StackTable& table);

/// A frame's text as an index. Paths and the names of templates are long, and many frames share
/// one.
struct FrameTexts {
  explicit FrameTexts(const std::vector<Frame>& frames);

  std::vector<std::string> texts;
  std::unordered_map<std::string_view, std::size_t> indices;
};
void write_json(JsonWriter& json, const std::string& text, const FrameTexts& table);
void read_json(const JsonValue& json, std::string& text, const FrameTexts& table);

/// A frame as its index.
void write_json(JsonWriter& json, std::uint32_t frame, const std::vector<Frame>& frames);
void read_json(const JsonValue& json, std::uint32_t& frame, const std::vector<Frame>& frames);

void fields(auto& field, Is<Frame> auto& frame, const auto&... texts) {
  field("function", frame.function, texts...);
  field("file", frame.file, texts...);
  field("line", frame.line);
  field("module", frame.module, texts...);
  field("offset", frame.offset);
  field.added("inlined", frame.is_inlined);
  field.added("runtime", frame.is_runtime);
  field.unless_empty("library", frame.is_library);
  field.unless_empty("python", frame.is_python);
  field.unless_empty("source", frame.source);
}

/// A caller must be among the nodes read so far, which rules out cycles.
void fields(auto& field, Is<StackNode> auto& node, const StackTable& table) {
  field("frame", node.frame, table.frames);
  field("caller", node.caller, table);
}

void fields(auto& field, Is<Lifetime> auto& life) {
  field("first_tick", life.first_tick);
  field("peak_tick", life.peak_tick);
  field("fall_tick", life.fall_tick);
  field("end_tick", life.end_tick);
  field("total_bytes", life.total_bytes);
  field.require(0 <= life.first_tick && life.first_tick <= life.peak_tick &&
                    life.peak_tick < life.fall_tick && life.fall_tick <= life.end_tick,
                "", "should have its ticks in rising order");
}

void fields(auto& field, Is<Site> auto& site, Facts) {
  field("highest_bytes", site.highest_bytes);
  field("allocations", site.allocations);
  field("allocated_bytes", site.allocated_bytes);
  field("leaked_bytes", site.leaked_bytes);
  field("resident_bytes", site.resident_bytes);
}

void fields(auto& field, Is<Site> auto& site, const StackTable& table) {
  field("memory", site.memory);
  field("stack", site.stack, table);
  field("bytes_at_peak", site.bytes_at_peak);
  fields(field, site, Facts());
  field.added("lifetime", site.lifetime, AsRow());
  field.added("temporary_allocations", site.temporary_allocations);
  field.unless_empty("thread", site.thread);
}

void fields(auto& field, Is<TrackStep> auto& step) {
  field("moment", step.moment);
  field("bytes", step.bytes);
  field.require(step.bytes >= 0 && step.bytes < std::int64_t{1} << 50, "", "should have a size");
}

void fields(auto& field, Is<SiteTrack> auto& track, const StackTable& table) {
  field("memory", track.memory);
  field("stack", track.stack, table);
  field("pid", track.pid);
  field("steps", track.steps, OnOneLine(), AsRow());
  field.unless_empty("thread", track.thread);
  field.require(std::ranges::is_sorted(track.steps, {}, &TrackStep::moment), "",
                "should have its steps in rising order");
}

void fields(auto& field, Is<Timelapse> auto& timelapse, const StackTable& table) {
  field.spread_over_lines();
  field("seconds", timelapse.seconds);
  field("tracks", timelapse.tracks, AsRow(), table);
  field.require(std::ranges::is_sorted(timelapse.seconds), "seconds", "should be in rising order");
  const auto is_in_time = [&](const SiteTrack& track) {
    return track.steps.empty() || track.steps.back().moment < timelapse.seconds.size();
  };
  field.require(std::ranges::all_of(timelapse.tracks, is_in_time), "tracks",
                "should have steps only at the listed moments");
}

void fields(auto& field, Is<Holder> auto& holder, const StackTable& table) {
  field("stack", holder.stack, table);
  field("bytes", holder.bytes);
}

void fields(auto& field, Is<FootprintHolder> auto& holder, Facts) {
  field("kind", holder.kind);
  field("bytes", holder.bytes);
  field("processes", holder.processes);
  field("name", holder.name);
}

void fields(auto& field, Is<FootprintHolder> auto& holder, const StackTable& table) {
  fields(field, holder, Facts());
  field("stack", holder.stack, table);
  field.require(holder.bytes >= 0 && holder.bytes < std::int64_t{1} << 50 && holder.processes > 0,
                "", "should have a size and a number of processes");
}

void fields(auto& field, Is<FailedAllocation> auto& failure, Facts) {
  field("bytes", failure.bytes);
  field("count", failure.count);
  field("refused", failure.was_refused);
  field("live_bytes", failure.live_bytes);
  field("needed_bytes", failure.needed_bytes);
}

void fields(auto& field, Is<FailedAllocation> auto& failure, const StackTable& table) {
  fields(field, failure, Facts());
  field.unless_empty("memory", failure.memory);
  field("stack", failure.stack, table);
  field("holders", failure.holders, table);
}

void fields(auto& field, Is<DeviceUse> auto& device) {
  field("api", device.api);
  field("name", device.name);
  field("peak_bytes", device.peak_bytes);
  field("allocations", device.allocations);
  field("shares_host_memory", device.shares_host_memory);
  field("estimate", device.is_estimate);
}

void fields(auto& field, Is<Process> auto& process, Facts) {
  field("pid", process.pid);
  field("parent_pid", process.parent_pid);
  field("command", process.command);
  field("start_seconds", process.start_seconds);
  field("metrics", process.metrics);
  field("unmeasured_reason", process.unmeasured_reason);
  field.unless_empty("killed_by", process.killed_by, AsSignal());
  field.unless(process.count == 1, "count", process.count);
  field.require(process.count > 0, "count", "should be at least 1");
}

void fields(auto& field, Is<Process> auto& process, const StackTable& table) {
  field.spread_over_lines();
  fields(field, process, Facts());
  field.unless_empty("devices", process.devices);
  field("sites", process.sites, AsRow(), table);
  field("failed_allocations", process.failed_allocations, table);
}

void fields(auto& field, Is<TimelinePoint> auto& point) {
  field("seconds", point.seconds);
  field("heap_bytes", point.heap_bytes);
  field("mapped_bytes", point.mapped_bytes);
  field("rss_anon_bytes", point.rss_anon_bytes);
  field("rss_file_bytes", point.rss_file_bytes);
  field.added("device_bytes", point.device_bytes);
  field.added("footprint_bytes", point.footprint_bytes);
}

void fields(auto& field, Is<PhaseSpan> auto& span) {
  field("name", span.name);
  field("pid", span.pid);
  field("start_seconds", span.start_seconds);
  field("end_seconds", span.end_seconds);
  field("allocator_at_start", span.allocator_at_start);
  field("allocator_at_end", span.allocator_at_end);
}

void fields(auto& field, Is<PhasePeak> auto& peak, const StackTable& table) {
  field("phase", peak.phase);
  field("memory", peak.memory);
  field("pid", peak.pid);
  field("bytes", peak.bytes);
  field("holders", peak.holders, OnOneLine(), AsRow(), table);
  field.require(peak.unlisted_bytes() >= 0, "", "should have holders that fit in its bytes");
}

void fields(auto& field, Is<RssBreakdown> auto& rss) {
  field("pid", rss.pid);
  field("seconds", rss.seconds);
  field("rss_bytes", rss.rss_bytes);
  field("touched_heap_bytes", rss.touched_heap_bytes);
  field("inherited_heap_bytes", rss.inherited_heap_bytes);
  field("allocator_slack_bytes", rss.allocator_slack_bytes);
  field("mapped_bytes", rss.mapped_bytes);
  field("file_bytes", rss.file_bytes);
  field("stack_bytes", rss.stack_bytes);
  field("static_data_bytes", rss.static_data_bytes);
  field("probe_bytes", rss.probe_bytes);
  field("remainder_bytes", rss.remainder_bytes);
  field("untouched_heap_bytes", rss.untouched_heap_bytes);
  field.unless_empty("shared_bytes", rss.shared_bytes);
  field.unless_empty("written_file_bytes", rss.written_file_bytes);
}

void fields(auto& field, Is<LoopFigures> auto& figures) {
  for (const auto& [name, figure] : kLoopFigures) {
    field(name, figures.*figure);
    field.require(std::abs(figures.*figure) < 0x1p62, "", "has a figure that is too large");
  }
}

void fields(auto& field, Is<LoopSite> auto& site, const StackTable& table) {
  fields(field, site.figures);
  field("stack", site.stack, table);
}

void fields(auto& field, Is<Loop> auto& loop, Facts) {
  field("threads", loop.threads);
  field("batch", loop.batch);
  field("fewer_iterations", loop.fewer_iterations);
  field("more_iterations", loop.more_iterations);
  field("even", loop.is_even);
  field("noisy", loop.is_noisy);
  field("cut_short", loop.is_cut_short);
  field.require(loop.threads > 0 && loop.batch > 0, "", "should have threads and a batch");
}

void fields(auto& field, Is<Loop> auto& loop, const StackTable& table) {
  fields(field, loop, Facts());
  field("sites", loop.sites, OnOneLine(), AsRow(), table);
}

void fields(auto& field, Is<Profile> auto& profile) {
  field.spread_over_lines();
  field("has_stacks", profile.has_stacks);
  FrameTexts texts(profile.stacks.frames);
  field("strings", texts.texts);
  field("frames", profile.stacks.frames, AsRow(), texts);
  field("stacks", profile.stacks.nodes, OnOneLine(), AsRow(), profile.stacks);
  field("processes", profile.processes, profile.stacks);
  field("timeline", profile.timeline, OnOneLine(), AsRow());
  field("phase_spans", profile.phase_spans);
  field("rss_breakdown", profile.rss_breakdown);
  field.unless_empty("holders", profile.holders, OnOneLine(), AsRow(), profile.stacks);
  field.unless_empty("phase_peaks", profile.phase_peaks, profile.stacks);
  field.unless_empty("loop", profile.loop, profile.stacks);
  field.unless_empty("timelapse", profile.timelapse, profile.stacks);
  field.unless_empty("container_limit_bytes", profile.container_limit_bytes);
}

}  // namespace peakmark
