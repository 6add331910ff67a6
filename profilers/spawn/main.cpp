// Starts a command, and reports on each process of its tree that ends with no parent to wait for
// it. It is a program of its own because the kernel's RSS mark survives exec: a command started by
// peakmark itself would be charged all that peakmark had ever held.
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/clock.hpp"
#include "parsers/proc_text.hpp"
#include "spawn/protocol.hpp"

namespace peakmark::spawn {
namespace {

struct Job {
  int socket;
  int output_reader;
  int output_writer;
  const char* directory;
  const char* record_folder;
  bool ends_with_peakmark;
  char** variables;
  // What the command must inherit.
  sigset_t signal_mask;
  sighandler_t child_handler;
  pid_t pid;  ///< 0 once it has ended.

  [[nodiscard]] bool is_attached() const { return output_writer < 0; }
};

void send_report(const Job& job, Report report) {
  if (report.time_ns == 0) report.time_ns = now_ns();
  send(job.socket, &report, sizeof report, MSG_NOSIGNAL);
}

[[noreturn]] void fail(const Job& job, Event event) {
  send_report(job, {.event = event, .status = errno});
  _exit(127);
}

[[noreturn]] void become_command(const Job& job) {
  if (!job.is_attached()) {
    // With no terminal of its own, a command that wants one fails instead of being stopped.
    setsid();
    dup2(job.output_writer, STDOUT_FILENO);
    dup2(job.output_writer, STDERR_FILENO);
  }
  if (*job.directory != '\0' && chdir(job.directory) != 0) fail(job, Event::cannot_enter);
  char** word = job.variables;
  for (; std::strcmp(*word, "--") != 0; ++word) putenv(*word);
  std::signal(SIGCHLD, job.child_handler);
  sigprocmask(SIG_SETMASK, &job.signal_mask, nullptr);
  execvp(word[1], word + 1);
  fail(job, Event::cannot_start);
}

/// The kernel adds a child's figures to its parent's when that waits for it.
struct Traffic {
  std::int64_t read_bytes = -1;
  std::int64_t written_bytes = -1;
  std::int64_t text_bytes = 0;  ///< Reading the figures counts too.
};

Traffic own_traffic() {
  std::array<char, 256> text{};
  const int file = open("/proc/self/io", O_RDONLY);
  const ssize_t length = read(file, text.data(), text.size() - 1);
  close(file);
  return {number_after("rchar:", text.data()).value_or(-1),
          number_after("wchar:", text.data()).value_or(-1), length};
}

std::int64_t nanoseconds(timeval time) { return time.tv_sec * kSecondNs + time.tv_usec * 1000; }

/// Returns false when the tree is empty.
bool reap(Job& job) {
  while (true) {
    const Traffic before = own_traffic();
    int status = 0;
    rusage usage{};
    const pid_t pid = wait4(-1, &status, WNOHANG | __WALL, &usage);
    if (pid <= 0) return pid == 0;
    if (pid == job.pid) job.pid = 0;
    const Traffic after = own_traffic();
    const bool is_known = before.read_bytes >= 0 && after.read_bytes >= 0;
    const std::int64_t read_bytes = after.read_bytes - before.read_bytes - before.text_bytes;
    send_report(job, {.event = Event::ended,
                      .pid = pid,
                      .status = status,
                      .peak_rss_bytes = usage.ru_maxrss * 1024,
                      .cpu_ns = nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime),
                      .read_bytes = is_known ? read_bytes : -1,
                      .written_bytes = is_known ? after.written_bytes - before.written_bytes : -1,
                      .stored_bytes = usage.ru_oublock * 512});
  }
}

/// A signal that has reached the launcher too went to the whole group, as a terminal's do, so a
/// command in that group already has it.
void pass_on(const Job& job, int signal_number) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, signal_number);
  const timespec at_once{};
  const bool went_to_group = sigtimedwait(&wanted, nullptr, &at_once) == signal_number;
  if (job.pid != 0 && !(went_to_group && getpgid(job.pid) == getpgrp())) {
    kill(job.pid, signal_number);
  }
}

