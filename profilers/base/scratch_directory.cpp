#include "base/scratch_directory.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>

#include "base/errors.hpp"

namespace peakmark {

std::filesystem::path temporary_folder() {
  const char* const chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

ScratchDirectory::ScratchDirectory() : ScratchDirectory(temporary_folder()) {}

ScratchDirectory::ScratchDirectory(const std::filesystem::path& parent, const std::string& prefix) {
  std::string pattern = std::filesystem::absolute(parent / (prefix + "XXXXXX"));
  if (mkdtemp(pattern.data()) == nullptr) {
    throw InputError(
        fmt::format("Cannot make a scratch folder in {}: {}. Set TMPDIR to a writable folder.",
                    parent.string(), std::strerror(errno)));
  }
  path_ = pattern;
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace peakmark
