#pragma once

#include "model/idle_passes.hpp"
#include "model/profile_fields.hpp"
#include "model/results.hpp"

// How results are saved: docs/results-format.md. The schema is made from these lists.

namespace peakmark {

/// They are saved as a list, because JSON tools do not all keep the order of an object's members.
void fields(auto& field, Is<Parameter> auto& parameter) {
  field("name", parameter.name);
  field("value", parameter.value);
}

void fields(auto& field, Is<Allocator> auto& allocator) {
  field("name", allocator.name);
  field("version", allocator.version);
  field("library", allocator.library);
}

void fields(auto& field, Is<Limits> auto& limits) {
  field("timeout_seconds", limits.timeout_seconds);
  field("heap_bytes", limits.heap_bytes);
  field("rss_bytes", limits.rss_bytes);
  field.unless_empty("device_bytes", limits.device_bytes);
  field.unless_empty("footprint_bytes", limits.footprint_bytes);
}

void fields(auto& field, Is<OutOfMemory> auto& kill) {
  field("limit_of", kill.limit_of);
  field("limit_bytes", kill.limit_bytes);
  field("pid", kill.pid);
  field("program", kill.program);
  field("is_the_command", kill.is_the_command);
  field("peakmark_bytes", kill.peakmark_bytes);
}

void fields(auto& field, Is<Outcome> auto& outcome) {
  field("status", outcome.status);
  field("exit_code", outcome.exit_code);
  field("signal", outcome.signal_number, AsSignal());
}

void fields(auto& field, Is<Phase> auto& phase) {
  field("name", phase.name);
  field("metrics", phase.metrics);
}

void fields(auto& field, Is<Sample> auto& sample) {
  fields(field, sample.outcome);
  field("rss_and_time_from", sample.rss_and_time_from);
  field("metrics", sample.metrics);
  field("counters", sample.counters);
  field("phases", sample.phases);
}

void fields(auto& field, Is<Machine> auto& machine) {
  field.spread_over_lines();
  field("hostname", machine.hostname);
  field("cpu", machine.cpu);
  field("architecture", machine.architecture);
  field("cpu_count", machine.cpu_count);
  field("memory_bytes", machine.memory_bytes);
  field("os", machine.os);
  field("kernel", machine.kernel);
  field("page_bytes", machine.page_bytes);
  field("huge_pages", machine.huge_pages);
  field("libc", machine.libc);
}

/// What `show --json` has in the same form.
void fields(auto& field, Is<CaseResult> auto& result, Facts) {
  field("name", result.name);
  field("kind", result.kind);
  field("command", result.command);
  field("bound_allocator", result.bound_allocator);
  field("limits", result.limits);
  field.unless_empty("machine", result.machine);
  fields(field, result.outcome);
  field("reason", result.reason);
  field.unless_empty("out_of_memory", result.out_of_memory);
  field("output_tail", result.output_tail);
  field("warnings", result.warnings);
  field.unless_empty("tolerances", result.expectations.tolerances);
  field.unless_empty("assertions", result.expectations.assertions);
  field.unless_empty("run_arguments", result.run_arguments);
}

void fields(auto& field, Is<CaseResult> auto& result) {
  field.spread_over_lines();
  fields(field, result, Facts());
  field("params", result.params, OnOneLine());
  field("defaults", result.defaults, OnOneLine());
  field("setup", result.setup);
  field("allocator", result.allocator);
  // Without it, the reader goes by the samples.
  field.unless(!result.has_idle_passes && !repeats_idled(result), "idle_passes",
               result.has_idle_passes);
  field.unless_empty("bundled_heap", result.has_bundled_heap);
  field.unless_empty("libraries", result.libraries);
  field("samples", result.samples);
  field("profile", result.profile);
}

void fields(auto& field, Is<GitState> auto& git) {
  field("commit", git.commit);
  field("dirty", git.is_dirty);
}

void fields(auto& field, Is<Shard> auto& shard) {
  field("number", shard.number);
  field("count", shard.count);
  field("matrix_cases", shard.matrix_cases);
  field("matrix", shard.matrix);
  field.require(shard.number >= 1 && shard.number <= shard.count, "number",
                "should be from 1 to the count");
  field.require(shard.matrix_cases >= 1, "matrix_cases", "should be 1 or more");
}

void fields(auto& field, Is<Results> auto& results, Facts) {
  field("peakmark_version", results.peakmark_version);
  field("started_at", results.started_at);
  field("interrupted", results.is_interrupted);
  field("machine", results.machine);
  field("git", results.git);
  field.unless_empty("shard", results.shard);
}

}  // namespace peakmark
