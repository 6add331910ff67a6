#include "present/page/sources.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "base/errors.hpp"
#include "model/credentials.hpp"
#include "model/files.hpp"
#include "model/secrets.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{16} << 20;
constexpr std::size_t kMaxLineBytes = 200;

/// Results may come from a stranger, and pages are passed on, so only source code is quoted.
bool is_source(const std::filesystem::path& path) {
  constexpr auto kExtensions = std::to_array<std::string_view>(
      {".c",   ".h",  ".cc",  ".cpp", ".cxx", ".c++", ".C", ".hh", ".hpp", ".hxx", ".inl", ".ipp",
       ".tcc", ".cu", ".cuh", ".rs",  ".go",  ".zig", ".d", ".f",  ".f90", ".F90", ".pyx", ".py"});
  return std::ranges::count(kExtensions, path.extension().string()) > 0;
}

}  // namespace

Sources::Sources(Quoting quoting, const std::string& started_at) : quoting_(quoting) {
  std::tm time{};
  if (quoting == Quoting::files &&
      strptime(started_at.c_str(), "%Y-%m-%dT%H:%M:%S", &time) != nullptr)
    started_at_ = timegm(&time);
}

const Sources::File& Sources::open(const std::string& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  File& file = entry->second;
  if (!is_new || !started_at_ || !path.starts_with('/')) return file;
  std::error_code is_absent;
  const std::filesystem::path real = std::filesystem::canonical(path, is_absent);
  struct stat facts {};
  if (!is_source(real) || stat(real.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) return file;
  file.has_changed = facts.st_mtime > *started_at_;
  if (file.has_changed) return file;
  try {
    std::istringstream text(read_file(real, kMaxFileBytes));
    // Lines are masked one by one, and those inside a key have nothing that gives them away.
    bool is_in_key = false;
    for (std::string line; std::getline(text, line);) {
      if (line.ends_with('\r')) line.pop_back();
      file.lines.push_back(is_in_key ? std::string(kMaskOpening) + ":key>" : line);
      is_in_key |= line.find("PRIVATE KEY") != line.npos && line.find("-----BEGIN") != line.npos;
      is_in_key &= line.find("-----END") == line.npos;
    }
  } catch (const InputError&) {
    // The page does without the lines, as it does for a file that is not here.
  }
  return file;
}

std::optional<std::string> Sources::line(const std::string& file, int number) {
  const std::vector<std::string>& lines = open(file).lines;
  if (number < 1 || number > std::ssize(lines)) return std::nullopt;
  const std::string text =
      masked(with_literals_masked(lines[static_cast<std::size_t>(number) - 1]));
  return text.size() > kMaxLineBytes ? text.substr(0, kMaxLineBytes) + "..." : text;
}

std::optional<std::string> Sources::line_of(const Frame& frame) {
  if (!frame.source.empty() && quoting_ != Quoting::nothing) return frame.source;
  return line(frame.file, frame.line);
}

}  // namespace peakmark
