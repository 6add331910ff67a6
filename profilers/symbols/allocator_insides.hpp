#pragma once

#include <string>
#include <vector>

#include "profile/stacks.hpp"

namespace peakmark {

/// Makes runtime of the functions that `wrappers` names, and of what an allocator calls in its own
/// module: a pool refills itself through functions that look like any other.
void pass_over_allocators(StackTable& table, const std::vector<std::string>& wrappers,
                          std::vector<std::string>& warnings);

}  // namespace peakmark
