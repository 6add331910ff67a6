#include "present/terminal/predict_summary.hpp"

#include <algorithm>
#include <set>

#include "present/terminal/table.hpp"
#include "present/wording/predict_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {

namespace {

constexpr std::size_t kShownSites = 5;

void print_peaks(const Terminal& out, const Prediction& prediction) {
  print_table(out, peak_table(prediction));
  std::set<std::string_view> said;
  for (const MetricPrediction& metric : prediction.metrics) {
    if (metric.bytes || !said.insert(metric.unknown_reason).second) continue;
    out.lines("  ", title_of(metric) + ": " + metric.unknown_reason, Style::warning);
  }
}

void print_sites(const Terminal& out, const Prediction& prediction) {
  Table table{{{}, {"", Align::right}, {}}};
  for (const MetricPrediction& metric : prediction.metrics) {
    for (std::size_t i = 0; i < std::min(metric.sites.size(), kShownSites); ++i) {
      const SiteShare& site = metric.sites[i];
      if (site.bytes < 0.01 * metric.bytes->estimate) break;
      table.rows.push_back(
          {{title_of(metric)}, {format_bytes(site.bytes)}, {site_sentence(prediction, site)}});
    }
  }
  print_apart(out, table);
}

}  // namespace

void print_predictions(const Terminal& out, const std::vector<Prediction>& predictions) {
  for (const Prediction& prediction : predictions) {
    if (&prediction != predictions.data()) out.line();
    const bool exceeds = prediction.decision && prediction.decision->verdict == Fit::exceeds;
    out.line(headline(prediction), exceeds ? Style::fault : Style::bold);
    print_peaks(out, prediction);
    print_sites(out, prediction);
    out.line();
    for (const std::string& line : advice(prediction)) out.line(line);
    for (const std::string& line : caveats(prediction)) out.line(line, Style::dim);
  }
  for (const Prediction& prediction : predictions) {
    if (!prediction.decision || !prediction.decision->is_fastest) continue;
    out.line();
    out.line(describe_fastest(prediction), Style::bold);
  }
}

}  // namespace peakmark
