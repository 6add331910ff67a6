// CSV for spreadsheets and data frames: a row for each repeat, and for each phase of it.

#include <algorithm>
#include <set>

#include "formats/csv_row.hpp"
#include "formats/format_table.hpp"

namespace peakmark {
namespace {

struct CsvColumns {
  std::vector<std::string> params;  ///< In the order in which they first appear.
  std::set<std::string> metrics;
  std::set<std::string> counters;
  std::set<std::string> loop_metrics;  ///< Last, so that the others keep their columns.

  void add(const CaseResult& result) {
    for (const Parameter& parameter : result.params) {
      if (std::ranges::count(params, parameter.name) == 0) params.push_back(parameter.name);
    }
    for (const Sample& sample : result.samples) {
      for (const auto& [name, value] : sample.metrics) {
        (metric_named(name).scope == Metric::loop ? loop_metrics : metrics).insert(name);
      }
      for (const auto& [name, value] : sample.counters) counters.insert(name);
      for (const Phase& phase : sample.phases) {
        for (const auto& [name, value] : phase.metrics) metrics.insert(name);
      }
    }
  }
};

void write_rows(const TextSink& sink, const CsvColumns& columns, const Results& run,
                const CaseResult& result) {
  CsvRow start;
  start.text(run.started_at).text(run.git ? run.git->commit : "").text(run.machine.hostname);
  start.text(result.name).text(result.allocator.name);
  for (const std::string& name : columns.params) {
    const auto found = std::ranges::find(result.params, name, &Parameter::name);
    start.text(found == result.params.end() ? "" : found->value);
  }
  double repeat = 1;
  for (const Sample& sample : result.samples) {
    const auto write_row = [&](const Phase& part, const Counters& counters) {
      CsvRow row = start;
      row.number(repeat).text(name_of(sample.outcome.status)).text(part.name);
      for (const std::string& name : columns.metrics) row.number(value_of(part.metrics, name));
      for (const std::string& name : columns.counters) {
        row.number(counters.contains(name) ? std::optional(counters.at(name)) : std::nullopt);
      }
      for (const std::string& name : columns.loop_metrics) row.number(value_of(part.metrics, name));
      sink(row.line());
    };
    write_row({"", sample.metrics}, sample.counters);
    for (const Phase& phase : sample.phases) write_row(phase, {});
    ++repeat;
  }
}

}  // namespace

void write_csv(const Selection& selection, const TextSink& sink) {
  CsvColumns columns;
  for (const SelectedRun& run : selection.runs) {
    for (const CaseResult* result : run.cases) columns.add(*result);
  }
  CsvRow header;
  for (const char* name : {"time", "commit", "machine", "name", "allocator"}) header.text(name);
  for (const std::string& name : columns.params) header.text("param." + name);
  for (const char* name : {"repeat", "status", "phase"}) header.text(name);
  for (const std::string& name : columns.metrics) header.text(name);
  for (const std::string& name : columns.counters) header.text("counter." + name);
  for (const std::string& name : columns.loop_metrics) header.text(name);
  sink(header.line());
  for (const SelectedRun& run : selection.runs) {
    for (const CaseResult* result : run.cases) write_rows(sink, columns, *run.results, *result);
  }
}

}  // namespace peakmark
