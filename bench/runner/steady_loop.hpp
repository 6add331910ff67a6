#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "runner/run_pass.hpp"

namespace peakmark {

/// Runs a probed pass whose timed loop has this many iterations on each thread.
using RunLoop = std::function<PassResult(std::int64_t iterations)>;

/// Gives a benchmark's first pass the figures of its loop's steady iterations. They are the
/// difference between two runs that start alike, so that what the first iterations set up cancels.
/// An earlier repeat's loop, if there is one, says which two.
void add_steady_loop(std::string_view name, const RunLoop& run, const std::optional<Loop>& earlier,
                     Measurement& first);

}  // namespace peakmark
