// Apache Otava's CSV: a row for each run, in order of time, and a column for each series.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "formats/csv_row.hpp"
#include "formats/format_table.hpp"
#include "formats/numbering.hpp"
#include "formats/trackers.hpp"
#include "model/names.hpp"

namespace peakmark {
namespace {

struct Sheet {
  Numbering<std::string> series;
  std::vector<std::pair<const Results*, std::map<std::size_t, double>>> rows;  ///< By series.
};

/// Otava can read neither a row without a time nor an empty cell, so such runs are left out.
Sheet sheet_of(const Selection& selection) {
  Sheet sheet;
  std::map<CaseIdentity, std::string> labels;  // A series outlives a reordering of its parameters.
  std::vector<std::map<std::size_t, double>> values(selection.runs.size());
  // A loop's and a device's series come last, so that the others keep their columns.
  for (const bool is_last : {false, true}) {
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (selection.runs[row].results->started_at.empty()) continue;
      for (const CaseResult* result : selection.runs[row].cases) {
        const std::string& label =
            labels.try_emplace(case_identity(*result), case_label(*result)).first->second;
        for (const TrackedMetric& tracked : tracked_metrics(*result)) {
          if (is_of_loop_or_device(tracked.key.metric) != is_last) continue;
          values[row][sheet.series.number_of(label + " " + text_of(tracked.key))] = tracked.median;
        }
      }
    }
  }
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values[row].empty()) continue;
    sheet.rows.emplace_back(selection.runs[row].results, std::move(values[row]));
  }
  return sheet;
}

}  // namespace

void write_otava(const Selection& selection, const TextSink& sink) {
  const Sheet sheet = sheet_of(selection);
  CsvRow header;
  header.text("time").text("commit").text("machine");
  for (const std::string& name : sheet.series) header.text(name);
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
  const Sheet sheet = sheet_of(selection);
  const auto has_gap = [&](const auto& row) { return row.second.size() < sheet.series.size(); };
  if (std::ranges::any_of(sheet.rows, has_gap)) {
    caveats.emplace_back(
        "Some runs lack a series, and Otava refuses a column with an empty cell. Export such a "
        "case alone, with --case.");
  }
  std::set<std::string_view> machines;
  for (const auto& [run, values] : sheet.rows) machines.insert(run->machine.hostname);
  if (machines.size() > 1) {
    caveats.push_back(fmt::format(
        "The runs are from {} machines, and Otava will take them for one.", machines.size()));
  }
  return caveats;
}

}  // namespace peakmark
