#pragma once

#include <functional>
#include <string>

#include "base/errors.hpp"
#include "model/results.hpp"
#include "suite/benchmark.hpp"

namespace peakmark {

struct PassResult {
  Measurement measurement;  ///< With no figures if the set-up failed or the command did not start.
  Counters counters;
  std::string reason;
  Libraries libraries;
};

/// Runs a case's set-up, and then its command once. Both time out at the deadline.
[[nodiscard]] PassResult run_pass(const Case& spec, Pass pass, const std::filesystem::path& scratch,
                                  const std::function<void()>& on_progress,
                                  std::optional<std::int64_t> deadline_ns = {});

/// What a shell would exit with.
[[nodiscard]] int launch_exit_code(const LaunchError& error);

}  // namespace peakmark
