#pragma once

#include <csignal>
#include <initializer_list>
#include <utility>
#include <vector>

namespace peakmark {

/// Handles these signals while it exists. One that is ignored, as under nohup, stays so, because
/// the command must inherit that.
class SignalHandlers {
 public:
  SignalHandlers(std::initializer_list<int> signal_numbers, void (*handler)(int));
  ~SignalHandlers();
  SignalHandlers(const SignalHandlers&) = delete;
  SignalHandlers& operator=(const SignalHandlers&) = delete;

 private:
  std::vector<std::pair<int, struct sigaction>> previous_;
};

/// While one exists, SIGINT, SIGTERM and SIGHUP are noted instead of ending peakmark, so that it
/// can end the command, remove its scratch files and save what it has.
class InterruptWatch {
 public:
  InterruptWatch();

 private:
  SignalHandlers handlers_;
};

/// Throws Interrupted if a watch has seen a signal.
void throw_if_interrupted();

}  // namespace peakmark
