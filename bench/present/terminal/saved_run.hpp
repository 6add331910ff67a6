#pragma once

#include "model/results.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {

/// All that `show` prints. `top` is how many sites to list, and 0 lists all.
void print_saved_run(const Terminal& out, const Results& results,
                     const std::optional<std::string>& phase, std::optional<std::size_t> top);

}  // namespace peakmark
