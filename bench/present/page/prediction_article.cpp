#include <fmt/format.h>

#include <algorithm>

#include "present/page/articles.hpp"
#include "present/wording/predict_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

// For all the articles of this kind together.
constexpr std::size_t kMaxPredictions = 400;
constexpr std::size_t kMaxDrawnPredictions = 12;

/// A kind of memory that stays below this share of the largest gets no chart.
constexpr double kDrawnShare = 0.01;

/// The most that it needs of any memory; 0 if the runs cannot tell.
double need_of(const Prediction& prediction) {
  const MetricPrediction* const device = prediction.find(metric::kPeakDevice);
  return std::max(prediction.host_bytes.value_or(Interval()).estimate,
                  device != nullptr ? device->bytes.value_or(Interval()).estimate : 0);
}

double highest_of(const MetricPrediction& metric) {
  double highest = metric.bytes ? metric.bytes->high : 0;
  for (const MeasuredPoint& point : metric.points) highest = std::max(highest, point.bytes);
  return highest;
}

std::string answer_of(const Prediction& prediction) {
  const MetricPrediction* const device = prediction.find(metric::kPeakDevice);
  if (prediction.decision || device == nullptr || device->bytes.value_or(Interval()).high == 0) {
    return headline(prediction) + ".";
  }
  return fmt::format("{}. On a device it needs {}.", headline(prediction),
                     describe_band(*device->bytes));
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
  const bool is_budgeted = prediction.decision && &metric == leading_metric(prediction);
  page.field("budget_bytes", is_budgeted ? prediction.decision->budget_bytes : 0);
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
    page.field("name", holder_of(site));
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
    const bool is_named = metric == leading_metric(prediction);
    return metric->bytes->high <= 0 || (!is_named && highest_of(*metric) <= kDrawnShare * highest);
  });
  std::stable_partition(drawn.begin(), drawn.end(),
                        [&](const auto* one) { return one == leading_metric(prediction); });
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
