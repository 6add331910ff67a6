#include "present/wording/predict_wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/names.hpp"
#include "predict/assumptions.hpp"
#include "present/wording/site_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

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
  return forecast::size_text(prediction.axis, size, prediction.is_axis_in_bytes);
}

/// The assumptions only say how far the target is.
std::string further_reach(const Prediction& prediction, double size) {
  const double times = size / prediction.largest_measured_size;
  if (size <= prediction.target_size || times < 2) return "";
  return fmt::format(", {} times beyond the runs", forecast::number_text(std::round(times)));
}

}  // namespace

std::string title_of(const MetricPrediction& metric) {
  const auto* const kind = std::ranges::find(kMemoryKinds, metric.name, &MemoryKind::peak_metric);
  return kind == kMemoryKinds.end() ? "RSS" : kind->name;
}

std::string subject_of(const Prediction& prediction) {
  return fmt::format("{} at {}", label_of(prediction), target_of(prediction));
}

std::string headline(const Prediction& prediction) {
  std::string subject = subject_of(prediction);
  if (!prediction.decision) return subject;
  const Decision& decision = *prediction.decision;
  constexpr std::array kVerbs = {"fits in", "exceeds", "may or may not fit in"};
  return fmt::format("{} {} {} of {} memory{}", subject,
                     kVerbs.at(static_cast<std::size_t>(decision.verdict)),
                     format_bytes(static_cast<double>(decision.budget_bytes)), decision.memory,
                     decision.verdict == Fit::unknown ? ": unknown" : "");
}

Table peak_table(const Prediction& prediction) {
  Table table{{{"peak"},
               {"estimate", Align::right},
               {"low", Align::right},
               {"high", Align::right},
               {"formula"}}};
  const auto add = [&](const std::string& title, const Interval& bytes,
                       const std::string& formula) {
    table.rows.push_back({Cell{title}, Cell{format_bytes(bytes.estimate), Style::bold},
                          Cell{format_bytes(bytes.low)}, Cell{format_bytes(bytes.high)},
                          Cell{formula}});
  };
  for (const MetricPrediction& metric : prediction.metrics) {
    if (!metric.bytes) {
      const Cell unknown{"unknown", Style::warning, {}, metric.unknown_reason};
      table.rows.push_back({{title_of(metric)}, unknown, {}, {}, {}});
    } else if (metric.bytes->high > 0) {
      add(title_of(metric), *metric.bytes, metric.formula);
    }
  }
  if (prediction.host_bytes)
    add("host", *prediction.host_bytes, "the whole job, requested or resident");
  return table;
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

std::vector<std::string> advice(const Prediction& prediction) {
  std::vector<std::string> lines;
  if (const std::optional<Decision>& decision = prediction.decision) {
    if (decision->fits_at_any_size) {
      lines.push_back(fmt::format(
          "Nothing that the runs show grows enough with {} to pass the budget.", prediction.axis));
    } else if (const std::optional<double> size = decision->largest_fitting_size) {
      lines.push_back(fmt::format("The largest size that fits is {}{}.",
                                  axis_text(prediction, *size), further_reach(prediction, *size)));
    } else if (decision->needed_bytes) {
      lines.push_back(
          fmt::format("Not even the smallest measured {} is sure to fit.", prediction.axis));
    }
    if (!decision->next_step.empty()) lines.push_back(decision->next_step);
  }
  if (prediction.scheduler_memory) {
    lines.push_back(fmt::format("For a batch scheduler: --mem={}", *prediction.scheduler_memory));
  }
  return lines;
}

std::vector<std::string> caveats(const Prediction& prediction) {
  std::vector<std::string> lines = prediction.assumptions;
  const MetricPrediction* const heap = prediction.find(metric::kPeakHeap);
  if (heap == nullptr || !heap->bytes || !heap->holdout_miss) return lines;
  const double miss_percent = 100 * *heap->holdout_miss;
  std::string checks = fmt::format(
      "With the largest run held out, the heap's interval {}.",
      miss_percent < 0.05 ? "held it" : fmt::format("missed it by {:.1f}%", miss_percent));
  if (heap->noise) checks += fmt::format(" Repeats differ by {:.1f}%.", 100 * *heap->noise);
  lines.insert(lines.begin(), checks);
  return lines;
}

std::string describe_fastest(const Prediction& prediction) {
  return fmt::format("The fastest setting that fits at {} is {}: {} in the largest run.",
                     target_of(prediction), label_of(prediction),
                     format_seconds(*prediction.wall_seconds));
}

}  // namespace peakmark
