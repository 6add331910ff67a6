#include <fmt/format.h>

#include <algorithm>

#include "model/json_writer.hpp"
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

void write_band(JsonWriter& json, const Interval& band) {
  json.field("estimate", band.estimate).field("low", band.low).field("high", band.high);
}

void write_drawing(JsonWriter& json, const Prediction& prediction, const MetricPrediction& metric) {
  json.field("budget_bytes",
             is_budgeted(prediction, metric) ? prediction.decision->budget_bytes : 0);
  json.key("points").begin_array();
  for (const MeasuredPoint& point : metric.points) {
    json.begin_object().field("size", point.size).field("bytes", point.bytes);
    json.field("is_on_curve", point.is_on_curve).end();
  }
  json.end().key("curve").begin_array();
  for (const CurvePoint& point : metric.curve) {
    write_band(json.begin_object().field("size", point.size), point.bytes);
    json.end();
  }
  json.end().key("sites").begin_array();
  for (const SiteShare& site : metric.sites) {
    json.begin_object().field("name", name_of(site)).field("bytes", site.bytes);
    json.field("sentence", site_sentence(prediction, site)).field("curve", site.curve).end();
  }
  json.end();
}

void write_prediction(JsonWriter& json, const Prediction& prediction, bool has_charts) {
  json.begin_object()
      .field("subject", subject_of(prediction))
      .field("headline", answer_of(prediction));
  const std::optional<Decision>& decision = prediction.decision;
  json.field("verdict", decision ? name_of(decision->verdict) : "");
  json.field("axis", prediction.axis).field("is_axis_in_bytes", prediction.is_axis_in_bytes);
  json.field("target_size", prediction.target_size);
  json.field("largest_measured_size", prediction.largest_measured_size);
  json.field("advice", advice(prediction)).field("assumptions", caveats(prediction));
  double highest = 0;
  for (const MetricPrediction& metric : prediction.metrics)
    highest = std::max(highest, highest_of(metric));
  json.key("metrics").begin_array();
  for (const MetricPrediction& metric : prediction.metrics) {
    if (metric.bytes && metric.bytes->high <= 0) continue;
    json.begin_object(kOneLine).field("title", title_of(metric)).field("formula", metric.formula);
    json.field("unknown_reason", metric.unknown_reason).key("bytes");
    if (metric.bytes) {
      write_band(json.begin_object(), *metric.bytes);
      json.end();
    } else {
      json.null();
    }
    const bool is_named = is_budgeted(prediction, metric) && decision->memory != "host";
    const bool is_drawn =
        has_charts && (is_named || !metric.bytes || highest_of(metric) > kDrawnShare * highest);
    json.field("is_drawn", is_drawn);
    if (is_drawn) write_drawing(json, prediction, metric);
    json.end();
  }
  if (prediction.host_bytes) {
    json.begin_object(kOneLine).field("title", "host").field("formula", kHostMeaning);
    write_band(json.field("is_drawn", false).key("bytes").begin_object(), *prediction.host_bytes);
    json.end().end();
  }
  json.end().end();
}

}  // namespace

Article prediction_article(std::string title, std::vector<Prediction> predictions) {
  std::stable_partition(predictions.begin(), predictions.end(), [](const Prediction& one) {
    return one.decision && one.decision->is_fastest;
  });
  const auto write = [predictions = std::move(predictions)](JsonWriter& json, Room& room) {
    json.field("headline", answer_of(predictions)).key("predictions").begin_array();
    const std::size_t shown = room.take(kMaxPredictions, predictions.size(), "predictions");
    const std::size_t drawn = room.take(kMaxDrawnPredictions, shown,
                                        "predictions with charts; `report --case` picks others");
    for (std::size_t i = 0; i < shown; ++i) write_prediction(json, predictions[i], i < drawn);
    json.end();
  };
  return {"prediction", std::move(title), write};
}

}  // namespace peakmark
