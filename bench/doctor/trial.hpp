// Drivers and libraries are tried in a process of their own, since a bad one may crash or hang.
#pragma once

#include <string>
#include <vector>

#include "capture/capture.hpp"
#include "doctor/trial_bytes.hpp"

namespace peakmark::doctor {

struct TrialResult {
  Measurement measurement;
  std::vector<std::string> found;  ///< A description of each thing that it found.
  std::string fault;               ///< Empty if it went well.
};

/// trial_main.cpp lists the arguments.
[[nodiscard]] TrialResult run_trial(const std::vector<std::string>& arguments,
                                    ProbeMode probe = ProbeMode::off,
                                    const Allocator& allocator = {});

}  // namespace peakmark::doctor
