#pragma once

#include <string>
#include <vector>

#include "model/growth.hpp"
#include "present/wording/site_wording.hpp"

// Leak suspects as people read them.

namespace peakmark {

/// "+3.1 MiB/s", or for a slow one "+12.0 MiB/h".
[[nodiscard]] std::string format_rate(double bytes_per_second);

/// "reaches the limit in 4 min 10 s". Empty without a limit.
[[nodiscard]] std::string describe_time_to_limit(const GrowingSite& suspect);

/// Each has its rate as its share, and its time to the limit as its note.
[[nodiscard]] std::vector<BlamedLine> growth_lines(const StackTable& stacks,
                                                   const std::vector<GrowingSite>& suspects);

}  // namespace peakmark
