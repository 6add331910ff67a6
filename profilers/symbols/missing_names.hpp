#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.hpp"

namespace peakmark {

/// The outermost frame of a stack whose callers could not be found.
inline constexpr std::string_view kCutShort = "(stack cut short)";

/// Where a tenth of the peak is blamed on code with no name, or has stacks that are cut short, says
/// what would mend that.
void warn_of_missing_names(const Profile& profile, std::vector<std::string>& warnings);

}  // namespace peakmark
