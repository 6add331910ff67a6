#pragma once

#include <string>
#include <vector>

#include "profile/capture_options.hpp"
#include "profile/measurement.hpp"

namespace peakmark::doctor {

struct TrialResult {
  Measurement measurement;
  std::vector<std::string> found;  ///< What followed "found: " on each line that it printed.
  std::string fault;               ///< Empty if it went well.
};

/// Drivers, libraries and interpreters are tried in a process of their own, since a bad one may
/// crash or hang.
[[nodiscard]] TrialResult try_command(const std::vector<std::string>& command, ProbeMode probe,
                                      const Allocator& allocator = {});

/// Tries peakmark's own trial program. trial_main.cpp lists its arguments.
[[nodiscard]] TrialResult run_trial(std::vector<std::string> arguments,
                                    ProbeMode probe = ProbeMode::off,
                                    const Allocator& allocator = {});

}  // namespace peakmark::doctor
