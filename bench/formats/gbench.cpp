// Google Benchmark's JSON: a row for each repeat, with the fields of its memory manager.

#include <cmath>

#include "formats/format_table.hpp"
#include "model/summary.hpp"

namespace peakmark {
namespace {

struct MemoryField {
  const char* name;
  const char* of_process;
  const char* of_loop;  ///< It takes the other's place in a case that has it, measured or not.
  bool is_whole = true;
};

// The two totals are over a row's iterations, of which it has one.
constexpr MemoryField kMemoryFields[] = {
    {"max_bytes_used", metric::kPeakHeap, metric::kLoopHeap},
    {"allocs_per_iter", metric::kAllocations, metric::kLoopAllocations, false},
    {"total_allocated_bytes", metric::kAllocated, metric::kLoopAllocated},
    {"net_heap_growth", metric::kLeaked, metric::kLoopRetained}};
constexpr const char* kUserCounters[] = {metric::kPeakFootprint, metric::kPeakMapped,
                                         metric::kPeakRss, metric::kRead};

/// Away from zero, so that a slow leak does not pass for none.
double rounded_out(double value) { return std::copysign(std::ceil(std::abs(value)), value); }

/// As Google Benchmark names its own arguments: "copy/size:64MiB/allocator:jemalloc".
std::string run_name(const CaseResult& result) {
  std::string name = result.name;
  for (const auto& [key, value] : result.params) name.append("/" + key + ":").append(value);
  return result.allocator.name == "glibc" ? name : name + "/allocator:" + result.allocator.name;
}

void write_repeat(JsonWriter& json, const Metrics& metrics) {
  const auto milliseconds = [&](const char* name) {
    const std::optional<double> seconds = value_of(metrics, name);
    return seconds ? std::optional(*seconds * 1000) : std::nullopt;
  };
  json.field("iterations", 1).field("real_time", milliseconds(metric::kWall));
  json.field("cpu_time", milliseconds(metric::kCpu)).field("time_unit", "ms");
  for (const MemoryField& field : kMemoryFields) {
    const char* const name = metrics.contains(field.of_loop) ? field.of_loop : field.of_process;
    if (const std::optional<double> value = value_of(metrics, name)) {
      json.field(field.name, field.is_whole ? rounded_out(*value) : *value);
    }
  }
  for (const char* name : kUserCounters) {
    if (const std::optional<double> value = value_of(metrics, name)) json.field(name, *value);
  }
}

}  // namespace

void write_gbench(const Selection& selection, const TextSink& sink) {
  JsonWriter json(sink);
  const Results& results = *selection.runs[0].results;
  json.begin_object().key("context").begin_object().field("date", results.started_at);
  json.field("host_name", results.machine.hostname).field("executable", "peakmark");
  json.field("num_cpus", results.machine.cpu_count);
  if (results.git) json.field("commit", results.git->commit);
  json.end().key("benchmarks").begin_array();
  std::size_t family = 0;
  for (const CaseResult* result : selection.runs[0].cases) {
    const std::vector<const Sample*> samples = telling_samples(*result);
    for (std::size_t i = 0; i < samples.size(); ++i) {
      json.begin_object().field("name", run_name(*result)).field("family_index", family);
      json.field("per_family_instance_index", 0).field("run_name", run_name(*result));
      json.field("run_type", "iteration").field("repetitions", samples.size());
      json.field("repetition_index", i).field("threads", 1);
      if (result->outcome.status == Status::ok) {
        write_repeat(json, samples[i]->metrics);
      } else {
        json.field("error_occurred", true).field("error_message", name_of(result->outcome.status));
      }
      json.end();
    }
    ++family;
  }
  json.end().end();
}

}  // namespace peakmark
