#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "base/scratch_directory.hpp"
#include "model/results.hpp"

namespace peakmark {

/// A recovery folder as others find it.
struct LeftFolder {
  std::filesystem::path path;
  std::filesystem::path start_file;
  std::filesystem::file_time_type start_time;
  bool is_in_use = false;  ///< Its peakmark still runs.

  /// With the link to it, if that is what lay beside the file.
  void remove() const;
};

/// Whether the peakmark that made the folder of this file still runs.
[[nodiscard]] bool is_in_use(const std::filesystem::path& start_file);

/// A hidden, private folder beside a results file, from which others can read the profile so far,
/// and `recover` can finish that file if peakmark is killed. It is removed on destruction.
class RecoveryFolder {
 public:
  /// `start` is the results with their one case, before anything is measured, and with its secrets
  /// masked. If `elsewhere` is not empty, the folder is made there, and only a link to it lies
  /// beside the file. Throws InputError if it cannot be made.
  RecoveryFolder(const std::filesystem::path& results_file, const std::filesystem::path& elsewhere,
                 const Results& start);
  ~RecoveryFolder();
  RecoveryFolder(const RecoveryFolder&) = delete;
  RecoveryFolder& operator=(const RecoveryFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return folder_.path(); }
  [[nodiscard]] LeftFolder as_left() const;

 private:
  ScratchDirectory folder_;
  std::filesystem::path link_;
  Descriptor lock_;  ///< Closed before the folder is removed, as NFS needs.
};

/// Those that are beside a results file, the latest first.
[[nodiscard]] std::vector<LeftFolder> recovery_folders_of(
    const std::filesystem::path& results_file);

/// A sentence that names `recover`, if a profile into this file was killed.
[[nodiscard]] std::optional<std::string> recovery_hint(const std::filesystem::path& results_file);

}  // namespace peakmark
