#include "predict/prediction_file.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/errors.hpp"
#include "model/profile_fields.hpp"
#include "model/results_file.hpp"
#include "model/secrets.hpp"

// How a prediction is saved: docs/predict.md.

namespace peakmark {

/// Saved as a whole number.
struct Rounded {
  double (*round)(double) = std::round;
};

void write_json(JsonWriter& json, double bytes, const Rounded& how) {
  json.value(how.round(bytes));
}

/// Parameters as an object, or metrics as an object of objects.
struct ByName {};

void write_json(JsonWriter& json, const Parameters& params, const ByName&) {
  json.begin_object(kOneLine);
  for (const auto& [name, value] : params) json.field(name, value);
  json.end();
}

void read_json(const JsonValue& json, Parameters& params, const ByName&) {
  for (const auto& [name, value] : json.members()) params.push_back({name, value.text()});
}

/// A frame without its flags.
struct AsPlace {};

void write_json(JsonWriter& json, const Frame& frame, const AsPlace&) {
  json.begin_object(kOneLine).field("function", frame.function).field("file", frame.file);
  json.field("line", frame.line).field("module", frame.module).field("offset", frame.offset);
  FieldWriter(json).unless_empty("source", frame.source);
  json.end();
}

void read_json(const JsonValue& json, Frame& frame, const AsPlace&) { read_json(json, frame); }

void fields(auto& field, Is<Interval> auto& interval) {
  field("estimate", interval.estimate, Rounded());
  field("low", interval.low, Rounded{std::floor});
  field("high", interval.high, Rounded{std::ceil});
  field.require(
      0 <= interval.low && interval.low <= interval.estimate && interval.estimate <= interval.high,
      "", "should have 0 <= low <= estimate <= high");
}

/// One that is unknown has its members, each null.
void fields(FieldWriter& field, const std::optional<Interval>& interval) {
  if (interval) return fields(field, *interval);
  for (const char* key : {"estimate", "low", "high"}) field(key, std::optional<double>());
}

void fields(FieldReader& field, std::optional<Interval>& interval) {
  std::optional<double> estimate;
  field("estimate", estimate);
  if (estimate) fields(field, interval.emplace());
}

void fields(auto& field, Is<MeasuredPoint> auto& point) {
  field("size", point.size);
  field("bytes", point.bytes);
  field("on_curve", point.is_on_curve);
}

void fields(auto& field, Is<CurvePoint> auto& point) {
  field("size", point.size);
  fields(field, point.bytes);
}

void fields(auto& field, Is<SiteShare> auto& site, std::size_t curve_points) {
  field.spread_over_lines();
  field("owner", site.owner, AsPlace());
  field("blame", site.blame, AsPlace());
  field.unless_empty("kind", site.kind);
  field.unless(site.processes == 1, "processes", site.processes);
  field.require(site.processes > 0, "", "should have a number of processes");
  field("law", site.law);
  field("grows", site.grows);
  field("bytes", site.bytes, Rounded());
  field("takes_over_at", site.takes_over_at);
  field("curve", site.curve, Rounded());
  field.require(site.curve.size() == curve_points, "curve",
                "should be as long as the metric's curve");
}

void fields(auto& field, Is<MetricPrediction> auto& metric) {
  field.spread_over_lines();
  fields(field, metric.bytes);
  field("unknown_reason", metric.unknown_reason);
  field("formula", metric.formula);
  field("holdout_miss", metric.holdout_miss);
  field("noise", metric.noise);
  field("points", metric.points, OnOneLine(), AsRow());
  field("curve", metric.curve, OnOneLine(), AsRow());
  field("sites", metric.sites, metric.curve.size());
}

void write_json(JsonWriter& json, const std::vector<MetricPrediction>& metrics, const ByName&) {
  json.begin_object();
  for (const MetricPrediction& metric : metrics) write_json(json.key(metric.name), metric);
  json.end();
}

void read_json(const JsonValue& json, std::vector<MetricPrediction>& metrics, const ByName&) {
  for (const auto& [memory, name] : kPredictedPeaks) {
    if (const auto found = json.find(name))
      read_json(*found, metrics.emplace_back(MetricPrediction{name}));
  }
}

/// The members that the file keeps in an object of their own.
struct Nested {};

void fields(auto& field, Is<Decision> auto& decision, Nested) {
  fields(field, decision.needed_bytes);
}

void fields(auto& field, Is<Decision> auto& decision) {
  field.spread_over_lines();
  field("bytes", decision.budget_bytes);
  field("memory", decision.memory);
  field("needed", decision, Nested());
  field("largest_fitting_size", decision.largest_fitting_size);
  field("fits_at_any_size", decision.fits_at_any_size);
  field.unless_empty("largest_of_others", decision.largest_of_others);
  field.unless_empty("most_workers", decision.most_workers);
  field("next_step", decision.next_step);
  field("fastest", decision.is_fastest);
}

void fields(auto& field, Is<Prediction> auto& prediction, Nested) {
  field("name", prediction.axis);
  field("in_bytes", prediction.is_axis_in_bytes);
  field("target", prediction.target_size);
  field("largest_measured", prediction.largest_measured_size);
}

void fields(auto& field, Is<Prediction> auto& prediction) {
  field.spread_over_lines();
  field("name", prediction.name);
  field("allocator", prediction.allocator);
  field("params", prediction.params, ByName());
  field("at", prediction.at, ByName());
  field("axis", prediction, Nested());
  field("metrics", prediction.metrics, ByName());
  field.unless_empty("host", prediction.host_bytes);
  field("budget", prediction.decision);
  std::optional<Fit> no_verdict;
  prediction.decision ? field("verdict", prediction.decision->verdict)
                      : field("verdict", no_verdict);
  field("wall_seconds", prediction.wall_seconds);
  field("scheduler_mem", prediction.scheduler_memory);
  field("assumptions", prediction.assumptions);
}

void write_forecast(JsonWriter& json, const std::vector<Prediction>& predictions) {
  write_json(json.begin_object().field("version", kForecastVersion).key("predictions"),
             predictions);
  json.end();
}

void write_prediction_file(const TextSink& sink, const Results& runs,
                           const std::vector<Prediction>& predictions) {
  JsonWriter json(sink);
  write_results_fields(json.begin_object(), runs);
  write_forecast(json.key("forecast"), predictions);
  json.end();
}

std::vector<Prediction> parse_predictions(std::string_view text, std::string_view file_name) {
  // Spares an ordinary results file, which may be large, a second parse.
  if (text.find(R"("forecast")") == std::string_view::npos) return {};
  try {
    const JsonDocument document(text);
    const std::optional<JsonValue> forecast = document.root().find("forecast");
    if (!forecast) return {};
    if (const std::int64_t version = (*forecast)["version"].integer(); version > kForecastVersion) {
      throw InputError(fmt::format(
          "{} has a forecast of version {}, and this peakmark reads up to version {}. Use a newer "
          "one, or predict from the file again.",
          file_name, version, kForecastVersion));
    }
    auto predictions = read_as<std::vector<Prediction>>((*forecast)["predictions"]);
    IdentitySecrets identities;
    for (Prediction& one : predictions) {
      // Release 0.1.0 saved parameters whole.
      identities.next(one.name, one.params, one.allocator).mask_identity(one.name, one.params);
    }
    return predictions;
  } catch (const JsonError& error) {
    throw InputError(
        fmt::format("{} is damaged: {}. Copy it or predict again.", file_name, error.what()));
  }
}

}  // namespace peakmark
