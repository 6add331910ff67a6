#include "capture/records/python_sources.hpp"

#include <sys/stat.h>

#include <filesystem>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace peakmark {
namespace {

/// A long line is left out whole: cutting it could hide a secret from the masking.
std::string source_text(std::string_view line) {
  constexpr std::size_t kMostBytes = 1000;
  constexpr std::string_view kSpace = " \t\r\f";
  line.remove_prefix(std::min(line.find_first_not_of(kSpace), line.size()));
  line = line.substr(0, line.find_last_not_of(kSpace) + 1);
  return std::string(line.size() > kMostBytes ? "" : line);
}

/// The script that an installer writes for a package's command.
bool starts_installed_program(const Frame& frame) {
  return frame.source.starts_with("sys.exit(") &&
         std::filesystem::path(frame.file).parent_path().filename() == "bin";
}

}  // namespace

const std::vector<std::string>& PythonSources::lines_of(const std::string& file) {
  constexpr off_t kMostFileBytes = 16 << 20;
  const auto [known, is_new] = lines_.try_emplace(file);
  const auto seen = seen_ns_.find(file);
  struct stat status {};
  if (is_new && seen != seen_ns_.end() && file.starts_with('/') &&
      stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
      status.st_size <= kMostFileBytes &&
      status.st_mtim.tv_sec * kSecondNs + status.st_mtim.tv_nsec <= seen->second) {
    const std::string text = bytes_of_file(file);
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    known->second =
        split_at("\n", std::string_view(text).substr(
                           text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
  }
  return known->second;
}

Frame PythonSources::frame_at(const PythonFunction& function, std::uint64_t line) {
  Frame frame{.function = function.name,
              .file = function.file,
              .line = static_cast<int>(line & INT32_MAX),
              .is_python = true};
  if (function.is_users) {
    const std::vector<std::string>& lines = lines_of(function.file);
    if (line - 1 < lines.size()) frame.source = source_text(lines[line - 1]);
  }
  frame.is_library = !function.is_users || starts_installed_program(frame);
  return frame;
}

}  // namespace peakmark
