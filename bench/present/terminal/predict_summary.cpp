#include "present/terminal/predict_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "present/terminal/table.hpp"
#include "present/wording/predict_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {

namespace {

constexpr std::size_t kShownSites = 5;

void print_figures(const Terminal& out, const Prediction& prediction) {
  Table table{{{"peak"},
               {"estimate", Align::right},
               {"low", Align::right},
               {"high", Align::right},
               {"formula"}}};
  const auto add_row = [&](const std::string& title, const Interval& bytes,
                           const std::string& formula) {
    table.rows.push_back({{title},
                          {format_bytes(bytes.estimate), Style::bold},
                          {format_bytes(bytes.low)},
                          {format_bytes(bytes.high)},
                          {formula}});
  };
  std::vector<std::string> reasons;
  for (const MetricPrediction& metric : prediction.metrics) {
    if (!metric.bytes) {
      table.rows.push_back({{title_of(metric)}, {"unknown", Style::warning}, {}, {}, {}});
      const bool is_new = std::ranges::none_of(
          reasons, [&](const std::string& said) { return said.ends_with(metric.unknown_reason); });
      if (is_new) reasons.push_back(fmt::format("{}: {}", title_of(metric), metric.unknown_reason));
    } else if (metric.bytes->high > 0) {
      add_row(title_of(metric), *metric.bytes, metric.formula);
    }
  }
  if (prediction.host_bytes) add_row("host", *prediction.host_bytes, kHostMeaning);
  print_table(out, table);
  for (const std::string& reason : reasons) out.lines("  ", reason, Style::warning);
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
  if (table.rows.empty()) return;
  out.line();
  print_table(out, table);
}

void print_advice(const Terminal& out, const Prediction& prediction) {
  out.line();
  for (const std::string& line : advice(prediction)) out.line(line);
  for (const std::string& line : caveats(prediction)) out.line(line, Style::dim);
}

void print_fastest(const Terminal& out, const Prediction& prediction) {
  out.line();
  out.line(describe_fastest(prediction), Style::bold);
}

}  // namespace

void print_predictions(const Terminal& out, const std::vector<Prediction>& predictions) {
  for (const Prediction& prediction : predictions) {
    if (&prediction != predictions.data()) out.line();
    const bool exceeds = prediction.decision && prediction.decision->verdict == Fit::exceeds;
    out.line(headline(prediction), exceeds ? Style::fault : Style::bold);
    print_figures(out, prediction);
    print_sites(out, prediction);
    print_advice(out, prediction);
  }
  for (const Prediction& prediction : predictions) {
    if (prediction.decision && prediction.decision->is_fastest) print_fastest(out, prediction);
  }
}

}  // namespace peakmark
