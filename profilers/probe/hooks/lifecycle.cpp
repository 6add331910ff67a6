// Phase marks, the opening and closing of libraries, and exit.
#include <dlfcn.h>
#include <sys/resource.h>

#include <cstring>

#include "probe/linking/find_module.hpp"
#include "probe/linking/linking.hpp"
#include "probe/process/process.hpp"
#include "probe/python/interpreter.hpp"
#include "record/gpu_runtimes.hpp"

namespace peakmark::probe {
namespace {

std::string_view phase_name(const char* name) {
  constexpr std::size_t kMostBytes = 256;
  return {name, strnlen(name, kMostBytes)};
}

/// It takes the loader's lock.
void note_gpu_runtimes() {
  for_each_module([](const LoadedModule& module) {
    std::uint32_t runtimes = record::gpu_runtime_of(module.file_name());
    for (const auto& [function, runtime] : record::kDriverEntryPoints) {
      if (module.find(function) != nullptr) runtimes |= runtime;
    }
    add_bits(record_file.header().loaded_runtimes, runtimes);
  });
}

/// A library in another namespace gets a libc and a GPU driver of its own, and no preloads.
[[gnu::noinline]] void note_other_namespace() {
  const ProcessScope scope;
  linkage.has_other_namespace = true;
  if (scope.is_recording()) record_file.set_flag(record::kOtherNamespace);
}

/// Nothing depends on this. It only makes exact the RSS of a child that its parent waits for,
/// which peakmark can otherwise just sample.
void note_exit() {
  const ProcessScope scope;
  if (!scope.is_recording() || is_vfork_child()) return;
  record_file.note_rss_mark();
  process.bundles.note_exit();
  record::Residency& residency = record_file.header().residency;
  rusage children{};
  system_call(SYS_getrusage, RUSAGE_CHILDREN, &children);
  store(residency.children_mark, children.ru_maxrss * 1024);
  if (load(residency.last_mark) == 0) {
    // An earlier image's mark hides this one's, which only the slower file has.
    const auto mark_kib = number_after("VmHWM:", FileStart<1024>("/proc/self/status").text);
    raise_to(residency.program_peak_bytes,
             mark_kib.value_or(0) * 1024 - load(residency.probe_bytes));
  }
  record_file.note_held_memory();
  record_file.report_own_reads();
  store(record_file.header().exit_ns, clock_ns());
  record_file.set_flag(record::kExited);
}

[[gnu::destructor]] void at_unload() {
  // Something left a hook unseen, so the thread's calls since then have passed by.
  const std::uint32_t key = thread_local_state.key;
  if (is_inside_hook(key) && key != ThreadLocal::kBrokenInto && load(process.key) != 0) {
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
  if (scope.is_recording() && name != nullptr) process.phases.begin(phase_name(name));
}

extern "C" [[gnu::visibility("default")]] void peakmark_phase_end(const char* name) {
  const Scope scope;
  if (scope.is_recording() && name != nullptr) process.phases.end(phase_name(name));
}

/// The last call must compile to a jump: the loader searches the run path of whoever called it.
PEAKMARK_HOOK(void*, dlmopen, (long space, const char* file, int flags)) {
  if (space != LM_ID_BASE) note_other_namespace();
  return next_dlmopen(space, file, flags);
}

PEAKMARK_HOOK(int, dlclose, (void* library)) {
  const auto close_and_unlist = [](void* one) {
    const int error = next_dlclose(one);
    unlist_closed_modules();
    return error;
  };
  if (const ProcessScope before; before.is_recording()) note_gpu_runtimes();
  const int result = interpreter.close_library(close_and_unlist, library);
  const Scope scope;
  if (scope.is_recording() && settings.has_stacks) process.sites.forget_unloaded_code();
  return result;
}

PEAKMARK_HOOK(void, _exit, (int status)) {
  note_exit();
  next__exit(status);
}

}  // namespace peakmark::probe
