#pragma once

#include <string>

#include "analysis/compare.hpp"
#include "history/series.hpp"
#include "predict/prediction.hpp"
#include "present/page/page_writer.hpp"
#include "present/page/sources.hpp"

// An article for each kind of result, in the words that the terminal uses. Each points to what it
// is given, which must outlive it.

namespace peakmark {

/// A profile if the results have one case with detail, and otherwise a sweep.
[[nodiscard]] Article run_article(std::string title, const Results& results, Quoting quoting);

[[nodiscard]] Article comparison_article(std::string title, const Comparison& comparison,
                                         const Results& base, const Results& candidate);

/// `folder` is the history's, for the commands that the page suggests.
[[nodiscard]] Article history_article(std::string folder, const Track& track, SeriesChoice choice);

/// Needs at least one.
[[nodiscard]] Article prediction_article(std::string title, std::vector<Prediction> predictions);

}  // namespace peakmark
