#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/allocator.hpp"
#include "profile/metrics.hpp"
#include "profile/profile.hpp"

namespace peakmark {

enum class Status { ok, failed, killed, timeout, over_budget, skipped, running };
constexpr auto names_of(Status) {
  return std::array{"ok", "failed", "killed", "timeout", "over_budget", "skipped", "running"};
}

/// How a command ended. Once it has run, exactly one of `exit_code` and `signal_number` is set,
/// unless peakmark was killed first or it is still running.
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

enum class LimitOwner { unknown, container, machine };
constexpr auto names_of(LimitOwner) { return std::array{"unknown", "container", "machine"}; }

/// The first process of a job that the kernel killed for lack of memory.
struct OutOfMemory {
  LimitOwner limit_of = LimitOwner::unknown;
  std::optional<std::int64_t> limit_bytes;
  int pid = 0;
  std::string program;  ///< Empty if it is unknown.
  bool is_the_command = false;
  std::int64_t peakmark_bytes = 0;  ///< What peakmark and its probes held then, beside the job.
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
  std::optional<OutOfMemory> out_of_memory;
  bool has_bundled_heap = false;    ///< A process's heap has the blocks of a bundled allocator.
  std::int64_t bytecode_bytes = 0;  ///< The largest .pyc file that Python wrote.
  std::optional<LoopRun> loop;      ///< If it was asked for.
};

}  // namespace peakmark
