#include <cmath>

#include "model/results_file.hpp"
#include "predict/prediction_file.hpp"

namespace peakmark {
namespace {

void write_band(JsonWriter& json, const std::optional<Band>& band) {
  if (!band) {
    json.key("estimate").null().key("low").null().key("high").null();
    return;
  }
  json.field("estimate", std::round(band->estimate)).field("low", std::floor(band->low));
  json.field("high", std::ceil(band->high));
}

void write_place(JsonWriter& json, std::string_view key, const Frame& frame) {
  json.key(key).begin_object(kOneLine).field("function", frame.function).field("file", frame.file);
  json.field("line", frame.line).field("module", frame.module).field("offset", frame.offset).end();
}

void write_site(JsonWriter& json, const SiteShare& site) {
  json.begin_object();
  write_place(json, "owner", site.owner);
  write_place(json, "blame", site.blame);
  json.field("law", site.law).field("grows", site.grows).field("bytes", std::round(site.bytes));
  json.field("takes_over_at", site.takes_over_at).key("curve").begin_array(kOneLine);
  for (const double bytes : site.curve) json.value(std::round(bytes));
  json.end().end();
}

void write_metric(JsonWriter& json, const MetricPrediction& metric) {
  json.key(metric.name).begin_object();
  write_band(json, metric.bytes);
  json.field("unknown_reason", metric.unknown_reason).field("formula", metric.formula);
  json.field("holdout_miss", metric.holdout_miss).field("noise", metric.noise);
  json.key("points").begin_array(kOneLine);
  for (const MeasuredPoint& point : metric.points) {
    json.begin_array().value(point.size).value(point.bytes).value(point.is_on_curve).end();
  }
  json.end().key("curve").begin_array(kOneLine);
  for (const auto& [size, bytes] : metric.curve) {
    json.begin_array().value(size).value(std::round(bytes.estimate));
    json.value(std::floor(bytes.low)).value(std::ceil(bytes.high)).end();
  }
  json.end().key("sites").begin_array();
  for (const SiteShare& site : metric.sites) write_site(json, site);
  json.end().end();
}

void write_decision(JsonWriter& json, const std::optional<Decision>& decision) {
  if (!decision) {
    json.key("verdict").null().key("budget").null();
    return;
  }
  json.field("verdict", name_of(decision->verdict));
  json.key("budget").begin_object().field("bytes", decision->budget_bytes);
  json.field("memory", decision->memory).key("needed").begin_object(kOneLine);
  write_band(json, decision->needed_bytes);
  json.end().field("largest_fitting_size", decision->largest_fitting_size);
  json.field("fits_at_any_size", decision->fits_at_any_size);
  json.field("next_step", decision->next_step).field("fastest", decision->is_fastest).end();
}

void write_prediction(JsonWriter& json, const Prediction& prediction) {
  json.begin_object().field("name", prediction.name).field("allocator", prediction.allocator);
  json.object_field("params", prediction.params).object_field("at", prediction.at);
  json.key("axis").begin_object(kOneLine).field("name", prediction.axis);
  json.field("in_bytes", prediction.is_axis_in_bytes).field("target", prediction.target_size);
  json.field("largest_measured", prediction.largest_measured_size).end();
  json.key("metrics").begin_object();
  for (const MetricPrediction& metric : prediction.metrics) write_metric(json, metric);
  json.end();
  if (prediction.host_bytes) {
    write_band(json.key("host").begin_object(kOneLine), prediction.host_bytes);
    json.end();
  }
  write_decision(json, prediction.decision);
  json.field("wall_seconds", prediction.wall_seconds);
  json.field("scheduler_mem", prediction.scheduler_memory).key("assumptions").begin_array();
  for (const std::string& assumption : prediction.assumptions) json.value(assumption);
  json.end().end();
}

}  // namespace

void write_forecast(JsonWriter& json, const std::vector<Prediction>& predictions) {
  json.begin_object().field("version", kForecastVersion).key("predictions").begin_array();
  for (const Prediction& prediction : predictions) write_prediction(json, prediction);
  json.end().end();
}

void write_prediction_file(const TextSink& sink, const Results& runs,
                           const std::vector<Prediction>& predictions) {
  JsonWriter json(sink);
  write_results_fields(json.begin_object(), runs);
  write_forecast(json.key("forecast"), predictions);
  json.end();
}

}  // namespace peakmark
