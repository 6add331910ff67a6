#include <map>

#include "present/page/charts.hpp"
#include "present/wording/text.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

constexpr double kTellingBytes = 1 << 20;

/// Whether the case with the most heap reads clearly less than the leanest.
bool heap_buys_reads(const ChartSeries& series) {
  std::vector<std::pair<double, double>> pairs;
  for (const CaseResult* result : series.cases) {
    const std::optional<double> heap = median(drawn_values(result, metric::kPeakHeap));
    const std::optional<double> read = median(drawn_values(result, metric::kRead));
    if (heap && read) pairs.emplace_back(*heap, *read);
  }
  if (pairs.empty()) return false;
  const auto [lean, large] = std::ranges::minmax(pairs);
  return large.first - lean.first >= kTellingBytes &&
         lean.second - large.second >= std::max(kTellingBytes, lean.second / 10);
}

std::vector<const char*> metrics_to_draw(const Chart& chart) {
  if (!chart.metrics.empty()) return chart.metrics;
  const auto highest = [&](const char* name) {
    double most = 0;
    for (const ChartSeries& series : chart.series) {
      for (const auto* one : series.cases)
        most = std::max(most, median(drawn_values(one, name)).value_or(0));
    }
    return most;
  };
  std::vector<const char*> names = {metric::kPeakHeap, metric::kPeakRss};
  if (highest(metric::kPeakFootprint) > 0) names.insert(names.begin(), metric::kPeakFootprint);
  if (highest(metric::kPeakDevice) > 0) names.insert(names.begin(), metric::kPeakDevice);
  if (highest(metric::kPeakMapped) > std::max(highest(metric::kPeakHeap) / 4, kTellingBytes)) {
    names.push_back(metric::kPeakMapped);
  }
  // By memory alone, having no cache would always look best.
  if (std::ranges::any_of(chart.series, heap_buys_reads)) names.push_back(metric::kRead);
  return names;
}

/// A point has a median and a range, or why its case has none, or nothing where there is no case.
void write_panel(PageWriter& page, const Chart& chart, const char* name) {
  std::map<std::string, int> gaps;
  page.list_field("series", chart.series, [&](const ChartSeries& series) {
    page.field("label", series.label).list_field("points", series.cases, [&](const auto* result) {
      if (result == nullptr) return;
      const std::vector<double> values =
          series.own_values != nullptr ? series.own_values(*result) : drawn_values(result, name);
      const bool is_of_plan = chart.series[0].own_values != nullptr;
      page.field("label",
                 shortened(case_label(*result), 120) + (is_of_plan ? ", " + series.label : ""));
      if (values.empty()) {
        const Status status = result->outcome.status;
        const std::string gap = status == Status::ok ? "not measured" : words_for(status);
        ++gaps[gap];
        page.field("gap", gap);
      } else {
        const Cell cell = repeats_cell(name, values);
        page.field("median", median(values)).field("text", cell.text).field("range", cell.note);
        page.field("low", std::ranges::min(values)).field("high", std::ranges::max(values));
      }
    });
  });
  page.field("title", capitalized(metric_named(name).label)).object_field("gaps", gaps);
}

}  // namespace

std::vector<double> drawn_values(const CaseResult* result, const char* metric_name) {
  if (result == nullptr || result->outcome.status != Status::ok) return {};
  return values_of(*result, metric_name);
}

void write_chart(PageWriter& page, const Chart& chart) {
  page.field("title", chart.title).field("kind", name_of(chart.kind)).field("notes", chart.notes);
  page.field("axis", chart.axis).field("series_axis", chart.series_axis);
  page.list_field("places", chart.places, [&](const std::string& label) {
    page.field("label", label).field("number", number_in(label));
  });
  page.list_field("panels", metrics_to_draw(chart),
                  [&](const char* name) { write_panel(page, chart, name); });
  page.table_field("best", chart.best);
}

}  // namespace peakmark
