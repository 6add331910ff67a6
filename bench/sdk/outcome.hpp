#pragma once

#include <exception>

namespace peakmark::scenario {

enum class ExitCode { kRight = 0, kFailed = 1, kBadParameter = 2, kSkipped = 77 };

struct Outcome {
  ExitCode exit_code;
  /// Lives as long as the exception.
  const char* message;
};

/// What an exception from a scenario means to its caller.
[[nodiscard]] Outcome outcome_of(const std::exception_ptr& fault);

}  // namespace peakmark::scenario
