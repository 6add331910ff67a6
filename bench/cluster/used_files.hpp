#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "cluster/read_watch.hpp"
#include "suite/benchmark.hpp"

// A finished case may be reused only while the files that it used stay as they were.

namespace peakmark {

/// A program or library by its bytes, so that building it again changes nothing. Any other file by
/// its size and time, since it may hold a secret. Empty if there is no such file.
[[nodiscard]] std::string stamp_of(const std::filesystem::path& file);

/// Whether the file or a link to it has changed in any way since `mark` was written.
[[nodiscard]] bool was_touched_since(const std::filesystem::path& file,
                                     const std::filesystem::path& mark);

/// Notes which files each case uses: the programs that it runs, their libraries, the files that
/// its command names, and all that it reads near any of these or in a search path.
class UsedFiles {
 public:
  /// `own_folder` holds peakmark's own files.
  UsedFiles(std::span<const Case> cases, const std::filesystem::path& own_folder);

  /// For the case that has run since the last call. Writes a list beside its results, unless some
  /// files may be missing from it. Throws InputError.
  void save(const Case& spec, const CaseResult& result, const std::filesystem::path& results_file);

 private:
  ReadWatch watch_;
};

/// False too if there is no list. Another machine has other system files, so for its list, give
/// `since`: a file that has not been touched since that file was made then counts as unchanged.
[[nodiscard]] bool are_used_files_unchanged(const Case& spec,
                                            const std::filesystem::path& results_file,
                                            const std::optional<std::filesystem::path>& since = {});

}  // namespace peakmark
