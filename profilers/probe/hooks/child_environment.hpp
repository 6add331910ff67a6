#pragma once

#include <alloca.h>

#include <cstddef>

namespace peakmark::probe {

/// Puts the probe's variables back into an environment that has lost them, and takes out a probe
/// that cannot be loaded. A vfork child may not allocate, so the caller gives it room on the stack.
class ChildEnvironment {
 public:
  explicit ChildEnvironment(char* const* given);

  /// 0 if the environment is fine as it is.
  [[nodiscard]] std::size_t room_bytes() const;
  [[nodiscard]] char* const* build(void* room) const;

 private:
  [[nodiscard]] bool changes_preload() const {
    return lacks_preload_ || unloadable_probe_ != nullptr;
  }
  void write_preload(char* text) const;

  char* const* given_;
  std::size_t count_ = 0;
  const char* given_preload_ = "";
  const char* preload_ = nullptr;
  const char* unloadable_probe_ = nullptr;  ///< Its place in `given_preload_`.
  bool lacks_settings_ = true;
  bool lacks_preload_ = true;
  bool lacks_layers_ = false;
  bool has_filters_;
};

template <class Call>
auto with_probe_variables(char* const* given, Call call) {
  const ChildEnvironment environment(given);
  const std::size_t bytes = environment.room_bytes();
  return call(bytes == 0 ? given : environment.build(alloca(bytes)));
}

}  // namespace peakmark::probe
