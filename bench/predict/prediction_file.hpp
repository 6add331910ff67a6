// A saved prediction is a results file with one more member, "forecast". So every command that
// reads results reads it too, and its runs can be predicted from again.
#pragma once

#include <string_view>
#include <vector>

#include "model/json_writer.hpp"
#include "predict/prediction.hpp"

namespace peakmark {

/// Rises only when an older reader would misread a forecast.
inline constexpr int kForecastVersion = 1;

/// The object that `predict --json` prints, and that a file holds as "forecast".
void write_forecast(JsonWriter& json, const std::vector<Prediction>& predictions);

void write_prediction_file(const TextSink& sink, const Results& runs,
                           const std::vector<Prediction>& predictions);

/// Empty for a results file that has none. Throws InputError for a damaged or newer one.
[[nodiscard]] std::vector<Prediction> parse_predictions(std::string_view text,
                                                        std::string_view file_name);

}  // namespace peakmark
