#pragma once

#include <string>
#include <vector>

namespace peakmark::scenario {

/// From now on run_driver replaces this process, and the driver writes the --benchmark_out file
/// of these flags. Otherwise it is a child, so that this process can remove its scratch folder.
void let_drivers_take_over(const std::vector<std::string>& benchmark_flags);

}  // namespace peakmark::scenario
