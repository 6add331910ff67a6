// Which Python runs peakmark's own modules, and how. docs/python.md gives the order.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace peakmark::python {

/// A Python before 3.10 exits with this, as does a version manager's stand-in that has none.
inline constexpr int kExitUnusable = 127;

/// PEAKMARK_PYTHON, unless it is unset or empty.
inline std::optional<std::string> chosen_interpreter() {
  const char* const chosen = std::getenv("PEAKMARK_PYTHON");
  if (chosen == nullptr || *chosen == '\0') return std::nullopt;
  return chosen;
}

/// The chosen one, then the usual ones. They need not exist.
inline std::vector<std::string> interpreters(const std::filesystem::path& prefix) {
  std::vector<std::string> all = {prefix / "bin/python3", prefix / "source-venv/bin/python3",
                                  "python3", "/usr/bin/python3"};
  if (const std::optional<std::string> chosen = chosen_interpreter()) {
    all.insert(all.begin(), *chosen);
  }
  return all;
}

/// A driver runs only in the chosen one, since its library's version is a part of the result.
inline std::vector<std::string> interpreters_for_drivers(const std::filesystem::path& prefix) {
  std::vector<std::string> all = interpreters(prefix);
  if (chosen_interpreter()) all.resize(1);
  return all;
}

/// The folder that holds the package `peakmark`.
inline std::filesystem::path package_folder(const std::filesystem::path& prefix) {
  return prefix / "share/peakmark/python";
}

/// Runs `program` with the package on its path. Words that are appended become sys.argv[1:].
inline std::vector<std::string> command(const std::string& interpreter,
                                        const std::filesystem::path& prefix,
                                        const std::string& program) {
  // The current folder leaves the path first, so that no file of the user's passes for a module.
  const std::string start =
      "import sys; sys.version_info >= (3, 10) or sys.exit(127); "
      "sys.path[:] = [sys.argv.pop(1), *filter(None, sys.path)]";
  const char* const separator = program.starts_with('\n') ? "" : "; ";
  return {interpreter, "-B", "-c", start + separator + program, package_folder(prefix)};
}

}  // namespace peakmark::python
