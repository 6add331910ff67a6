#include <fmt/format.h>

#include <algorithm>

#include "present/page/articles.hpp"
#include "present/wording/predict_wording.hpp"
#include "present/wording/site_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

// For all the articles of this kind together.
constexpr std::size_t kMaxPredictions = 400;
constexpr std::size_t kMaxDrawnPredictions = 12;

/// A kind of memory that stays below this share of the largest gets no chart.
constexpr double kDrawnShare = 0.01;
/// A headline adds host memory if it is this many times the peaks that it names.
constexpr double kNotableExcess = 1.1;

std::string describe_band(const Interval& band) {
  return fmt::format("about {} ({} to {})", format_bytes(band.estimate), format_bytes(band.low),
                     format_bytes(band.high));
}

double estimate_of(const MetricPrediction& metric) {
  return metric.bytes ? metric.bytes->estimate : 0;
}

/// The most that it needs of any memory; 0 if the runs cannot tell.
double need_of(const Prediction& prediction) {
  double most = prediction.host_bytes ? prediction.host_bytes->estimate : 0;
  for (const MetricPrediction& metric : prediction.metrics) {
    if (prediction.scheduler_memory || metric.name == metric::kPeakDevice) {
      most = std::max(most, estimate_of(metric));
    }
  }
  return most;
}

double highest_of(const MetricPrediction& metric) {
  double highest = metric.bytes ? metric.bytes->high : 0;
  for (const MeasuredPoint& point : metric.points) highest = std::max(highest, point.bytes);
  return highest;
}

bool is_budgeted(const Prediction& prediction, const MetricPrediction& metric) {
  if (!prediction.decision) return false;
  const std::string& memory = prediction.decision->memory;
  return memory == "host" ? metric.name != metric::kPeakDevice
                          : metric.name == "peak_" + memory + "_bytes";
}

std::string answer_of(const Prediction& prediction) {
  if (const std::optional<Decision>& decision = prediction.decision) {
    const std::optional<Interval>& needed = decision->needed_bytes;
    return headline(prediction) + (needed ? ". It needs " + describe_band(*needed) + "." : ".");
  }
  std::vector<std::string> needs;
  double named_host_bytes = 0;
  for (const MetricPrediction& metric : prediction.metrics) {
    const bool is_host = metric.name != metric::kPeakDevice;
    const bool is_small = estimate_of(metric) <= kDrawnShare * need_of(prediction);
    const bool is_said = metric.name == metric::kPeakRss && named_host_bytes > 0;
    // The part that is known must not pass for the whole.
    if (is_small || is_said || (is_host && !prediction.scheduler_memory)) continue;
    needs.push_back(fmt::format("{} of {} memory", describe_band(*metric.bytes), title_of(metric)));
    if (is_host) named_host_bytes += metric.bytes->estimate;
  }
  const std::optional<Interval>& host = prediction.host_bytes;
  if (host && host->estimate >
                  std::max(kNotableExcess * named_host_bytes, kDrawnShare * need_of(prediction))) {
    needs.push_back(fmt::format("{} of host memory in all", describe_band(*host)));
  }
  if (needs.empty())
    return fmt::format("The runs cannot tell what {} needs.", headline(prediction));
  return fmt::format("{} needs {}.", headline(prediction), fmt::join(needs, ", and "));
}

std::string answer_of(const std::vector<Prediction>& predictions) {
  if (predictions.size() == 1) return answer_of(predictions[0]);
  std::size_t fitting = 0;
  std::size_t unknown = 0;
  std::string fastest;
  for (const Prediction& prediction : predictions) {
    if (!prediction.decision) continue;
    fitting += prediction.decision->verdict == Fit::fits ? 1 : 0;
    unknown += prediction.decision->verdict == Fit::unknown ? 1 : 0;
    if (prediction.decision->is_fastest && prediction.wall_seconds)
      fastest += " " + describe_fastest(prediction);
  }
  if (!predictions[0].decision) {
    const auto untold = std::ranges::count(predictions, 0.0, need_of);
    return fmt::format(
        "The largest of {}: {}{}", counted(predictions.size(), "prediction"),
        answer_of(*std::ranges::max_element(predictions, {}, need_of)),
        untold == 0 ? "" : fmt::format(" The runs cannot tell for {} of them.", untold));
  }
  return fmt::format("{} of {} {} the budget{}.{}", fitting,
                     counted(predictions.size(), "prediction"), fitting == 1 ? "fits" : "fit",
                     unknown == 0 ? "" : fmt::format(", and {} may or may not", unknown), fastest);
}

