#include "present/terminal/predict_summary.hpp"

#include "present/terminal/table.hpp"
#include "present/wording/predict_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {

namespace {

constexpr std::size_t kShownSites = 5;

void print_sites(const Terminal& out, const Prediction& prediction,
                 const MetricPrediction& metric) {
  out.lines("  ", metric.unknown_reason, Style::warning);
  Table table{{{"", Align::right}, {}}};
  for (const SiteShare& site : metric.sites) {
    if (table.rows.size() == kShownSites || site.bytes < 0.01 * metric.bytes->estimate) break;
    table.rows.push_back({{format_bytes(site.bytes)}, {site_sentence(prediction, site)}});
  }
  print_apart(out, table);
}

/// It is no part of the footprint, and has a limit of its own.
void print_device(const Terminal& out, const Prediction& prediction) {
  const MetricPrediction* const device = prediction.find(metric::kPeakDevice);
  if (device == nullptr || device == leading_metric(prediction)) return;
  if (!device->bytes || device->bytes->high == 0) return;
  out.line();
  out.line("On a device it needs " + describe_band(*device->bytes), Style::bold);
  print_sites(out, prediction, *device);
}

}  // namespace

void print_predictions(const Terminal& out, const std::vector<Prediction>& predictions) {
  for (const Prediction& prediction : predictions) {
    if (&prediction != predictions.data()) out.line();
    const bool exceeds = prediction.decision && prediction.decision->verdict == Fit::exceeds;
    out.line(headline(prediction), exceeds ? Style::fault : Style::bold);
    if (const MetricPrediction* const metric = leading_metric(prediction)) {
      print_sites(out, prediction, *metric);
    }
    print_device(out, prediction);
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
