#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "capture/assemble/lives.hpp"
#include "spawn/protocol.hpp"

namespace peakmark {

/// High-water marks under the probe, without its share.
struct PeakRss {
  std::vector<std::optional<std::int64_t>> of_life;
  std::optional<std::int64_t> largest;
};

[[nodiscard]] PeakRss work_out_peak_rss(const std::vector<Life>& lives,
                                        const std::vector<spawn::Report>& ended);

}  // namespace peakmark
