#include "predict/prediction_file.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "base/errors.hpp"
#include "model/files.hpp"
#include "model/results_file.hpp"

namespace peakmark {
namespace {

// Later versions must go on reading it.
std::string sample_text() { return read_file(SAMPLE_PREDICTION, 1 << 20); }

std::string complaint_about(std::string_view from, std::string_view to) {
  std::string text = sample_text();
  text.replace(text.rfind(from), from.size(), to);
  try {
    static_cast<void>(parse_predictions(text, "p.json"));
  } catch (const InputError& error) {
    return error.what();
  }
  return "none";
}

TEST(PredictionFile, EveryFieldOfVersionOneSurvivesReadingAndWriting) {
  std::string text;
  write_prediction_file([&](std::string_view piece) { text += piece; },
                        read_results(SAMPLE_PREDICTION),
                        parse_predictions(sample_text(), "p.json"));

  EXPECT_EQ(nlohmann::json::parse(text).at("forecast"),
            nlohmann::json::parse(sample_text()).at("forecast"));
  EXPECT_EQ(parse_results(text, "p.json").cases.size(), 5);
}

TEST(PredictionFile, PlainResultsHaveNoPredictions) {
  std::string text;
  write_results([&](std::string_view piece) { text += piece; }, read_results(SAMPLE_PREDICTION));

  EXPECT_TRUE(parse_predictions(text, "r.json").empty());
}

TEST(PredictionFile, ADamagedOrNewerOneIsRefused) {
  EXPECT_NE(complaint_about("\"version\": 1", "\"version\": 2").find("newer"), std::string::npos);
  EXPECT_NE(complaint_about("\"verdict\": \"", "\"verdict\": \"x").find("predictions[0].verdict"),
            std::string::npos);
}

}  // namespace
}  // namespace peakmark
