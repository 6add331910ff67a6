// Named stretches of a program that get their own metrics. Needs no library, and does nothing
// when the program runs without peakmark.
#pragma once

#include <dlfcn.h>

#include <cerrno>

namespace peakmark {
namespace phase_detail {

using Mark = void (*)(const char* name);

/// Not a weak symbol, which the linker fixes at null in a program built without -fPIE.
/// A lookup that succeeds allocates nothing, so the heap figures are unchanged.
inline Mark find_mark(const char* symbol) noexcept {
  void* const address = dlsym(RTLD_DEFAULT, symbol);
  if (address == nullptr) dlerror();  // The program must not find our error later.
  return reinterpret_cast<Mark>(address);
}

inline void mark(bool is_begin, const char* name) noexcept {
  const int saved_errno = errno;
  static const Mark begin = find_mark("peakmark_phase_begin");
  static const Mark end = find_mark("peakmark_phase_end");
  if (const Mark edge = is_begin ? begin : end) edge(name);
  errno = saved_errno;
}

}  // namespace phase_detail

/// A phase lasts as long as this object, and covers every thread of the process.
/// Phases may nest, overlap and be entered many times. `name` must outlive the object.
class Phase {
 public:
  explicit Phase(const char* name) noexcept : name_(name) {
    phase_detail::mark(/*is_begin=*/true, name_);
  }
  ~Phase() { phase_detail::mark(/*is_begin=*/false, name_); }
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;

 private:
  const char* name_;
};

}  // namespace peakmark
