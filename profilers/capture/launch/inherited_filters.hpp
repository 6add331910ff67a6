#pragma once

#include <string>

namespace peakmark {

/// A value for record::kFiltersVariable that stands for the seccomp filters which peakmark itself
/// runs under, and which its commands inherit. Empty if there are none.
[[nodiscard]] const std::string& inherited_filters();

}  // namespace peakmark
