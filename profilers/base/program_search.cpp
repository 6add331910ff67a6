#include "base/program_search.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <sstream>

namespace peakmark {

namespace fs = std::filesystem;

int execution_error(const fs::path& file) {
  std::error_code ignored;
  if (fs::is_directory(file, ignored)) return EISDIR;
  return access(file.c_str(), X_OK) == 0 ? 0 : errno;
}

std::optional<fs::path> program_file(const std::string& name, const fs::path& directory,
                                     const char* search_path) {
  if (name.find('/') != std::string::npos) return directory / name;
  const char* const path = search_path != nullptr ? search_path : std::getenv("PATH");
  // An empty entry is the current folder, and getline would drop one at the end.
  std::istringstream folders(std::string(path != nullptr ? path : "/bin:/usr/bin") + ':');
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path file = directory / folder / name;
    if (execution_error(file) == 0) return file;
  }
  return std::nullopt;
}

}  // namespace peakmark
