#pragma once

#include <string_view>

#include "suite/request.hpp"

namespace peakmark {

/// Keeps the cases of shard "K/N": the Kth, and every Nth after it. That may be none.
/// Throws InputError.
[[nodiscard]] Plan take_shard(Plan plan, std::string_view k_of_n);

}  // namespace peakmark
