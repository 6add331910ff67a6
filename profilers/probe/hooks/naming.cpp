// The calls that name a thread. `prctl` comes here from seccomp.cpp.
#include <cstring>

#include "probe/hooks/launch_notes.hpp"
#include "probe/linking/linking.hpp"
#include "probe/process/process.hpp"

namespace peakmark::probe {
namespace {

/// With lifetimes, sites are matched from run to run, in which work may fall to other threads.
bool keeps_names() { return settings.has_stacks && !settings.has_lifetimes; }

void note_name(pthread_t handle, const char* name) {
  const ProcessScope scope;
  if (!scope.is_recording() || !keeps_names()) return;
  const ThreadLocal& local = thread_local_state;
  const bool is_own = handle == pthread_self();
  // A thread that is not listed yet will ask the kernel.
  if (is_own && (local.own_key != process.key || is_vfork_child())) return;
  const std::string_view text(name, strnlen(name, sizeof(record::ThreadName) - 1));
  process.threads.rename(is_own ? local.thread : nullptr, handle, text);
}

}  // namespace

void expect_thread_name() {
  const ProcessScope scope;
  if (scope.is_recording() && keeps_names()) process.threads.expect_name();
}

void note_own_thread_name(const char* name) { note_name(pthread_self(), name); }

PEAKMARK_HOOK(int, pthread_setname_np, (pthread_t handle, const char* name)) {
  expect_thread_name();
  const int error = next_pthread_setname_np(handle, name);
  if (error == 0) note_name(handle, name);
  return error;
}

}  // namespace peakmark::probe
