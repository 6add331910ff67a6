#pragma once

#include <vector>

#include "suite/benchmark.hpp"

namespace peakmark {

inline constexpr int kMaxCases = 100'000;

/// Every combination of each benchmark's parameters and allocators; the last parameter varies
/// fastest, and the allocator faster still. Throws InputError for whatever can be known to be wrong
/// before a case runs.
[[nodiscard]] std::vector<Case> expand(const std::vector<Benchmark>& benchmarks);

/// For one of Case::unused_params.
[[nodiscard]] std::string describe_unused(const std::string& parameter);

}  // namespace peakmark
