#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace peakmark::python {

/// As exec takes them. They last as long as `command`.
inline std::vector<char*> pointers_to(const std::vector<std::string>& command) {
  std::vector<char*> pointers(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) {
    pointers[i] = const_cast<char*>(command[i].c_str());
  }
  return pointers;
}

/// Starts a command whose output and errors go to `log`; empty if it cannot be started.
inline std::optional<pid_t> start_logged(const std::vector<std::string>& command,
                                         const std::filesystem::path& log) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, command[0].c_str(), &actions, nullptr,
                                 pointers_to(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? std::optional(pid) : std::nullopt;
}

}  // namespace peakmark::python
