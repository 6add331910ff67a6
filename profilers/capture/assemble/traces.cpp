#include "capture/assemble/traces.hpp"

#include <cstdlib>
#include <map>

namespace peakmark {
namespace {

/// An image, or else the launch of a program that may leave none.
struct Event {
  std::int64_t time_ns = 0;
  int pid = 0;
  int parent_pid = 0;  ///< For a launch by exec, the process itself.
  const Image* image = nullptr;
  std::string program;
};

/// Whether a program is this process after an exec, and not a later one with the same id.
bool continues(const ProcessTrace& trace, const Event& event) {
  if (event.image == nullptr) return event.pid == event.parent_pid;
  if (event.image->has(record::kForked)) return false;
  if (trace.unrecorded_program) return true;
  // An exec that did not go through libc leaves no launch.
  return !trace.was_seen_to_exit() && trace.parent_pid == event.parent_pid;
}

std::vector<std::string> command_of(const ProcessTrace& trace) {
  if (!trace.unrecorded_program) return trace.images.back()->command;
  if (trace.was_identified()) return trace.sampled->command;
  return {*trace.unrecorded_program};
}

}  // namespace

std::vector<ProcessTrace> join_traces(const WithText<record::Launch>& command,
                                      const std::vector<Image>& images,
                                      const std::vector<record::UnrecordedFork>& forks,
                                      const std::vector<SampledProcess>& samples) {
  std::vector<Event> events{{command.time_ns, command.pid, 0, nullptr, command.text}};
  for (const Image& image : images) {
    const record::Header& header = image.header;
    events.push_back({header.start_ns, header.pid, header.parent_pid, &image});
    for (const auto& launch : image.launches) {
      events.push_back({std::max(launch.time_ns, header.start_ns), launch.pid, header.pid, nullptr,
                        launch.text});
    }
  }
  for (const record::UnrecordedFork& child : forks) {
    events.push_back({std::max(child.time_ns, command.time_ns), child.pid, child.parent_pid});
  }
  std::ranges::stable_sort(events, {}, &Event::time_ns);

  std::vector<ProcessTrace> traces;
  std::map<int, std::vector<std::size_t>> by_pid;
  for (const Event& event : events) {
    std::vector<std::size_t>& same_id = by_pid[event.pid];
    if (same_id.empty() || !continues(traces[same_id.back()], event)) {
      same_id.push_back(traces.size());
      traces.push_back({event.pid, event.parent_pid, event.time_ns});
    }
    ProcessTrace& trace = traces[same_id.back()];
    if (event.image != nullptr) {
      trace.images.push_back(event.image);
      trace.unrecorded_program.reset();
    } else {
      trace.unrecorded_program = event.program;
      trace.launch_ns = event.time_ns;
    }
  }
  for (const SampledProcess& sampled : samples) {
    std::vector<std::size_t>& same_id = by_pid[sampled.pid];
    if (same_id.empty() && sampled.peak_rss_bytes) {
      same_id.push_back(traces.size());
      traces.push_back(
          {sampled.pid, sampled.parent_pid, sampled.first_seen_ns, {}, sampled.program});
    }
    const auto distance = [&](std::size_t index) {
      return std::abs(traces[index].start_ns - sampled.first_seen_ns);
    };
    if (!same_id.empty()) traces[std::ranges::min(same_id, {}, distance)].sampled = &sampled;
  }
  std::ranges::stable_sort(traces, {}, &ProcessTrace::start_ns);
  for (ProcessTrace& trace : traces) trace.command = command_of(trace);
  return traces;
}

}  // namespace peakmark
