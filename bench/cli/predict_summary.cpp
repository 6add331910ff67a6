#include "cli/predict_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/site_table.hpp"
#include "cli/table.hpp"
#include "cli/wording.hpp"
#include "model/names.hpp"
#include "predict/assumptions.hpp"

namespace peakmark {

using namespace forecast;

namespace {

constexpr std::size_t kShownSites = 5;

std::string label_of(const Prediction& prediction) {
  return case_label(prediction.name, prediction.params, prediction.allocator);
}

std::string target_of(const Prediction& prediction) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : prediction.at)
    pairs.push_back(fmt::format("{}={}", name, value));
  return fmt::format("{}", fmt::join(pairs, " "));
}

std::string axis_text(const Prediction& prediction, double size) {
  return size_text(prediction.axis, size, prediction.is_axis_in_bytes);
}

std::string title_of(const MetricPrediction& metric) {
  if (metric.name == metric::kPeakRss) return "RSS";
  if (metric.name == metric::kPeakHeap) return "heap";
  return metric.name == metric::kPeakMapped ? "mapped" : "device";
}

std::string headline(const Prediction& prediction) {
  const std::string subject = fmt::format("{} at {}", label_of(prediction), target_of(prediction));
  if (!prediction.decision) return subject;
  const Decision& decision = *prediction.decision;
  constexpr std::array kVerbs = {"fits in", "exceeds", "may or may not fit in"};
  return fmt::format("{} {} {} of {} memory{}", subject,
                     kVerbs.at(static_cast<std::size_t>(decision.verdict)),
                     format_bytes(static_cast<double>(decision.budget_bytes)), decision.memory,
                     decision.verdict == Fit::unknown ? ": unknown" : "");
}

void print_figures(const Terminal& out, const Prediction& prediction) {
  Table table{{{"peak"},
               {"estimate", Align::right},
               {"low", Align::right},
               {"high", Align::right},
               {"formula"}}};
  std::vector<std::string> reasons;
  for (const MetricPrediction& metric : prediction.metrics) {
    if (!metric.bytes) {
      table.rows.push_back({{title_of(metric)}, {"unknown", Style::warning}, {}, {}, {}});
      const bool is_new = std::ranges::none_of(
          reasons, [&](const std::string& said) { return said.ends_with(metric.unknown_reason); });
      if (is_new) reasons.push_back(fmt::format("{}: {}", title_of(metric), metric.unknown_reason));
    } else if (metric.bytes->high > 0) {
      table.rows.push_back({{title_of(metric)},
                            {format_bytes(metric.bytes->estimate), Style::bold},
                            {format_bytes(metric.bytes->low)},
                            {format_bytes(metric.bytes->high)},
                            {metric.formula}});
    }
  }
  print_table(out, table);
  for (const std::string& reason : reasons) out.lines("  ", reason, Style::warning);
}

std::string site_sentence(const Prediction& prediction, const SiteShare& site) {
  const Frame& owner = site.owner;
  std::string who = "Other sites together";
  if (!owner.function.empty()) {
    who = fmt::format("`{}` ({})", short_name(owner.function), place_of(owner));
  } else if (!owner.module.empty()) {
    who = place_of(owner);
  }
  if (site.blame.function != owner.function) {
    who += fmt::format(", through {},", place_of(site.blame));
  }
  std::string sentence = fmt::format("{} {} {}", who, site.grows ? "grows as" : "holds", site.law);
  if (site.takes_over_at) {
    sentence += fmt::format(" and takes over at {}", axis_text(prediction, *site.takes_over_at));
  }
  return sentence;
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
  if (const std::optional<Decision>& decision = prediction.decision) {
    if (decision->fits_at_any_size) {
      out.line(fmt::format("It fits at any {}.", prediction.axis));
    } else if (const std::optional<double> size = decision->largest_fitting_size) {
      out.line(fmt::format("The largest size that fits is {}.", axis_text(prediction, *size)));
    } else if (decision->needed_bytes) {
      out.line(fmt::format("No {} is sure to fit.", prediction.axis));
    }
    if (!decision->next_step.empty()) out.line(decision->next_step);
  }
  if (prediction.scheduler_memory) {
    out.line(fmt::format("For a batch scheduler: --mem={}", *prediction.scheduler_memory));
  }
  const MetricPrediction& heap = prediction.metrics.front();
  if (heap.bytes && heap.holdout_miss) {
    out.line(fmt::format("With the largest run held out, the heap's interval missed it by {:.1f}%. "
                         "Repeats differ by {:.1f}%.",
                         100 * *heap.holdout_miss, 100 * heap.noise),
             Style::dim);
  }
  for (const std::string& assumption : prediction.assumptions) out.line(assumption, Style::dim);
}

void print_fastest(const Terminal& out, const Prediction& prediction) {
  out.line();
  out.line(fmt::format("The fastest setting that fits at {} is {}: {} in the largest run.",
                       target_of(prediction), label_of(prediction),
                       format_seconds(*prediction.wall_seconds)),
           Style::bold);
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
