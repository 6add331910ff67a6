// Apache Otava's CSV: a row for each run, in order of time, and a column for each series.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "formats/csv_row.hpp"
#include "formats/figures.hpp"
#include "formats/format_table.hpp"
#include "formats/numbering.hpp"
#include "model/names.hpp"

namespace peakmark {
namespace {

struct Row {
  const Results* run;
  std::map<std::size_t, double> values;  ///< By series.
};

struct Sheet {
  Numbering<std::string> series;
  std::vector<Row> rows;

  explicit Sheet(const Selection& selection);
};

/// Otava can read neither a row without a time nor an empty cell, so such runs are left out.
Sheet::Sheet(const Selection& selection) {
  std::map<CaseIdentity, std::string> labels;  // A series outlives a reordering of its parameters.
  for (const SelectedRun& run : selection.runs) {
    if (run.results->started_at.empty()) continue;
    Row row{run.results};
    for (const CaseResult* result : run.cases) {
      const std::string& label =
          labels.try_emplace(case_identity(*result), case_label(*result)).first->second;
      for (const Figure& figure : tracked_figures(*result)) {
        row.values[series.number_of(label + " " + figure.name())] = figure.median;
      }
    }
    if (!row.values.empty()) rows.push_back(std::move(row));
  }
}

}  // namespace

void write_otava(const Selection& selection, const TextSink& sink) {
  const Sheet sheet(selection);
  CsvRow header;
  header.text("time").text("commit").text("machine");
  for (std::size_t i = 0; i < sheet.series.size(); ++i) header.text(sheet.series[i]);
  sink(header.line());
  for (const auto& [run, values] : sheet.rows) {
    CsvRow row;
    row.text(run->started_at).text(run->git ? run->git->commit : "").text(run->machine.hostname);
    for (std::size_t i = 0; i < sheet.series.size(); ++i) {
      row.number(values.contains(i) ? std::optional(values.at(i)) : std::nullopt);
    }
    sink(row.line());
  }
}

std::vector<std::string> otava_caveats(const Selection& selection) {
  std::vector<std::string> caveats = tracker_caveats(selection);
  const auto has_no_time = [](const SelectedRun& run) { return run.results->started_at.empty(); };
  if (std::ranges::any_of(selection.runs, has_no_time)) {
    caveats.emplace_back("An imported trace has no time, and is left out.");
  }
  const Sheet sheet(selection);
  const auto has_gap = [&](const Row& row) { return row.values.size() < sheet.series.size(); };
  if (std::ranges::any_of(sheet.rows, has_gap)) {
    caveats.emplace_back(
        "Some runs lack a series, and Otava refuses a column with an empty cell. Export such a "
        "case alone, with --case.");
  }
  std::set<std::string_view> machines;
  for (const Row& row : sheet.rows) machines.insert(row.run->machine.hostname);
  if (machines.size() > 1) {
    caveats.push_back(fmt::format(
        "The runs are from {} machines, and Otava will take them for one.", machines.size()));
  }
  return caveats;
}

}  // namespace peakmark
