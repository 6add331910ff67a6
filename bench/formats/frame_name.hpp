#pragma once

#include <string>
#include <string_view>

#include "profile/profile.hpp"

namespace peakmark {

/// Stands in for the frames of a site that has none.
inline constexpr std::string_view kNoStackName = "[no stack]";

/// The function, or else "libfoo.so+0x1a2b". Valid UTF-8, and never empty.
[[nodiscard]] std::string frame_name(const Frame& frame);

/// Valid UTF-8 with each control character spelled out, as in \x0a, for formats made of lines.
[[nodiscard]] std::string on_one_line(std::string_view text);

}  // namespace peakmark
