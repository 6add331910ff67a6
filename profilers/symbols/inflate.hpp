// Each gives nothing for damaged input, and trusts no size that the input claims.
#pragma once

#include <string>
#include <string_view>

namespace peakmark {

std::string inflate_xz(std::string_view packed);
std::string inflate_zstd(std::string_view packed);

}  // namespace peakmark
