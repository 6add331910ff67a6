#include "capture/launch/attachment.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

namespace peakmark {
namespace {

volatile std::sig_atomic_t caught_signals = -1;

void note_signal(int signal_number) {
  const int saved_errno = errno;
  const auto number = static_cast<char>(signal_number);
  [[maybe_unused]] const ssize_t written = write(caught_signals, &number, 1);
  errno = saved_errno;
}

}  // namespace

Attachment::Attachment() {
  std::array<int, 2> ends{-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return;
  reader_ = Descriptor(ends[0]);
  writer_ = Descriptor(ends[1]);
  caught_signals = ends[1];
  handlers_.emplace({SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}, note_signal);

  Descriptor terminal(open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY));
  if (tcgetpgrp(terminal.get()) == getpgrp() && tcgetattr(terminal.get(), &modes_) == 0) {
    terminal_ = std::move(terminal);
  }
}

std::optional<int> Attachment::take_signal() const {
  char number = 0;
  return read(reader_.get(), &number, 1) == 1 ? std::optional<int>(number) : std::nullopt;
}

void Attachment::restore_terminal() const {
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
