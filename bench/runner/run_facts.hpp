#pragma once

#include "model/results.hpp"

namespace peakmark {

/// Results with no cases yet: the time, this machine, and the current folder's git commit.
[[nodiscard]] Results start_results();

}  // namespace peakmark
