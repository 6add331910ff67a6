#include "capture/launch/terminal_state.hpp"

#include <fcntl.h>

#include <csignal>
#include <utility>

namespace peakmark {

TerminalState::TerminalState() {
  Descriptor terminal(open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY));
  if (tcgetpgrp(terminal.get()) == getpgrp() && tcgetattr(terminal.get(), &modes_) == 0) {
    terminal_ = std::move(terminal);
  }
}

void TerminalState::restore() const {
  if (!terminal_.is_open()) return;
  // A group that is still alive has the terminal by the user's wish: peakmark was sent to the
  // background.
  const pid_t foreground = tcgetpgrp(terminal_.get());
  if (foreground != getpgrp() && (foreground <= 0 || kill(-foreground, 0) == 0)) return;
  const sighandler_t before = std::signal(SIGTTOU, SIG_IGN);
  tcsetpgrp(terminal_.get(), getpgrp());
  tcsetattr(terminal_.get(), TCSANOW, &modes_);
  std::signal(SIGTTOU, before);
}

}  // namespace peakmark
