#include "base/program_search.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/text.hpp"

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
  for (const std::string& folder : split_at(":", path != nullptr ? path : "/bin:/usr/bin")) {
    fs::path file = directory / folder / name;
    if (execution_error(file) == 0) return file;
  }
  return std::nullopt;
}

}  // namespace peakmark
