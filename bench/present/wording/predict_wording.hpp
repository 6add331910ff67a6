#pragma once

#include <string>
#include <vector>

#include "predict/prediction.hpp"
#include "present/wording/table.hpp"

// A prediction as people read it, for the terminal and the page alike.

namespace peakmark {

/// "heap", "mapped", "device" or "RSS".
[[nodiscard]] std::string title_of(const MetricPrediction& metric);

/// "job at n=1e6".
[[nodiscard]] std::string subject_of(const Prediction& prediction);

/// The subject, and the verdict if there is a budget.
[[nodiscard]] std::string headline(const Prediction& prediction);

/// Each peak that is not zero. One that is unknown has the reason as its note.
[[nodiscard]] Table peak_table(const Prediction& prediction);

/// The site, its law, and where it takes over.
[[nodiscard]] std::string site_sentence(const Prediction& prediction, const SiteShare& site);

/// The largest size that fits, what to run next, and what to ask a scheduler for.
[[nodiscard]] std::vector<std::string> advice(const Prediction& prediction);

/// How its check of itself went, and what it assumes.
[[nodiscard]] std::vector<std::string> caveats(const Prediction& prediction);

/// For the setting that is the fastest to fit, which must have its time.
[[nodiscard]] std::string describe_fastest(const Prediction& prediction);

}  // namespace peakmark
