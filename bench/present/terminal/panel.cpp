#include "present/terminal/panel.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <string>
#include <tuple>

#include "base/text.hpp"

namespace peakmark {
namespace {

/// Save the cursor, scroll the whole screen again, restore the cursor, and clear what is below it.
constexpr std::string_view kRelease = "\0337\033[r\0338\033[J";

/// The terminal's size when the rows were taken, or 0.
std::atomic<int> reserved_for_size = 0;

void put(std::string_view bytes) { std::ignore = write(STDERR_FILENO, bytes.data(), bytes.size()); }

}  // namespace

void draw_panel(const std::function<void(const Terminal&, std::size_t rows)>& print) {
  constexpr std::size_t kMostRows = 16;
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0) size = {24, 80};
  const std::size_t rows = std::min<std::size_t>(size.ws_row / 2, kMostRows);
  const std::size_t above = size.ws_row - rows;
  std::vector<std::string> lines =
      split_at("\n", Terminal(stderr).text_of([&](const Terminal& out) { print(out, rows); }));
  lines.resize(rows);

  // A handler that releases the rows must not come in between.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  if (rows > 0 && (foreground <= 0 || foreground == getpgrp())) {
    std::string bytes;
    const int whole_size = size.ws_row << 15 ^ size.ws_col;
    if (reserved_for_size.exchange(whole_size) != whole_size) {
      bytes = kRelease;
      // Going down and up again scrolls the job's text out of the way.
      for (std::size_t row = 0; row < rows; ++row) bytes += "\033D";
      bytes += fmt::format("\033[{}A", rows);
    }
    // Long lines are cut, not wrapped. One write, so that the job's own cannot come in between.
    bytes += fmt::format("\0337\033[1;{}r\033[0m\033[?7l", above);
    for (std::size_t row = 0; row < rows; ++row)
      bytes += fmt::format("\033[{};1H\033[2K{}", above + row + 1, lines[row]);
    put(bytes + "\033[?7h\0338");
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void release_panel() {
  reserved_for_size = 0;
  put(kRelease);
}

}  // namespace peakmark
