#include "cluster/read_watch.hpp"

#include <sys/inotify.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <deque>

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxFolders = 10'000;
constexpr std::chrono::milliseconds kDrainInterval(20);

dev_t device_of(const fs::path& folder) {
  struct stat status {};
  stat(folder.c_str(), &status);
  return status.st_dev;
}

/// Python reads a module's cache and only looks at the date of its source.
fs::path source_of(const fs::path& folder, const std::string& name) {
  if (folder.filename() != "__pycache__") return folder / name;
  return folder.parent_path() / (name.substr(0, name.find('.')) + ".py");
}

}  // namespace

ReadWatch::ReadWatch(const std::vector<fs::path>& roots, const fs::path& ignored)
    : events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)), is_watching_(events_.is_open()) {
  if (!is_watching_) return;
  add_folders(roots, ignored);

  // The thread inherits the mask, and must not take a signal that the main one waits for.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  try {
    reader_ = std::jthread([this](const std::stop_token& stop) {
      std::condition_variable_any never;
      for (std::unique_lock lock(mutex_); !stop.stop_requested(); drain()) {
        never.wait_for(lock, stop, kDrainInterval, [] { return false; });
      }
    });
  } catch (const std::system_error&) {
    // take() still reads the events, and learns if too many had come.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void ReadWatch::add_folders(const std::vector<fs::path>& roots, const fs::path& ignored) {
  std::error_code error;
  std::set<fs::path> seen{fs::weakly_canonical(ignored, error)};
  std::deque<fs::path> waiting;
  for (const fs::path& root : roots) {
    const fs::path folder = fs::canonical(root, error);
    if (!error && seen.insert(folder).second) waiting.push_back(folder);
  }
  for (; !waiting.empty(); waiting.pop_front()) {
    const fs::path& folder = waiting.front();
    const int watch = inotify_add_watch(events_.get(), folder.c_str(), IN_CLOSE | IN_ONLYDIR);
    if (watch < 0 && errno == ENOSPC) is_watching_ = false;
    if (watch < 0) continue;
    folders_[watch] = folder;
    const dev_t device = device_of(folder);
    for (fs::directory_iterator item(folder, error);
         !error && item != fs::directory_iterator() && seen.size() <= kMaxFolders;
         item.increment(error)) {
      std::error_code unknown;
      if (item->is_symlink(unknown) || !item->is_directory(unknown)) continue;
      if (item->path().filename() == ".git" || device_of(*item) != device) continue;
      if (seen.insert(*item).second) waiting.push_back(*item);
    }
  }
}

void ReadWatch::drain() {
  std::array<char, 64 << 10> buffer;
  for (ssize_t length = 0; (length = read(events_.get(), buffer.data(), buffer.size())) > 0;) {
    inotify_event event{};
    for (const char* at = buffer.data(); at < buffer.data() + length;
         at += sizeof event + event.len) {
      std::memcpy(&event, at, sizeof event);
      if ((event.mask & IN_Q_OVERFLOW) != 0) uses_.is_complete = false;
      if (event.len == 0 || (event.mask & IN_ISDIR) != 0) continue;
      const fs::path& folder = folders_[event.wd];
      const std::string name = at + sizeof event;
      if ((event.mask & IN_CLOSE_WRITE) != 0) uses_.written.insert(folder / name);
      if ((event.mask & IN_CLOSE_NOWRITE) != 0) uses_.read.insert(source_of(folder, name));
    }
  }
}

FileUses ReadWatch::take() {
  const std::lock_guard lock(mutex_);
  drain();
  uses_.is_complete = uses_.is_complete && is_watching_;
  return std::exchange(uses_, {});
}

}  // namespace peakmark
