#include "history/overlay.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <thread>

namespace peakmark {
namespace {

namespace fs = std::filesystem;

bool write_setting(const char* file, const std::string& text) {
  return static_cast<bool>(std::ofstream(file) << text << std::flush);
}

/// In a user namespace of its own, anyone may mount. The user and group stay the same.
bool enter_user_namespace() {
  const std::string user = fmt::format("{0} {0} 1", geteuid());
  const std::string group = fmt::format("{0} {0} 1", getegid());
  // For a moment, the kernel still counts a thread that has been joined.
  for (int attempts_left = 100; unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0; --attempts_left) {
    if (errno != EINVAL || attempts_left == 0) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return write_setting("/proc/self/setgroups", "deny") &&
         write_setting("/proc/self/uid_map", user) && write_setting("/proc/self/gid_map", group);
}

}  // namespace

bool Overlay::prepare() {
  if (unshare(CLONE_NEWNS) != 0 && !enter_user_namespace()) return false;
  // Or else the mounts would spread to the rest of the machine.
  return mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0;
}

Overlay::Overlay(const fs::path& shown, const fs::path& hidden) {
  for (const fs::directory_entry& item : fs::directory_iterator(shown)) {
    const fs::path place = hidden / item.path().filename();
    std::error_code ignored;
    // A mount would follow a link to wherever it leads.
    if (place.filename() == ".git" || item.is_symlink() || fs::is_symlink(place, ignored)) continue;
    if (mount(item.path().c_str(), place.c_str(), nullptr, MS_BIND, nullptr) == 0) {
      mounted_.push_back(place);
    }
  }
}

Overlay::~Overlay() {
  for (const fs::path& place : mounted_) umount2(place.c_str(), MNT_DETACH);
}

}  // namespace peakmark
