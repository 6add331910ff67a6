#include "present/wording/predict_wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "model/names.hpp"
#include "predict/assumptions.hpp"
#include "present/wording/holder_wording.hpp"
#include "present/wording/site_wording.hpp"
#include "present/wording/text.hpp"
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

std::string describe_band(const Interval& band) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const int power =
      std::clamp(static_cast<int>(std::log2(std::max(band.estimate, 1.0)) / 10), 0, 6);
  const double unit = std::ldexp(1, 10 * power);
  const int decimals = band.estimate < 10 * unit && power > 0 ? 1 : 0;
  const double step = decimals == 1 ? unit / 10 : unit;
  return fmt::format("about {1:.{0}f} {2} ({3:.{0}f} to {4:.{0}f})", decimals, band.estimate / unit,
                     kUnits.at(power), std::floor(band.low / step) * step / unit,
                     std::ceil(band.high / step) * step / unit);
}

std::string title_of(const MetricPrediction& metric) {
  const auto* const kind = std::ranges::find(kMemoryKinds, metric.name, &MemoryKind::peak_metric);
  if (kind != kMemoryKinds.end()) return kind->name;
  return metric.name == metric::kPeakFootprint ? "footprint" : "RSS";
}

std::string subject_of(const Prediction& prediction) {
  return fmt::format("{} at {}", label_of(prediction), target_of(prediction));
}

const MetricPrediction* leading_metric(const Prediction& prediction) {
  for (const auto& [memory, name] : kPredictedPeaks) {
    const bool is_named = memory == (prediction.decision ? prediction.decision->memory : "host");
    if (is_named && prediction.find(name) != nullptr) return prediction.find(name);
  }
  return prediction.find(metric::kPeakHeap);
}

std::string headline(const Prediction& prediction) {
  const std::optional<Decision>& decision = prediction.decision;
  const std::optional<Interval>& needed = decision ? decision->needed_bytes : prediction.host_bytes;
  const bool is_host = !decision || decision->memory == "host";
  std::string need = needed ? "needs " + describe_band(*needed) : "";
  if (is_host && prediction.scheduler_memory)
    need += "; ask for --mem=" + *prediction.scheduler_memory;
  if (!decision) {
    return needed ? subject_of(prediction) + " " + need
                  : fmt::format("The runs cannot tell what {} needs", subject_of(prediction));
  }
  constexpr std::array kVerbs = {"fits in", "exceeds", "may or may not fit in"};
  return fmt::format("{} {} {}{}{}", subject_of(prediction),
                     kVerbs.at(static_cast<std::size_t>(decision->verdict)),
                     format_bytes(static_cast<double>(decision->budget_bytes)),
                     is_host ? "" : " of " + decision->memory + " memory",
                     needed ? ": it " + need : "");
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
  return table;
}

std::string holder_of(const SiteShare& site) {
  if (site.kind != Holding::line) return words_for(FootprintHolder{site.kind});
  const bool has_name = !site.owner.function.empty() || !site.owner.module.empty();
  return has_name ? name_and_place(site.owner) : "other sites";
}

std::string site_sentence(const Prediction& prediction, const SiteShare& site) {
  std::string who = holder_of(site);
  if (!site.blame.source.empty()) {
    who = fmt::format("{}  `{}`", place_of(site.blame), cut_short(site.blame.source, 44));
  } else if (site.blame.function != site.owner.function) {
    who += fmt::format(", through {},", place_of(site.blame));
  }
  std::string sentence = fmt::format("{} {} {}", who, site.grows ? "grows as" : "holds", site.law);
  if (site.processes > 1) sentence += fmt::format(" in {} processes together", site.processes);
  if (site.takes_over_at > prediction.largest_measured_size * 1.5) {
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
    for (const auto& [name, size] : decision->largest_of_others) {
      lines.push_back(fmt::format("At this {}, the most that fits is {}.", prediction.axis,
                                  forecast::size_text(name, size, false)));
    }
    if (decision->most_workers) {
      lines.push_back(fmt::format(
          "At this {}, {} fit, if each holds as much as one does now.", prediction.axis,
          *decision->most_workers == 0 ? "no workers are sure to"
                                       : fmt::format("up to {} workers", *decision->most_workers)));
    }
    if (!decision->next_step.empty()) lines.push_back(decision->next_step);
  }
  return lines;
}

std::vector<std::string> caveats(const Prediction& prediction) {
  std::vector<std::string> lines = prediction.assumptions;
  const MetricPrediction* const metric = leading_metric(prediction);
  if (metric == nullptr || !metric->bytes) return lines;
  constexpr double kNotableShare = 0.02;
  if (metric->holdout_miss > kNotableShare) {
    lines.push_back(fmt::format("With the largest run held out, the interval missed it by {:.0f}%.",
                                100 * *metric->holdout_miss));
  }
  if (metric->noise > kNotableShare) {
    lines.push_back(fmt::format("Repeats differ by {:.0f}%.", 100 * *metric->noise));
  }
  return lines;
}

std::string describe_fastest(const Prediction& prediction) {
  return fmt::format("The fastest setting that fits at {} is {}: {} in the largest run.",
                     target_of(prediction), label_of(prediction),
                     format_seconds(*prediction.wall_seconds));
}

}  // namespace peakmark
