// Google Benchmark's JSON: a row for each repeat, with the fields of its memory manager.

#include "formats/format_table.hpp"
#include "model/summary.hpp"

namespace peakmark {
namespace {

constexpr std::pair<const char*, const char*> kMemoryFields[] = {
    {"max_bytes_used", metric::kPeakHeap},
    {"allocs_per_iter", metric::kAllocations},
    {"total_allocated_bytes", metric::kAllocated},
    {"net_heap_growth", metric::kLeaked},
    {metric::kPeakFootprint, metric::kPeakFootprint},
    {metric::kPeakMapped, metric::kPeakMapped},
    {metric::kPeakRss, metric::kPeakRss},
    {metric::kRead, metric::kRead}};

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
  for (const auto& [field, name] : kMemoryFields) {
    if (const std::optional<double> value = value_of(metrics, name)) json.field(field, *value);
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
