#pragma once

#include <vector>

#include "history/history.hpp"

namespace peakmark {

enum class RunDetail {
  medians,  ///< One sample for each case, from the night files alone.
  repeats,  ///< All but the profiles. A results file that cannot be read is added to `skipped`.
};

/// Each night as one run, with its shards joined, and with its track's machine as the host.
[[nodiscard]] std::vector<Results> runs_of(History& history, RunDetail detail);

}  // namespace peakmark
