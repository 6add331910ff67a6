#pragma once

#include <map>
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

/// Gives the library's default to each variable that would act as one of its flags and change what
/// runs. A flag cannot, since a version that lacks it would refuse it.
void reset_gbench_variables(std::map<std::string, std::string>& environment);

}  // namespace peakmark
