#pragma once

#include <csignal>
#include <cstdint>
#include <initializer_list>

#include "probe/base/system_call.hpp"

namespace peakmark::probe {

/// Keeps signals waiting while it lives. They are mostly delivered as a system call returns, and a
/// handler that left a hook by longjmp or exit would leave its lock held and its thread uncounted.
class HeldSignals {
 public:
  explicit HeldSignals(bool is_wanted)
      : is_held_(is_wanted &&
                 system_call(SYS_rt_sigprocmask, SIG_BLOCK, &kHeld, &before_, sizeof kHeld) == 0) {}
  ~HeldSignals() {
    if (is_held_) system_call(SYS_rt_sigprocmask, SIG_SETMASK, &before_, nullptr, sizeof kHeld);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

 private:
  /// A fault that is blocked kills the program.
  static constexpr std::uint64_t kHeld = [] {
    std::uint64_t faults = 0;
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) {
      faults |= 1ULL << (fault - 1);
    }
    return ~faults;
  }();

  std::uint64_t before_ = 0;
  bool is_held_;
};

}  // namespace peakmark::probe
