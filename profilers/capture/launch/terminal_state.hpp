#pragma once

#include <termios.h>

#include "base/descriptor.hpp"

namespace peakmark {

/// The terminal as it was before an attached command ran.
class TerminalState {
 public:
  TerminalState();

  /// For a command that was killed before it could put the terminal back itself.
  void restore() const;

 private:
  Descriptor terminal_;  ///< Only if peakmark is in the foreground.
  termios modes_{};
};

}  // namespace peakmark
