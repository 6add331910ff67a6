#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "suite/query.hpp"

namespace peakmark {

/// The names of the benchmarks that match a filter, where `binary` runs a Google Benchmark program.
/// Throws InputError if there are none.
[[nodiscard]] std::vector<std::string> list_gbench_cases(const Query& binary,
                                                         const std::string& filter);

/// The flags that run one iteration of the benchmark with exactly this name.
[[nodiscard]] std::vector<std::string> gbench_flags(std::string_view name);

}  // namespace peakmark
