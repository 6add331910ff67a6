#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "capture/watch/memory_areas.hpp"

namespace peakmark {

struct TmpfsFile {
  FileId id;
  std::string name;
  std::int64_t bytes = 0;
  std::int64_t birth_ns = 0;  ///< CLOCK_REALTIME.
  std::int64_t change_ns = 0;
  bool is_users = false;
};

/// Finds the files that lie in memory. It never waits for a network's file system.
class Tmpfs {
 public:
  Tmpfs();

  /// `pid` is a process that sees it: a job may mount its own.
  bool is_in_memory(dev_t device, int pid);
  std::optional<TmpfsFile> file_at(const std::string& path, int pid);
  /// Those that a process has open, each with whether that is for writing.
  std::vector<std::pair<TmpfsFile, bool>> open_files_of(int pid);
  /// In every tmpfs that the user may write to, among its first `most_entries`.
  void for_each_file(std::int64_t most_entries, const std::function<void(const TmpfsFile&)>& visit);

 private:
  std::map<dev_t, bool> is_in_memory_;
  std::vector<std::string> mounts_;
};

}  // namespace peakmark
