#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <vector>

#include "record/record.hpp"

namespace peakmark {

struct SiteHistory {
  std::int64_t allocated_bytes = 0;
  std::int64_t highest_bytes = 0;
};

/// The little of a running image's record that says who holds its pages. A whole Image would take
/// many times the memory, from the job's own container.
struct LiveBlocks {
  record::Header header{};
  std::vector<record::Extent> extents;   ///< By address. Every site is an index into the next.
  std::vector<std::int64_t> heap_bytes;  ///< What each site holds, its extents included.
  std::vector<SiteHistory> histories;    ///< Empty unless they were asked for.
};

/// Gives nothing for a damaged record.
[[nodiscard]] std::optional<LiveBlocks> read_live_blocks(std::istream& file, bool with_histories);

}  // namespace peakmark
