// The guard goes ahead of a preloaded allocator in a pass that has no probe. It has only the
// probe's hooks for exec and seccomp, so it measures nothing and is in the way of no allocation. It
// takes the allocator to the same children as the probe does, and keeps it from the same.
#include "probe/base/filters.hpp"
#include "probe/base/settings.hpp"
#include "probe/base/shared_word.hpp"
#include "probe/hooks/launch_notes.hpp"
#include "probe/linking/linking.hpp"

namespace peakmark::probe {
namespace {

[[gnu::constructor]] void at_load() { ensure_started(); }

}  // namespace

void link_hooks() {
  for (Hook& hook : hooks()) hook.next = next_definition(hook.name);
  for_each_module([](const LoadedModule& module) {
    if (module.is_own()) linkage.probe_path = module.path();
  });
  linkage.is_done = true;
}

void ensure_started() {
  static constinit bool is_started = false;
  ensure_linked();
  if (environ == nullptr || exchange(is_started, true)) return;
  filters.inherit(environ);
  read_settings(environ);
}

record::Launch* note_launch(pid_t /*pid*/, std::int64_t /*time_ns*/, const char* /*path*/) {
  return nullptr;
}

extern "C" bool peakmark_allows_call(long number, const CallArguments& arguments) {
  return filters.allows(number, arguments);
}

void expect_thread_name() {}
void note_own_thread_name(const char* /*name*/) {}

int note_shell_status(int status) { return status; }

}  // namespace peakmark::probe
