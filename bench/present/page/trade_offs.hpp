#pragma once

#include <optional>

#include "present/page/charts.hpp"
#include "present/page/family.hpp"

namespace peakmark {

/// Memory against time. Its places are the cases; its first series has the best trade-offs, leanest
/// first, and its second the rest. Empty unless two cases have both figures.
[[nodiscard]] std::optional<Chart> trade_off_chart(const Family& family);

}  // namespace peakmark
