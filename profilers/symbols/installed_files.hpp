#pragma once

#include <map>
#include <string>

namespace peakmark {

/// Whether a package manager put a program, library or header there: the system's, or a language's.
bool is_installed(const std::string& path);

/// Tells which frames of one module are someone else's code.
class LibraryCode {
 public:
  explicit LibraryCode(const std::string& module) : is_module_installed_(is_installed(module)) {}

  /// By a frame's source file, which may be empty.
  bool holds(const std::string& file);

 private:
  bool is_module_installed_;
  std::map<std::string, bool> by_file_;
};

}  // namespace peakmark
