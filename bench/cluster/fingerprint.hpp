#pragma once

#include <span>
#include <string>

#include "suite/benchmark.hpp"

namespace peakmark {

/// 16 hex digits that change with what the cases measure, how, and in which order, but not with
/// where a machine keeps the suite, the scenarios or the allocators.
[[nodiscard]] std::string fingerprint(std::span<const Case> cases);

}  // namespace peakmark
