#include "cli/live_view.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <thread>

#include "base/clock.hpp"
#include "base/interrupts.hpp"
#include "cli/running_profile.hpp"
#include "present/terminal/live_summary.hpp"
#include "present/terminal/panel.hpp"

namespace peakmark {
namespace {

/// One that nobody sends to a job.
constexpr int kEndView = SIGPWR;

void leave_terminal(int signal_number) {
  release_panel();
  if (signal_number != SIGTSTP) _exit(128 + signal_number);
  raise(SIGSTOP);
}

void follow_while(const LeftFolder& folder, const std::function<bool()>& is_running) {
  while (is_running()) {
    const std::int64_t start_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID);
    const std::optional<Results> results = read_running(folder);
    if (results) {
      draw_panel([&](const Terminal& out, std::size_t rows) {
        print_live_summary(out, results->cases[0], rows);
      });
    }
    // A job with many stacks is drawn less often, so that this takes a tenth of a core at most.
    const std::int64_t rest_ns = 9 * (now_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns);
    std::this_thread::sleep_for(
        std::chrono::nanoseconds(std::max(rest_ns, results ? kSecondNs / 2 : kSecondNs / 10)));
  }
}

}  // namespace

void follow_live(const LeftFolder& folder) {
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP})
    std::signal(number, leave_terminal);
  follow_while(folder, [&] { return is_in_use(folder.start_file); });
  release_panel();
}

LiveView::LiveView(const LeftFolder& folder) {
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ != 0) return;
  // The job may survive what the user sends it, and its view must then too.
  for (const int number : kEndingSignals) std::signal(number, SIG_IGN);
  for (const int number : {kEndView, SIGTSTP}) std::signal(number, leave_terminal);
  prctl(PR_SET_PDEATHSIG, kEndView);
  setpriority(PRIO_PROCESS, 0, 10);
  try {
    follow_while(folder, [&] { return getppid() == parent; });
  } catch (...) {
    // Whatever is wrong, the profile goes on, and will say it.
  }
  leave_terminal(0);
}

LiveView::~LiveView() {
  if (pid_ < 0) return;
  for (const int number : {kEndView, SIGCONT}) kill(pid_, number);
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(status)) release_panel();
}

}  // namespace peakmark
