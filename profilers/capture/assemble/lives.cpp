#include "capture/assemble/lives.hpp"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <map>

namespace peakmark {
namespace {

/// An image, or else a launch by `launched_by`.
struct Event {
  std::int64_t time_ns = 0;
  const Image* image = nullptr;
  const Image::Launch* launch = nullptr;
  int launched_by = 0;
};

/// Whether a new program is this process after an exec, and not a later one with the same id.
bool continues(const Life& life, const Image& image) {
  if (image.has(record::kForked)) return false;
  if (life.unrecorded_program) return true;
  // An exec that did not go through libc leaves no launch.
  return !life.was_seen_to_exit() && life.parent_pid == image.header.parent_pid;
}

class Joiner {
 public:
  void add_image(const Image& image) {
    Life* life = latest(image.header.pid);
    if (life == nullptr || !continues(*life, image)) {
      life = &start(image.header.pid, image.header.parent_pid, image.header.start_ns);
    }
    life->images.push_back(&image);
    life->unrecorded_program.reset();
  }

  void add_launch(const Image::Launch& launch, int launched_by) {
    Life* life = launch.pid == launched_by ? latest(launch.pid) : nullptr;
    if (life == nullptr) life = &start(launch.pid, launched_by, launch.time_ns);
    life->unrecorded_program = launch.path;
    life->launch_ns = launch.time_ns;
  }

  void add_sampled(const SampledProcess& sampled) {
    const auto distance = [&](std::size_t index) {
      return std::abs(lives_[index].start_ns - sampled.first_seen_ns);
    };
    if (const auto same_id = by_pid_.find(sampled.pid); same_id != by_pid_.end()) {
      lives_[std::ranges::min(same_id->second, {}, distance)].sampled = &sampled;
    } else if (sampled.peak_rss_bytes) {
      Life& life = start(sampled.pid, sampled.parent_pid, sampled.first_seen_ns);
      life.unrecorded_program = sampled.program;
      life.sampled = &sampled;
    }
  }

  std::vector<Life> finish() {
    std::ranges::stable_sort(lives_, {}, &Life::start_ns);
    return std::move(lives_);
  }

 private:
  Life* latest(int pid) {
    const auto found = by_pid_.find(pid);
    return found == by_pid_.end() ? nullptr : &lives_[found->second.back()];
  }

  Life& start(int pid, int parent_pid, std::int64_t start_ns) {
    by_pid_[pid].push_back(lives_.size());
    return lives_.emplace_back(Life{.pid = pid, .parent_pid = parent_pid, .start_ns = start_ns});
  }

  std::vector<Life> lives_;
  std::map<int, std::vector<std::size_t>> by_pid_;
};

}  // namespace

std::vector<Life> join_lives(const Image::Launch& command, const std::vector<Image>& images,
                             const std::vector<record::Absentee>& absentees,
                             const std::vector<SampledProcess>& sampled) {
  std::vector<Event> events{{.time_ns = command.time_ns, .launch = &command}};
  for (const Image& image : images) {
    events.push_back({.time_ns = image.header.start_ns, .image = &image});
    for (const Image::Launch& launch : image.launches) {
      events.push_back(
          {std::max(launch.time_ns, image.header.start_ns), nullptr, &launch, image.header.pid});
    }
  }
  std::deque<Image::Launch> forks;
  for (const record::Absentee& child : absentees) {
    forks.push_back({.pid = child.pid, .time_ns = std::max(child.time_ns, command.time_ns)});
    events.push_back({forks.back().time_ns, nullptr, &forks.back(), child.parent_pid});
  }
  std::ranges::stable_sort(events, {}, &Event::time_ns);

  Joiner joiner;
  for (const Event& event : events) {
    if (event.image != nullptr) {
      joiner.add_image(*event.image);
    } else {
      joiner.add_launch(*event.launch, event.launched_by);
    }
  }
  for (const SampledProcess& process : sampled) joiner.add_sampled(process);
  return joiner.finish();
}

}  // namespace peakmark