void write_drawing(PageWriter& page, const Prediction& prediction, const MetricPrediction& metric) {
  page.field("title", title_of(metric));
  page.field("estimate", metric.bytes ? std::optional(metric.bytes->estimate) : std::nullopt);
  page.field("budget_bytes",
             is_budgeted(prediction, metric) ? prediction.decision->budget_bytes : 0);
  page.list_field("points", metric.points, [&](const MeasuredPoint& point) {
    page.field("size", point.size)
        .field("bytes", point.bytes)
        .field("is_on_curve", point.is_on_curve);
  });
  page.list_field("curve", metric.curve, [&](const CurvePoint& point) {
    page.field("size", point.size).field("estimate", point.bytes.estimate);
    page.field("low", point.bytes.low).field("high", point.bytes.high);
  });
  page.list_field("sites", metric.sites, [&](const SiteShare& site) {
    const bool is_rest = site.owner.function.empty() && site.owner.module.empty();
    page.field("name", is_rest ? "other sites" : name_and_place(site.owner));
    page.field("sentence", site_sentence(prediction, site));
    page.field("bytes", site.bytes).field("curve", site.curve);
  });
}

void write_prediction(PageWriter& page, const Prediction& prediction, bool has_charts) {
  const std::optional<Decision>& decision = prediction.decision;
  page.field("subject", subject_of(prediction)).field("headline", answer_of(prediction));
  page.field("verdict", decision ? name_of(decision->verdict) : "");
  page.field("axis", prediction.axis).field("is_axis_in_bytes", prediction.is_axis_in_bytes);
  page.field("target_size", prediction.target_size);
  page.field("largest_measured_size", prediction.largest_measured_size);
  page.field("advice", advice(prediction)).field("assumptions", caveats(prediction));
  page.table_field("peaks", peak_table(prediction));

  std::vector<const MetricPrediction*> drawn = pointers_to(prediction.metrics);
  double highest = 0;
  for (const MetricPrediction* metric : drawn) highest = std::max(highest, highest_of(*metric));
  std::erase_if(drawn, [&](const MetricPrediction* metric) {
    if (!has_charts || !metric->bytes) return !has_charts;
    const bool is_named = is_budgeted(prediction, *metric) && decision->memory != "host";
    return metric->bytes->high <= 0 || (!is_named && highest_of(*metric) <= kDrawnShare * highest);
  });
  page.list_field("charts", drawn, [&](const auto* one) { write_drawing(page, prediction, *one); });
}

}  // namespace

Article prediction_article(std::string title, std::vector<Prediction> predictions) {
  std::stable_partition(predictions.begin(), predictions.end(), [](const Prediction& one) {
    return one.decision && one.decision->is_fastest;
  });
  const auto write = [predictions = std::move(predictions)](PageWriter& page) {
    page.field("headline", answer_of(predictions));
    std::vector<const Prediction*> shown = pointers_to(predictions);
    page.keep_first(shown, kMaxPredictions, "predictions");
    const std::size_t drawn = page.take(kMaxDrawnPredictions, shown.size(),
                                        "predictions with charts; `report --case` picks others");
    page.list_field("predictions", shown, [&](const Prediction* one) {
      write_prediction(page, *one, one < predictions.data() + drawn);
    });
  };
  return {"prediction", std::move(title), write};
}

}  // namespace peakmark
