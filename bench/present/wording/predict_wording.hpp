#pragma once

#include <string>
#include <vector>

#include "predict/prediction.hpp"
#include "present/wording/table.hpp"

// A prediction as people read it, for the terminal and the page alike.

namespace peakmark {

/// "footprint", "heap", "mapped", "device" or "RSS".
[[nodiscard]] std::string title_of(const MetricPrediction& metric);

/// As in "about 41 GiB (37 to 46)", with no more digits than a prediction has.
[[nodiscard]] std::string describe_band(const Interval& band);

/// "job at n=1e6".
[[nodiscard]] std::string subject_of(const Prediction& prediction);

/// The one that the budget is for, or else the footprint. For 0.1.0, which had none, the heap.
[[nodiscard]] const MetricPrediction* leading_metric(const Prediction& prediction);

/// The answer in a line: the verdict if there is a budget, the need, and what to ask for.
[[nodiscard]] std::string headline(const Prediction& prediction);

/// Each peak that is not zero. One that is unknown has the reason as its note.
[[nodiscard]] Table peak_table(const Prediction& prediction);

/// Its function and place, or what it is in plain words.
[[nodiscard]] std::string holder_of(const SiteShare& site);

/// The site, its law, and where it takes over.
[[nodiscard]] std::string site_sentence(const Prediction& prediction, const SiteShare& site);

/// The largest size and the most workers that fit, and what to run next.
[[nodiscard]] std::vector<std::string> advice(const Prediction& prediction);

/// How its check of itself went, and what it assumes.
[[nodiscard]] std::vector<std::string> caveats(const Prediction& prediction);

/// For the setting that is the fastest to fit, which must have its time.
[[nodiscard]] std::string describe_fastest(const Prediction& prediction);

}  // namespace peakmark
