// The way into the probe: every hook opens a Scope.
#pragma once

#include <cstdint>

#include "probe/base/files.hpp"
#include "probe/ledger/process_state.hpp"
#include "probe/process/thread_state.hpp"

namespace peakmark::probe {

/// It runs in its parent's memory, so it has its parent's record.
inline bool is_vfork_child() {
  const pid_t pid = own_pid();
  return pid > 0 && pid != process.pid;
}

/// Links the hooks and starts the record, if that is still to do. Returns false if there is none.
bool attach_process();
/// For a thread whose `key` was not the process's. Returns its own key, and leaves it in
/// `state`; or else 0, if this call is not to be recorded.
std::uint32_t attach_thread(std::uint32_t key, std::uint32_t state);

/// Marks the thread as inside a hook, so that the calls which that makes pass through unrecorded.
/// One comparison of keys tells that the process and the thread are set up, and it is not nested.
class Scope {
 public:
  [[gnu::always_inline]] explicit Scope(std::uint32_t state = ThreadLocal::kInsideProbe)
      : key_(set_key(state)), is_usual_(key_ == process.usual_key) {
    // The state is set first: until then a signal handler may fork, and return in the child.
    if (is_usual_) [[likely]]
      return;
    if (key_ != process.key) {
      key_ = attach_thread(key_, state);
      is_recording_ = key_ != 0;
    }
  }
  [[gnu::always_inline]] ~Scope() {
    if (is_recording_) leave_probe(key_);
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  /// From the allocator's state to the probe's. Returns false if a signal handler has forked
  /// meanwhile, and this is the child: what the hook has learnt is then its parent's.
  [[nodiscard, gnu::always_inline]] bool resume() const {
    set_key(ThreadLocal::kInsideProbe);
    return key_ == process.key;
  }

  /// The same, but it returns true only if the quick functions may record the call.
  [[nodiscard, gnu::always_inline]] bool resume_as_usual() const {
    set_key(ThreadLocal::kInsideProbe);
    return key_ == process.usual_key;
  }

  /// If so, it is recording, and there is no limit.
  [[nodiscard]] bool is_usual() const { return is_usual_; }
  [[nodiscard]] bool is_recording() const { return is_recording_; }
  [[nodiscard]] static Thread& thread() { return *thread_local_state.thread; }

 private:
  std::uint32_t key_;
  bool is_usual_;
  bool is_recording_ = true;
};

/// A Scope for hooks that a vfork child may call: it has its parent thread's variables, so it must
/// not become a thread of the record.
class ProcessScope {
 public:
  ProcessScope()
      : key_(set_key(ThreadLocal::kInsideProbe)),
        is_recording_(!is_inside_hook(key_) && attach_process()) {}
  ~ProcessScope() { leave_probe(key_); }
  ProcessScope(const ProcessScope&) = delete;
  ProcessScope& operator=(const ProcessScope&) = delete;

  [[nodiscard]] bool is_recording() const { return is_recording_; }

 private:
  std::uint32_t key_;
  bool is_recording_;
};

}  // namespace peakmark::probe
