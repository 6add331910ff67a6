#pragma once

#include <alloca.h>
#include <fcntl.h>

#include <array>
#include <cstddef>

namespace peakmark::probe {

/// The program that an exec or a spawn names.
struct LaunchedProgram {
  const char* path;
  bool is_searched = false;  ///< In PATH, if it has no slash.
  int folder = AT_FDCWD;     ///< With an empty path, the program itself.

  /// Whether its loader can take peakmark's libraries.
  [[nodiscard]] bool accepts_preload() const;
};

/// Puts the probe's variables back into an environment that has lost them, and takes out those of
/// peakmark's libraries that the child cannot load. A vfork child may not allocate, so the caller
/// gives it a buffer on the stack.
class ChildEnvironment {
 public:
  ChildEnvironment(char* const* given, const LaunchedProgram& program);

  /// 0 if the environment is fine as it is.
  [[nodiscard]] std::size_t buffer_bytes() const;
  [[nodiscard]] char* const* build(void* buffer);

 private:
  void set(char* entry) { entries_[entry_count_++] = entry; }
  void write_preload(char* text) const;

  char* const* given_;
  std::size_t given_count_ = 0;
  const char* given_preload_ = "";
  const char* preload_ = nullptr;  ///< All that peakmark preloads.
  /// The end of that list which the child can load. Null if LD_PRELOAD is fine as it is.
  const char* loadable_ = nullptr;
  std::array<char*, 5> entries_{};  ///< Each takes the place of any that has its name.
  std::size_t entry_count_ = 0;
};

template <class Call>
auto with_probe_variables(char* const* given, const LaunchedProgram& program, Call call) {
  ChildEnvironment environment(given, program);
  const std::size_t bytes = environment.buffer_bytes();
  return call(bytes == 0 ? given : environment.build(alloca(bytes)));
}

}  // namespace peakmark::probe
