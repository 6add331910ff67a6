// CSV for spreadsheets and data frames: a row for each repeat, and for each phase of it.

#include <algorithm>
#include <set>

#include "formats/csv_row.hpp"
#include "formats/format_table.hpp"
#include "model/names.hpp"

namespace peakmark {
namespace {

struct Columns {
  std::vector<std::string> params;  ///< In the order in which they first appear.
  std::set<std::string> metrics;
  std::set<std::string> counters;

  void add(const CaseResult& result) {
    for (const Parameter& parameter : result.params) {
      if (std::ranges::count(params, parameter.name) == 0) params.push_back(parameter.name);
    }
    for (const Sample& sample : result.samples) {
      for (const auto& [name, value] : sample.metrics) metrics.insert(name);
      for (const auto& [name, value] : sample.counters) counters.insert(name);
      for (const Phase& phase : sample.phases) {
        for (const auto& [name, value] : phase.metrics) metrics.insert(name);
      }
    }
  }
};

std::string header(const Columns& columns) {
  CsvRow row;
  for (const char* name : {"time", "commit", "machine", "name", "allocator"}) row.text(name);
  for (const std::string& name : columns.params) row.text("param." + name);
  for (const char* name : {"repeat", "status", "phase"}) row.text(name);
  for (const std::string& name : columns.metrics) row.text(name);
  for (const std::string& name : columns.counters) row.text("counter." + name);
  return row.line();
}

CsvRow identity(const Results& run, const CaseResult& result, const Columns& columns) {
  CsvRow row;
  row.text(run.started_at).text(run.git ? run.git->commit : "").text(run.machine.hostname);
  row.text(result.name).text(result.allocator.name);
  for (const std::string& name : columns.params) {
    const auto found = std::ranges::find(result.params, name, &Parameter::name);
    row.text(found == result.params.end() ? "" : found->value);
  }
  return row;
}

std::string figures(CsvRow row, const Phase& part, const Counters& counters,
                    const Columns& columns) {
  row.text(part.name);
  for (const std::string& name : columns.metrics) row.number(value_of(part.metrics, name));
  for (const std::string& name : columns.counters) {
    row.number(counters.contains(name) ? std::optional(counters.at(name)) : std::nullopt);
  }
  return row.line();
}

}  // namespace

void write_csv(const Selection& selection, const TextSink& sink) {
  Columns columns;
  for (const SelectedRun& run : selection.runs) {
    for (const CaseResult* result : run.cases) columns.add(*result);
  }
  sink(header(columns));
  for (const SelectedRun& run : selection.runs) {
    for (const CaseResult* result : run.cases) {
      double repeat = 0;
      for (const Sample& sample : result->samples) {
        CsvRow start = identity(*run.results, *result, columns);
        start.number(++repeat).text(name_of(sample.outcome.status));
        sink(figures(start, {"", sample.metrics}, sample.counters, columns));
        for (const Phase& phase : sample.phases) sink(figures(start, phase, {}, columns));
      }
    }
  }
}

}  // namespace peakmark
