// The way into the probe: every hook opens a Scope.
#pragma once

#include <cstdint>

#include "probe/base/proc_text.hpp"
#include "probe/base/shared_word.hpp"
#include "probe/ledger/threads.hpp"

namespace peakmark::probe {

/// The kernel wipes this page in a forked child, even one made without libc's fork. So one
/// comparison tells a hook that the process and the thread are set up and that it is not nested.
#if defined(__x86_64__)
struct alignas(4 << 10) Generation {
#else
struct alignas(64 << 10) Generation {
#endif
  std::uint32_t key;  ///< 0 until this process has its record.
  pid_t pid;
  Lock lock;
  bool has_failed;
};
inline constinit Generation generation{};

struct ThreadLocal {
  static constexpr std::uint32_t kNew = UINT32_MAX;
  static constexpr std::uint32_t kInsideProbe = UINT32_MAX - 1;
  std::uint32_t key = kNew;
  Thread* thread = nullptr;
};
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadLocal thread_local_state;

inline bool is_inside_probe() { return thread_local_state.key == ThreadLocal::kInsideProbe; }

/// It runs in its parent's memory, so it has its parent's record.
inline bool is_vfork_child() {
  const pid_t pid = own_pid();
  return pid > 0 && pid != generation.pid;
}

/// Links the hooks and starts the record, if that is still to do. Returns false if there is none.
bool attach_process();
/// Returns false if this call is not to be recorded.
bool attach_thread();

/// Marks the thread as inside the probe. The allocator's calls to itself, and a signal handler's
/// that interrupts the probe, then pass through unrecorded.
class Scope {
 public:
  [[gnu::always_inline]] Scope() : key_(thread_local_state.key) {
    if (key_ != generation.key) [[unlikely]] {
      is_recording_ = attach_thread();
      key_ = thread_local_state.key;
    }
    thread_local_state.key = ThreadLocal::kInsideProbe;
    keep_order();
  }
  [[gnu::always_inline]] ~Scope() {
    keep_order();
    thread_local_state.key = key_;
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  /// Whether one would record, with nothing to set up.
  [[nodiscard]] static bool is_ready() { return thread_local_state.key == generation.key; }
  [[nodiscard]] bool is_recording() const { return is_recording_; }
  [[nodiscard]] static Thread& thread() { return *thread_local_state.thread; }

 private:
  std::uint32_t key_;
  bool is_recording_ = true;
};

/// A Scope for hooks that a vfork child may call: it has its parent thread's variables, so it must
/// not become a thread of the record.
class ProcessScope {
 public:
  ProcessScope()
      : key_(thread_local_state.key),
        is_recording_(key_ != ThreadLocal::kInsideProbe && attach_process()) {
    thread_local_state.key = ThreadLocal::kInsideProbe;
    keep_order();
  }
  ~ProcessScope() {
    keep_order();
    thread_local_state.key = key_;
  }
  ProcessScope(const ProcessScope&) = delete;
  ProcessScope& operator=(const ProcessScope&) = delete;

  [[nodiscard]] bool is_recording() const { return is_recording_; }

 private:
  std::uint32_t key_;
  bool is_recording_;
};

}  // namespace peakmark::probe
