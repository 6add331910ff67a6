// The calls that install a seccomp filter. libseccomp goes through both. `prctl` also names
// threads.
#include <linux/prctl.h>
#include <linux/seccomp.h>

#include "probe/base/filters.hpp"
#include "probe/hooks/launch_notes.hpp"
#include "probe/linking/linking.hpp"

namespace peakmark::probe {
namespace {

/// Strict mode allows nothing that the probe uses.
constexpr std::array<sock_filter, 1> kStrictMode = {
    {BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)}};

/// `is_refusal` judges what `call` returns.
template <class Call, class Judge>
[[gnu::noinline]] long install(bool is_strict, long address, Call call, Judge is_refusal) {
  const auto* const program = reinterpret_cast<const sock_fprog*>(address);
  // Programs pass null to ask whether the kernel has seccomp.
  if (!is_strict && (program == nullptr || program->filter == nullptr)) return call();
  ensure_started();
  char* const place = filters.add(
      is_strict ? kStrictMode : std::span<const sock_filter>(program->filter, program->len));
  const long result = call();
  if (is_refusal(result)) FilterList::withdraw(place);
  return result;
}

template <class Call>
[[gnu::noinline]] long name_thread(long name, Call call) {
  expect_thread_name();
  const long result = call();
  if (result == 0) note_own_thread_name(reinterpret_cast<const char*>(name));
  return result;
}

template <class Call>
long through_prctl(long option, long mode, long program, Call call) {
  if (static_cast<int>(option) == PR_SET_NAME) return name_thread(mode, call);
  if (static_cast<int>(option) != PR_SET_SECCOMP) return call();
  return install(mode == SECCOMP_MODE_STRICT, program, call,
                 [](long result) { return result != 0; });
}

template <class Call>
[[maybe_unused]] long through_seccomp(unsigned operation, unsigned flags, long program, Call call) {
  if (operation != SECCOMP_SET_MODE_STRICT && operation != SECCOMP_SET_MODE_FILTER) return call();
  // A positive result is a listener's descriptor, or else a thread that could not follow.
  const bool has_listener = (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER) != 0;
  return install(operation == SECCOMP_SET_MODE_STRICT, program, call,
                 [=](long result) { return result < 0 || (result > 0 && !has_listener); });
}

}  // namespace

// Both take any number of words, which arrive where these parameters do.

PEAKMARK_HOOK(int, prctl, (int option, long a, long b, long c, long d)) {
  return static_cast<int>(
      through_prctl(option, a, b, [=] { return next_prctl(option, a, b, c, d); }));
}

// Elsewhere the probe's own calls would come back here.
#if defined(__x86_64__)
PEAKMARK_HOOK(long, syscall, (long number, long a, long b, long c, long d, long e, long f)) {
  // This must compile to a jump: a call such as vfork returns twice.
  if (number != SYS_prctl && number != SYS_seccomp) return next_syscall(number, a, b, c, d, e, f);
  const auto call = [=] { return next_syscall(number, a, b, c, d, e, f); };
  return number == SYS_prctl ? through_prctl(a, b, c, call) : through_seccomp(a, b, c, call);
}
#endif

}  // namespace peakmark::probe
