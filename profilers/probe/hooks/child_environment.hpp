#pragma once

#include <alloca.h>

#include <cstddef>

#include "probe/hooks/launched_program.hpp"

namespace peakmark::probe {

/// Puts the probe's variables back into an environment that has lost them, and takes out those of
/// peakmark's libraries that the child cannot load. A vfork child may not allocate, so the caller
/// gives it room on the stack.
class ChildEnvironment {
 public:
  ChildEnvironment(char* const* given, const LaunchedProgram& program);

  /// 0 if the environment is fine as it is.
  [[nodiscard]] std::size_t room_bytes() const;
  [[nodiscard]] char* const* build(void* room) const;

 private:
  void write_preload(char* text) const;

  char* const* given_;
  std::size_t count_ = 0;
  const char* given_preload_ = "";
  const char* preload_ = nullptr;   ///< All that peakmark preloads.
  const char* loadable_ = nullptr;  ///< The end of that list which the child can load.
  bool lacks_settings_ = true;
  bool changes_preload_ = false;
  bool lacks_layers_ = false;
  bool lacks_filters_;
};

template <class Call>
auto with_probe_variables(char* const* given, const LaunchedProgram& program, Call call) {
  const ChildEnvironment environment(given, program);
  const std::size_t bytes = environment.room_bytes();
  return call(bytes == 0 ? given : environment.build(alloca(bytes)));
}

}  // namespace peakmark::probe
