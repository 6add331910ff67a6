#include <fmt/core.h>

#include "base/errors.hpp"
#include "model/files.hpp"
#include "model/json_reader.hpp"
#include "model/secrets.hpp"
#include "predict/prediction_file.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{2} << 30;

std::optional<double> number_in(const JsonValue& object, std::string_view key) {
  const std::optional<JsonValue> value = object.find(key);
  return value ? std::optional(value->number()) : std::nullopt;
}

Band checked(const Band& band, const JsonValue& place) {
  if (band.low < 0 || band.low > band.estimate || band.estimate > band.high) {
    place.reject("should have 0 <= low <= estimate <= high");
  }
  return band;
}

std::optional<Band> read_band(const JsonValue& object) {
  if (!object.find("estimate")) return std::nullopt;
  return checked({object["estimate"].number(), object["low"].number(), object["high"].number()},
                 object);
}

Parameters read_parameters(const JsonValue& object) {
  Parameters parameters;
  for (const auto& [name, value] : object.members()) parameters.push_back({name, value.text()});
  return parameters;
}

Frame read_place(const JsonValue& object) {
  Frame frame;
  frame.function = object["function"].text();
  frame.file = object["file"].text();
  frame.line = object["line"].whole_number<int>();
  frame.module = object["module"].text();
  frame.offset = object["offset"].unsigned_integer();
  return frame;
}

SiteShare read_site(const JsonValue& object, std::size_t curve_points) {
  SiteShare site;
  site.owner = read_place(object["owner"]);
  site.blame = read_place(object["blame"]);
  site.law = object["law"].text();
  site.grows = object["grows"].boolean();
  site.bytes = object["bytes"].number();
  site.takes_over_at = number_in(object, "takes_over_at");
  for (const JsonValue& bytes : object["curve"].items()) site.curve.push_back(bytes.number());
  if (site.curve.size() != curve_points) {
    object["curve"].reject("should be as long as the metric's curve");
  }
  return site;
}

MetricPrediction read_metric(const std::string& name, const JsonValue& object) {
  MetricPrediction metric;
  metric.name = name;
  metric.bytes = read_band(object);
  metric.unknown_reason = object["unknown_reason"].text();
  metric.formula = object["formula"].text();
  metric.holdout_miss = number_in(object, "holdout_miss");
  metric.noise = number_in(object, "noise");
  for (const JsonValue& point : object["points"].items()) {
    const std::vector<JsonValue> row = point.items(3);
    metric.points.push_back({row[0].number(), row[1].number(), row[2].boolean()});
  }
  for (const JsonValue& point : object["curve"].items()) {
    const std::vector<JsonValue> row = point.items(4);
    const Band bytes{row[1].number(), row[2].number(), row[3].number()};
    metric.curve.push_back({row[0].number(), checked(bytes, point)});
  }
  for (const JsonValue& site : object["sites"].items()) {
    metric.sites.push_back(read_site(site, metric.curve.size()));
  }
  return metric;
}

Decision read_decision(const JsonValue& verdict, const JsonValue& budget) {
  Decision decision;
  decision.verdict = verdict.enumerator<Fit>();
  decision.budget_bytes = budget["bytes"].integer();
  decision.memory = budget["memory"].text();
  decision.needed_bytes = read_band(budget["needed"]);
  decision.largest_fitting_size = number_in(budget, "largest_fitting_size");
  decision.fits_at_any_size = budget["fits_at_any_size"].boolean();
  decision.next_step = budget["next_step"].text();
  decision.is_fastest = budget["fastest"].boolean();
  return decision;
}

Prediction read_prediction(const JsonValue& object) {
  Prediction prediction;
  prediction.name = object["name"].text();
  prediction.allocator = object["allocator"].text();
  prediction.params = read_parameters(object["params"]);
  prediction.at = read_parameters(object["at"]);
  const JsonValue axis = object["axis"];
  prediction.axis = axis["name"].text();
  prediction.is_axis_in_bytes = axis["in_bytes"].boolean();
  prediction.target_size = axis["target"].number();
  prediction.largest_measured_size = axis["largest_measured"].number();
  // The reader sorts members by name.
  for (const char* name :
       {metric::kPeakHeap, metric::kPeakMapped, metric::kPeakDevice, metric::kPeakRss}) {
    if (const auto found = object["metrics"].find(name)) {
      prediction.metrics.push_back(read_metric(name, *found));
    }
  }
  if (const auto host = object.find("host")) prediction.host_bytes = read_band(*host);
  if (const auto verdict = object.find("verdict")) {
    prediction.decision = read_decision(*verdict, object["budget"]);
  }
  prediction.wall_seconds = number_in(object, "wall_seconds");
  if (const auto memory = object.find("scheduler_mem"))
    prediction.scheduler_memory = memory->text();
  prediction.assumptions = object["assumptions"].texts();
  return prediction;
}

}  // namespace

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
    std::vector<Prediction> predictions;
    IdentitySecrets identities;
    for (const JsonValue& item : (*forecast)["predictions"].items()) {
      Prediction& one = predictions.emplace_back(read_prediction(item));
      // Release 0.1.0 saved parameters whole.
      identities.next(one.name, one.params, one.allocator).mask_identity(one.name, one.params);
    }
    return predictions;
  } catch (const JsonError& error) {
    throw InputError(
        fmt::format("{} is damaged: {}. Copy it or predict again.", file_name, error.what()));
  }
}

std::vector<Prediction> read_predictions(const std::filesystem::path& path) {
  return parse_predictions(read_file(path, kMaxFileBytes), path.native());
}

}  // namespace peakmark
