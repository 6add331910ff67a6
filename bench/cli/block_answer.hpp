#pragma once

#include <string>
#include <string_view>

#include "profile/block.hpp"

namespace peakmark {

/// What reports/peakmark/measuring.py is told of a block, as JSON. Its request has
/// `explain_over_bytes`, the peak above which it wants the holders, and `cells`, which has a `name`
/// and the `lines` of each file that is not on a disk.
[[nodiscard]] std::string answer_block(std::string_view request, const MeasuredBlock& block);

}  // namespace peakmark
