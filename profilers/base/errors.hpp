#pragma once

#include <stdexcept>
#include <string>

namespace peakmark {

/// Something that the user can mend. The message names the cause and the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The command could not be started.
class LaunchError : public InputError {
 public:
  LaunchError(const std::string& message, int code) : InputError(message), error_number(code) {}

  int error_number;  ///< The errno of the failed exec.
};

/// A signal asked peakmark to stop. The command and its children have been ended.
class Interrupted : public std::runtime_error {
 public:
  explicit Interrupted(int signal) : std::runtime_error("interrupted"), signal_number(signal) {}

  int signal_number;
};

}  // namespace peakmark
