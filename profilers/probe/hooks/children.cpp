// What the record says of children: their launches, and their ends. Only its parent learns how a
// child ended, and only the sender who asked it to.
#include <sys/wait.h>

#include <cstdio>

#include "probe/hooks/launch_notes.hpp"
#include "probe/linking/linking.hpp"
#include "probe/process/process.hpp"

namespace peakmark::probe {
namespace {

void note_signal(pid_t pid, int number, bool was_sent) {
  const ProcessScope scope;
  if (!scope.is_recording()) return;
  record_file.append(
      record::Signal{.time_ns = clock_ns(), .pid = pid, .number = number, .was_sent = was_sent});
}

/// Before it is sent, since it may end the sender too. Some programs signal without end, so only
/// the usual requests to end are noted.
void note_request(pid_t pid, int number) {
  if (number == SIGTERM || number == SIGINT || number == SIGHUP || number == SIGQUIT) {
    note_signal(pid, number, true);
  }
}

template <class Wait>
pid_t wait_for_child(int* given_status, Wait wait) {
  int own_status = 0;
  int* const status = given_status != nullptr ? given_status : &own_status;
  const pid_t pid = wait(status);
  if (pid > 0 && WIFSIGNALED(*status)) note_signal(pid, WTERMSIG(*status), false);
  return pid;
}

}  // namespace

void ensure_started() { const ProcessScope scope; }

record::Launch* note_launch(pid_t pid, std::int64_t time_ns, const char* path) {
  const ProcessScope scope;
  if (!scope.is_recording()) return nullptr;
  // The next image inherits the kernel's mark, with this one's share of the probe in it.
  record_file.note_rss_mark();
  record_file.report_own_reads();
  if (pid == process.pid) process.bundles.note_exit();
  if (path == nullptr) return nullptr;
  return record_file.append(record::Launch{pid > 0 ? pid : process.pid, time_ns}, path);
}

int note_shell_status(int status) {
  if (status != -1 && WIFSIGNALED(status)) note_signal(0, WTERMSIG(status), false);
  return status;
}

PEAKMARK_HOOK(int, kill, (pid_t pid, int number)) {
  note_request(pid, number);
  return next_kill(pid, number);
}

PEAKMARK_HOOK(int, killpg, (pid_t group, int number)) {
  note_request(0, number);
  return next_killpg(group, number);
}

PEAKMARK_HOOK(pid_t, wait, (int* given)) {
  return wait_for_child(given, [&](int* status) { return next_wait(status); });
}

PEAKMARK_HOOK(pid_t, waitpid, (pid_t pid, int* given, int flags)) {
  return wait_for_child(given, [&](int* status) { return next_waitpid(pid, status, flags); });
}

PEAKMARK_HOOK(pid_t, wait3, (int* given, int flags, void* usage)) {
  return wait_for_child(given, [&](int* status) { return next_wait3(status, flags, usage); });
}

PEAKMARK_HOOK(pid_t, wait4, (pid_t pid, int* given, int flags, void* usage)) {
  return wait_for_child(given, [&](int* status) { return next_wait4(pid, status, flags, usage); });
}

PEAKMARK_HOOK(int, waitid, (idtype_t kind, id_t id, siginfo_t* state, int flags)) {
  const int result = next_waitid(kind, id, state, flags);
  if (result == 0 && state != nullptr &&
      (state->si_code == CLD_KILLED || state->si_code == CLD_DUMPED)) {
    note_signal(state->si_pid, state->si_status, false);
  }
  return result;
}

PEAKMARK_HOOK(int, pclose, (FILE * stream)) { return note_shell_status(next_pclose(stream)); }

}  // namespace peakmark::probe
