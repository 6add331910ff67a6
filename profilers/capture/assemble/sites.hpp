#pragma once

#include <optional>
#include <vector>

#include "capture/assemble/lives.hpp"
#include "profile/profile.hpp"

namespace peakmark {

/// The sites of all a process's images, one for each stack and kind of memory. Bytes at the peak
/// are those of the image that had it, and add up to it.
[[nodiscard]] std::vector<Site> sites_of(const Life& life,
                                         const std::vector<StackId>& stack_of_node,
                                         const std::optional<ExplainedRss>& explained);

[[nodiscard]] std::vector<FailedAllocation> failures_of(const Life& life,
                                                        const std::vector<StackId>& stack_of_node);

}  // namespace peakmark
