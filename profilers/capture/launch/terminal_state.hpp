#pragma once

#include <termios.h>

#include <optional>

#include "capture/descriptor.hpp"
#include "capture/interrupts.hpp"

namespace peakmark {

/// While an attached command runs: catches the signals that are meant for it, and remembers the
/// state of the terminal.
class Attachment {
 public:
  Attachment();

  /// Readable when a signal has been caught.
  [[nodiscard]] int descriptor() const { return reader_.get(); }
  [[nodiscard]] std::optional<int> take_signal() const;

  /// For a command that was killed before it could put the terminal back itself.
  void restore_terminal() const;

 private:
  Descriptor reader_;
  Descriptor writer_;
  std::optional<SignalHandlers> handlers_;  ///< After the pipe, so that it goes first.
  Descriptor terminal_;                     ///< Only if peakmark is in the foreground.
  termios modes_{};
};

}  // namespace peakmark