/// A daemon that kept its output would die of SIGPIPE once nobody read it.
void discard_output(const Job& job) {
  std::array<char, 4096> discarded{};
  // The pipe must stay non-blocking: peakmark shares that flag, and reads it once more.
  pollfd output{job.output_reader, POLLIN, 0};
  while (!job.is_attached() && poll(&output, 1, -1) > 0) {
    const ssize_t length = read(job.output_reader, discarded.data(), discarded.size());
    if (length == 0 || (length < 0 && errno != EAGAIN)) return;
  }
}

/// Returns false if there was none that it may kill.
bool kill_children() {
  DIR* const processes = opendir("/proc");
  if (processes == nullptr) return false;
  bool has_killed = false;
  while (const dirent* const entry = readdir(processes)) {
    const auto pid = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    siginfo_t state{};
    // Only a child can be waited for.
    if (pid <= 0 || waitid(P_PID, pid, &state, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) continue;
    has_killed |= kill(pid, SIGKILL) == 0;
  }
  closedir(processes);
  return has_killed;
}

/// Each generation comes to the launcher as the one before it dies.
void kill_tree() {
  while (kill_children() && waitpid(-1, nullptr, __WALL) > 0) {
    while (waitpid(-1, nullptr, WNOHANG | __WALL) > 0) {
    }
  }
}

void clean_up_after_peakmark(const Job& job) {
  if (job.ends_with_peakmark) kill_tree();
  DIR* const folder = opendir(job.record_folder);
  if (folder == nullptr) return;
  while (const dirent* const entry = readdir(folder)) unlinkat(dirfd(folder), entry->d_name, 0);
  closedir(folder);
  rmdir(job.record_folder);
}

void supervise(Job& job, int child_signals) {
  while (true) {
    std::array<pollfd, 2> waited{{{child_signals, POLLIN, 0}, {job.socket, POLLIN, 0}}};
    poll(waited.data(), waited.size(), -1);
    if (waited[0].revents != 0) {
      signalfd_siginfo taken{};
      if (read(child_signals, &taken, sizeof taken) > 0 && !reap(job)) return;
    }
    if (waited[1].revents == 0) continue;
    int request = 0;
    if (recv(job.socket, &request, sizeof request, 0) <= 0) return clean_up_after_peakmark(job);
    if (request == kLeaveRunning) return discard_output(job);
    pass_on(job, request);
  }
}

int descriptor(const char* argument) {
  const auto number = static_cast<int>(std::strtol(argument, nullptr, 10));
  fcntl(number, F_SETFD, FD_CLOEXEC);
  return number;
}

int launch(char** arguments) {
  Job job{.socket = descriptor(arguments[kSocket]),
          .output_reader = descriptor(arguments[kOutputReader]),
          .output_writer = descriptor(arguments[kOutputWriter]),
          .directory = arguments[kDirectory],
          .record_folder = arguments[kRecordFolder],
          .ends_with_peakmark = *arguments[kEndsWithPeakmark] == '1',
          .variables = arguments + kFirstVariable};
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, &job.signal_mask);
  job.child_handler = std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  const int child_signals = signalfd(-1, &signals, SFD_CLOEXEC);

  const std::int64_t start_ns = now_ns();
  job.pid = child_signals < 0 ? -1 : fork();
  if (job.pid < 0) fail(job, Event::cannot_start);
  if (job.pid == 0) become_command(job);
  // Not by the command itself, since a seccomp filter may deny it getpid.
  send_report(job, {.event = Event::started, .pid = job.pid, .time_ns = start_ns});
  for (const int file : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, job.output_writer}) {
    if (file != child_signals) close(file);
  }
  supervise(job, child_signals);
  return 0;
}

}  // namespace
}  // namespace peakmark::spawn

int main(int count, char** arguments) {
  return count > peakmark::spawn::kFirstVariable ? peakmark::spawn::launch(arguments) : 2;
}
