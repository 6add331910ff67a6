#pragma once

#include <array>
#include <csignal>
#include <utility>
#include <vector>

namespace peakmark {

/// The signals by which people and schedulers ask a job to end, or warn that it soon must.
inline constexpr std::array kEndingSignals = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                              SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

/// While one exists, the ending signals are noted instead of ending peakmark, so that it can end
/// the command, remove its scratch files and save what it has. One that is ignored, as under nohup,
/// stays so, because the command must inherit that.
class InterruptWatch {
 public:
  InterruptWatch();
  ~InterruptWatch();
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;

 private:
  std::vector<std::pair<int, struct sigaction>> previous_;
};

/// Throws Interrupted if a watch has seen a signal.
void throw_if_interrupted();

}  // namespace peakmark
