#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "base/descriptor.hpp"

namespace peakmark {

struct FileUses {
  std::set<std::filesystem::path> read;  ///< Also those that were run or mapped.
  std::set<std::filesystem::path> written;
  bool is_complete = true;
};

/// Sees which files any process on this machine uses below some folders, however it came by their
/// names. It watches the 10,000 folders that are nearest to the roots, each on its root's file
/// system.
class ReadWatch {
 public:
  /// Leaves out git's own folders, and all that is below `ignored`.
  ReadWatch(const std::vector<std::filesystem::path>& roots, const std::filesystem::path& ignored);

  /// Since the last call. The paths are canonical.
  FileUses take();

 private:
  void add_folders(const std::vector<std::filesystem::path>& roots,
                   const std::filesystem::path& ignored);
  void drain();

  Descriptor events_;
  std::map<int, std::filesystem::path> folders_;  ///< By watch.
  bool is_watching_ = false;
  std::mutex mutex_;  ///< For `uses_`, and for reading `events_`.
  FileUses uses_;
  std::jthread reader_;  ///< The kernel keeps only so many events.
};

}  // namespace peakmark
