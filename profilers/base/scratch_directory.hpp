#pragma once

#include <filesystem>
#include <string>

namespace peakmark {

/// A new folder that only the user can enter, removed with all that is in it on destruction.
class ScratchDirectory {
 public:
  /// Makes it in $TMPDIR, or else /tmp. Throws InputError if it cannot.
  ScratchDirectory();
  /// Its name is `prefix` and six random letters.
  explicit ScratchDirectory(const std::filesystem::path& parent,
                            const std::string& prefix = "peakmark-");
  ~ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;

  /// Absolute.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// $TMPDIR, or else /tmp.
[[nodiscard]] std::filesystem::path temporary_folder();

}  // namespace peakmark
