#include <fstream>

#include "model/files.hpp"
#include "model/idle_passes.hpp"
#include "model/json_fields.hpp"
#include "model/names.hpp"
#include "model/results_file.hpp"

namespace peakmark {
namespace {

/// A list, because JSON tools do not all keep the order of an object's members.
void write_parameters(JsonWriter& json, std::string_view key, const Parameters& parameters) {
  json.key(key).begin_array(kOneLine);
  for (const auto& [name, value] : parameters) {
    json.begin_object().field("name", name).field("value", value).end();
  }
  json.end();
}

void write_sample(JsonWriter& json, const Sample& sample) {
  json.begin_object(kOneLine);
  write_outcome(json, sample.outcome);
  json.field("rss_and_time_from", name_of(sample.rss_and_time_from));
  json.object_field("metrics", sample.metrics).object_field("counters", sample.counters);
  write_phases(json, sample.phases);
  json.end();
}

void write_case(JsonWriter& json, const CaseResult& result) {
  json.begin_object().field("name", result.name).field("kind", name_of(result.kind));
  write_parameters(json, "params", result.params);
  write_parameters(json, "defaults", result.defaults);
  json.field("command", result.command).field("setup", result.setup);
  write_allocator(json, "allocator", result.allocator);
  write_allocator(json, "bound_allocator", result.bound_allocator);
  write_limits(json, result);
  if (result.machine) write_machine(json, *result.machine);
  write_outcome(json, result.outcome);
  json.field("reason", result.reason).field("output_tail", result.output_tail);
  json.field("warnings", result.warnings);
  // Without it, the reader goes by the samples.
  if (result.has_idle_passes || repeats_idled(result))
    json.field("idle_passes", result.has_idle_passes);
  const auto write_if_any = [&](std::string_view key, const std::vector<std::string>& texts) {
    if (!texts.empty()) json.field(key, texts);
  };
  write_if_any("tolerances", result.expectations.tolerances);
  write_if_any("assertions", result.expectations.assertions);
  write_if_any("run_arguments", result.run_arguments);
  if (!result.libraries.empty()) json.object_field("libraries", result.libraries);
  json.key("samples").begin_array();
  for (const Sample& sample : result.samples) write_sample(json, sample);
  json.end();
  write_profile(json, result.profile);
  json.end();
}

}  // namespace

void write_machine(JsonWriter& json, const Machine& machine) {
  json.key("machine").begin_object();
  json.field("hostname", machine.hostname).field("cpu", machine.cpu);
  json.field("architecture", machine.architecture).field("cpu_count", machine.cpu_count);
  json.field("memory_bytes", machine.memory_bytes).field("os", machine.os);
  json.field("kernel", machine.kernel).field("page_bytes", machine.page_bytes);
  json.field("huge_pages", machine.huge_pages).field("libc", machine.libc).end();
}

void write_run_facts(JsonWriter& json, const Results& results) {
  json.field("peakmark_version", results.peakmark_version);
  json.field("started_at", results.started_at).field("interrupted", results.is_interrupted);
  write_machine(json, results.machine);

  json.key("git");
  if (results.git) {
    json.begin_object(kOneLine).field("commit", results.git->commit);
    json.field("dirty", results.git->is_dirty).end();
  } else {
    json.null();
  }
  if (const std::optional<Shard>& shard = results.shard) {
    json.key("shard").begin_object(kOneLine).field("number", shard->number);
    json.field("count", shard->count).field("matrix_cases", shard->matrix_cases);
    json.field("matrix", shard->matrix).end();
  }
}

void write_outcome(JsonWriter& json, const Outcome& outcome) {
  std::optional<std::string> signal;
  if (outcome.signal_number) signal = signal_name(*outcome.signal_number);
  json.field("status", name_of(outcome.status));
  json.field("exit_code", outcome.exit_code).field("signal", signal);
}

void write_allocator(JsonWriter& json, std::string_view key,
                     const std::optional<Allocator>& allocator) {
  json.key(key);
  if (allocator) {
    json.begin_object(kOneLine).field("name", allocator->name).field("version", allocator->version);
    json.field("library", allocator->library.native()).end();
  } else {
    json.null();
  }
}

void write_limits(JsonWriter& json, const CaseResult& result) {
  json.key("limits").begin_object(kOneLine).field("timeout_seconds", result.timeout_seconds);
  json.field("heap_bytes", result.heap_limit_bytes).field("rss_bytes", result.rss_limit_bytes);
  if (result.device_limit_bytes) json.field("device_bytes", result.device_limit_bytes);
  json.end();
}

void write_phases(JsonWriter& json, const std::vector<Phase>& phases) {
  json.key("phases").begin_array();
  for (const Phase& phase : phases) {
    json.begin_object(kOneLine).field("name", phase.name);
    json.object_field("metrics", phase.metrics).end();
  }
  json.end();
}

void write_results_fields(JsonWriter& json, const Results& results) {
  json.field("format", kResultsFormat).field("version", kResultsVersion);
  write_run_facts(json, results);
  json.key("cases").begin_array();
  for (const CaseResult& result : results.cases) write_case(json, result);
  json.end();
}

void write_results(const TextSink& sink, const Results& results) {
  JsonWriter json(sink);
  write_results_fields(json.begin_object(), results);
  json.end();
}

void write_results(const std::filesystem::path& path, const Results& results) {
  write_atomically(path, [&](const TextSink& sink) { write_results(sink, results); });
}

bool append_case(const std::filesystem::path& path, const CaseResult& result) {
  std::string text;
  JsonWriter json([&](std::string_view piece) { text += piece; });
  write_case(json.begin_object().key("cases").begin_array(), result);
  json.end().end();
  const std::string_view items = std::string_view(text).substr(text.find('[') + 1);
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(-std::ssize(kResultsEnding), std::ios::end);
  return (file << ',' << items).flush().good();
}

}  // namespace peakmark
