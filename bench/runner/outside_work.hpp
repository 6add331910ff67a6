#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/profile.hpp"

namespace peakmark {

/// If the job had a daemon or another machine do work for it, as `docker run` does: a warning that
/// says how to measure it there.
[[nodiscard]] std::optional<std::string> outside_work_of(const std::vector<std::string>& command,
                                                         const Profile& profile);

}  // namespace peakmark
