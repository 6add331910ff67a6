// Phase marks, unloading and exit.
#include <cstring>

#include "probe/base/record_file.hpp"
#include "probe/base/residency.hpp"
#include "probe/base/settings.hpp"
#include "probe/hooks/devices.hpp"
#include "probe/ledger/phases.hpp"
#include "probe/ledger/sites.hpp"
#include "probe/linking/linking.hpp"
#include "probe/process/process.hpp"

namespace peakmark::probe {
namespace {

std::string_view phase_name(const char* name) {
  constexpr std::size_t kMostBytes = 256;
  return {name, strnlen(name, kMostBytes)};
}

/// Nothing depends on this. It only makes exact the RSS of a child that its parent waits for,
/// which peakmark can otherwise just sample.
void note_exit() {
  const ProcessScope scope;
  if (!scope.is_recording() || is_vfork_child()) return;
  note_last_rss_mark();
  record_file.report_own_reads();
  record_file.set_flag(record::kExited);
}

[[gnu::destructor]] void at_unload() {
  // Something left a hook unseen, so the thread's calls since then have passed by.
  const std::uint32_t key = thread_local_state.key;
  if (is_inside_hook(key) && key != ThreadLocal::kBrokenInto && load(generation.key) != 0) {
    record_file.set_flag(record::kInterrupted);
  }
  note_exit();
  const ProcessScope scope;
  // In a forked child, the loader's lock may be held by a thread that is gone.
  if (scope.is_recording() && (record_file.header().flags & record::kForked) == 0) {
    note_gpu_runtimes();
  }
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void peakmark_phase_begin(const char* name) {
  const Scope scope;
  if (scope.is_recording() && name != nullptr) phase_log.begin(phase_name(name));
}

extern "C" [[gnu::visibility("default")]] void peakmark_phase_end(const char* name) {
  const Scope scope;
  if (scope.is_recording() && name != nullptr) phase_log.end(phase_name(name));
}

PEAKMARK_HOOK(int, dlclose, (void* library)) {
  ensure_linked();
  if (const ProcessScope before; before.is_recording()) note_gpu_runtimes();
  const int result = next_dlclose(library);
  const Scope scope;
  if (scope.is_recording() && settings.has_stacks) sites.forget_unloaded_code();
  return result;
}

PEAKMARK_HOOK(void, _exit, (int status)) {
  ensure_linked();
  note_exit();
  next__exit(status);
}

}  // namespace peakmark::probe
