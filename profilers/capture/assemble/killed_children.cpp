#include <sys/wait.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/interrupts.hpp"
#include "capture/assemble/assemble.hpp"

namespace peakmark {
namespace {

struct Death {
  record::Signal signal;
  int waiter_pid = 0;
};

/// The latest that had started by then, since ids are reused. `system` does not tell the id.
Process* process_of(const Death& death, std::int64_t start_ns, Profile& profile) {
  const double seconds = to_seconds(std::max(death.signal.time_ns, start_ns) - start_ns);
  Process* latest = nullptr;
  for (Process& process : profile.processes) {
    const bool is_it = death.signal.pid != 0 ? process.pid == death.signal.pid
                                             : process.parent_pid == death.waiter_pid;
    if (is_it && process.start_seconds <= seconds) latest = &process;
  }
  return latest;
}

}  // namespace

void note_killed_children(const Evidence& evidence, Profile& profile) {
  constexpr int kAnyProcess = 0;
  std::set<std::pair<int, int>> requests;
  for (const int number : evidence.passed_on) requests.emplace(kAnyProcess, number);
  std::vector<Death> deaths;
  for (const Image& image : evidence.records.images) {
    for (const record::Signal& signal : image.signals) {
      if (signal.was_sent == 0) {
        deaths.push_back({signal, image.header.pid});
      } else if (signal.pid != image.header.pid) {
        // A process that signals itself is passing on what it got from elsewhere.
        requests.emplace(std::max(signal.pid, kAnyProcess), signal.number);
      }
    }
  }
  for (const spawn::Report& end : evidence.ended) {
    if (!WIFSIGNALED(end.status) || end.pid == evidence.start.pid) continue;
    deaths.push_back({{.time_ns = end.time_ns, .pid = end.pid, .number = WTERMSIG(end.status)}});
  }

  for (const Death& death : deaths) {
    const int number = death.signal.number;
    if (number == SIGPIPE || death.signal.time_ns >= evidence.ending_ns) continue;
    Process* const process = process_of(death, evidence.start.time_ns, profile);
    if (process == nullptr) continue;
    const bool was_requested =
        requests.contains({process->pid, number}) || requests.contains({kAnyProcess, number});
    if (was_requested && std::ranges::count(kEndingSignals, number) != 0) continue;
    process->killed_by = number;
  }
}

}  // namespace peakmark
