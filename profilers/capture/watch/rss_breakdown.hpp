#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "capture/records/record_folder.hpp"
#include "profile/profile.hpp"

namespace peakmark {

struct ExplainedRss {
  RssBreakdown breakdown;
  std::int64_t image_start_ns = 0;
  std::map<std::uint32_t, std::int64_t> resident_by_site;  ///< By the image's own numbers.

  [[nodiscard]] std::int64_t program_bytes() const {
    return breakdown.rss_bytes - breakdown.probe_bytes;
  }
};

/// Finds where a running image's resident pages are, from its record and its page tables.
/// Gives nothing if it has ended or may not be read.
[[nodiscard]] std::optional<ExplainedRss> explain_rss(int pid, const LiveRecord& live,
                                                      double seconds);

}  // namespace peakmark
