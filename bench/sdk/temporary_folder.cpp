#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <string_view>

#include "internal.hpp"

namespace peakmark::scenario {
namespace {

const char* folder_to_remove = nullptr;
pid_t owner = 0;

/// Only system calls, because a signal handler uses it. Never follows a link.
bool remove_tree(int parent, const char* name) {
  if (unlinkat(parent, name, 0) == 0 || errno == ENOENT) return true;
  const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0) return false;

  alignas(dirent64) std::array<char, 2048> entries{};
  ssize_t size = 0;
  while ((size = syscall(SYS_getdents64, folder, entries.data(), entries.size())) > 0) {
    for (ssize_t offset = 0; offset < size;) {
      const auto* const entry = reinterpret_cast<const dirent64*>(entries.data() + offset);
      const std::string_view child = entry->d_name;
      if (child != "." && child != "..") remove_tree(folder, entry->d_name);
      offset += entry->d_reclen;
    }
  }
  close(folder);
  return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

void remove_folder() {
  if (getpid() != owner) return;  // A forked child leaves it to its parent.
  // Other threads may still be adding files.
  for (int attempt = 0; attempt < 1000; ++attempt) {
    if (remove_tree(AT_FDCWD, folder_to_remove)) return;
  }
}

void remove_folder_and_die(int signal_number) {
  remove_folder();
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

}  // namespace

std::string make_temporary_folder() {
  const char* const chosen = std::getenv("TMPDIR");
  const std::filesystem::path parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = std::filesystem::absolute(parent / "peakmark-XXXXXX");
  if (mkdtemp(path.data()) == nullptr) {
    const std::string cause = std::strerror(errno);
    throw std::runtime_error("Cannot make a scratch folder in " + parent.string() + ": " + cause +
                             ". Set TMPDIR to a writable folder.");
  }
  owner = getpid();
  folder_to_remove = strdup(path.c_str());  // Never freed: a signal may come during exit.
  std::atexit(remove_folder);
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    const auto previous = std::signal(signal_number, remove_folder_and_die);
    if (previous != SIG_DFL) std::signal(signal_number, previous);
  }
  return path;
}

}  // namespace peakmark::scenario
