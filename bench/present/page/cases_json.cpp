#include "present/page/article_parts.hpp"
#include "present/page/charts.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

// For all the articles of this kind together.
constexpr std::size_t kMaxShownCases = 2000;
constexpr std::size_t kMaxPhases = 2000;

bool is_telling(const Metric& metric, const Metrics& row) {
  // The terminal has a sentence for the leaks, and the page has none.
  const bool has_column =
      metric.column_from != columns::kNever || metric.name == std::string_view(metric::kLeaked);
  if (!has_column || !row.contains(metric.name)) return false;
  // Where the heap is unknown too, that explains it.
  const std::optional<double> value = value_of(row, metric.name);
  return metric.column_from == columns::kAlways ||
         (value ? *value > 0 : value_of(row, metric::kPeakHeap).has_value());
}

Summary shown_summary(const CaseResult& result) {
  Summary summary = summarize(result);
  std::erase_if(summary.metrics, [&](const auto& one) {
    return repeats_peak_heap(metric_named(one.first), result);
  });
  if (result.kind != CaseKind::scenario) summary.counters.clear();
  return summary;
}

void write_row(PageWriter& page, const std::vector<Metric>& columns, const CaseResult& result,
               const Metrics& present, std::optional<std::string_view> phase, bool is_probed) {
  std::vector<Cell> cells;
  for (const Metric& metric : columns) {
    Cell& cell = cells.emplace_back();
    if (present.contains(metric.name))
      cell = repeats_cell(metric.name, values_of(result, metric.name, phase));
    if (cell.value && is_probed && metric.noise == Metric::machine) cell.text += '*';
  }
  page.cells_field("cells", cells);
}

}  // namespace

std::vector<Metric> columns_for(const std::vector<Metrics>& rows) {
  std::vector<Metric> columns;
  std::ranges::copy_if(kMetrics, std::back_inserter(columns), [&](const Metric& metric) {
    return std::ranges::any_of(rows, [&](const Metrics& row) { return is_telling(metric, row); });
  });
  return columns;
}

void write_cases(PageWriter& page, const Results& results) {
  Cases cases = pointers_to(results.cases);
  const char* const kept = "cases: any that failed, then the highest peaks";
  keep_highest(cases, page.take(kMaxShownCases, cases.size(), kept), rank_by_interest);
  std::vector<Metrics> rows;
  for (const CaseResult* result : cases) {
    const Summary summary = shown_summary(*result);
    rows.push_back(summary.metrics);
    for (const Phase& phase : summary.phases) rows.push_back(phase.metrics);
  }
  std::size_t phases_left = page.take(kMaxPhases, rows.size() - cases.size(), "phases");
  const std::vector<Metric> columns = columns_for(rows);
  page.list_field("columns", columns, [&](const Metric& metric) {
    page.field("title", capitalized(metric.label))
        .field("is_of_phase", metric.scope == Metric::phase);
  });
  page.list_field("cases", cases, [&](const CaseResult* result) {
    Summary summary = shown_summary(*result);
    page.field("label", case_label(*result)).field("status", words_for(result->outcome.status));
    page.field("repeats", telling_samples(*result).size());
    write_row(page, columns, *result, summary.metrics, {},
              summary.rss_and_time_from == Pass::probed);
    std::map<std::string, std::string> counters;
    for (const auto& [name, value] : summary.counters) counters[name] = format_counter(name, value);
    page.object_field("counters", counters);
    summary.phases.resize(std::min(summary.phases.size(), phases_left));
    phases_left -= summary.phases.size();
    page.list_field("phases", summary.phases, [&](const Phase& phase) {
      page.field("name", phase.name);
      write_row(page, columns, *result, phase.metrics, phase.name, true);
    });
  });
}

void write_tiles(PageWriter& page, const CaseResult& result) {
  const Summary summary = shown_summary(result);
  page.list_field("tiles", columns_for({summary.metrics}), [&](const Metric& metric) {
    const std::string_view name = metric.name;
    std::string title = capitalized(metric.label);
    if (name == metric::kLeaked && result.outcome.signal_number) title = "Live at death";
    if (name == metric::kLeaked && result.outcome.status == Status::running) title = "Live now";
    if (name == metric::kWall) {
      title +=
          summary.rss_and_time_from == Pass::probed ? ", with the probe" : ", without the probe";
    }
    const Cell cell = repeats_cell(name, values_of(result, name));
    page.field("title", title).field("text", cell.text).field("style", name_of(cell.style));
  });
}

}  // namespace peakmark
