#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/allocator.hpp"
#include "profile/metrics.hpp"
#include "profile/profile.hpp"

namespace peakmark {

enum class Status { ok, failed, killed, timeout, over_budget, skipped };
constexpr auto names_of(Status) {
  return std::array{"ok", "failed", "killed", "timeout", "over_budget", "skipped"};
}

/// How a command ended. Once it has run, exactly one of `exit_code` and `signal_number` is set.
struct Outcome {
  Status status = Status::ok;
  std::optional<int> exit_code;
  std::optional<int> signal_number;
};

/// Every span of one name, together: the highest of their peaks and the sum of their counts.
struct Phase {
  std::string name;
  Metrics metrics;
};

/// What one run of a command gave.
struct Measurement {
  Outcome outcome;
  Metrics metrics;  ///< Without the probe, it has none of the names that the probe counts.
  std::vector<Phase> phases;
  std::optional<Allocator> bound_allocator;  ///< In the process with the largest heap.
  Profile profile;                           ///< Empty without the probe.
  std::string output_tail;  ///< The last 16 KiB of standard output and error; any bytes at all.
  std::vector<std::string> warnings;
  std::int64_t bytecode_bytes = 0;  ///< The largest .pyc file that Python wrote.
};

}  // namespace peakmark
