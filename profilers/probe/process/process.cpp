#include "probe/process/process.hpp"

#include <sys/mman.h>

#include <utility>

#include "probe/base/absentees.hpp"
#include "probe/base/filters.hpp"
#include "probe/base/residency.hpp"
#include "probe/ledger/device_ledger.hpp"
#include "probe/ledger/extents.hpp"
#include "probe/ledger/failures.hpp"
#include "probe/ledger/heap_budget.hpp"
#include "probe/ledger/heap_ledger.hpp"
#include "probe/ledger/lifetimes.hpp"
#include "probe/ledger/mapped_ledger.hpp"
#include "probe/ledger/phases.hpp"
#include "probe/ledger/sites.hpp"
#include "probe/linking/glibc_only.hpp"
#include "probe/linking/linking.hpp"
#include "probe/stacks/rule_cache.hpp"

namespace peakmark::probe {
namespace {

/// These outlive a fork.
constinit std::uint32_t last_key = 0;
constinit pid_t last_pid = 0;
constinit std::int64_t heap_at_fork_bytes = 0;

/// A child starts with nothing: blocks that it inherits stay its parent's.
void forget_parent() {
  record_file = {};
  arena = {};
  block_sizes.reset();
  extents = {};
  threads = {};
  heap_ledger = {};
  heap_budget = {};
  mapped_ledger = {};
  device_ledger = {};
  lifetime_ledger = {};
  failure_log = {};
  phase_log = {};
  sites = {};
  rule_cache.reset_after_fork();
}

void describe_program() {
  static constinit std::array<char, 4096> text{};
  const std::size_t command_bytes = read_file("/proc/self/cmdline", text);
  record_file.report_own_reads();
  record_file.append_text(record::Kind::command, {text.data(), command_bytes});
  const long path_bytes =
      system_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", text.data(), text.size());
  if (path_bytes > 0) {
    record_file.append_text(record::Kind::program,
                            {text.data(), static_cast<std::size_t>(path_bytes)});
  }
  record_file.append_text(record::Kind::allocator, linkage.allocator_path);
}

bool start_record() {
  const bool is_forked = last_key != 0;
  ++last_key;
  if (is_forked) {
    forget_parent();
  } else {
    filters.inherit(environ);
    read_settings(environ);
    if (linkage.is_glibc_alone) BlockSizes::expect_wide_spacing();
    system_call(SYS_madvise, &generation, sizeof generation, MADV_WIPEONFORK);
  }
  generation.pid = own_pid();
  const pid_t parent_pid = std::exchange(last_pid, generation.pid);
  if (settings.folder == nullptr || !has_glibc()) return false;
  if (!is_forked) map_absentees(settings.folder);
  if (!record_file.create(settings.folder, generation.pid)) {
    // A new program is missed in any case, since whoever started it has noted the launch.
    if (is_forked) report_absence(generation.pid, parent_pid);
    return false;
  }

  record::Header& header = record_file.header();
  if (is_forked) record_file.set_flag(record::kForked);
  if (linkage.has_own_malloc) record_file.set_flag(record::kOwnAllocator);
  if (linkage.has_other_namespace) record_file.set_flag(record::kOtherNamespace);
  header.inherited_heap_bytes = heap_at_fork_bytes;
  header.attached_runtimes = attached_runtimes;
  describe_program();
  store(header.magic, record::kMagic);
  return true;
}

void before_fork() {
  const ProcessScope scope;
  if (!scope.is_recording()) return;
  const record::Header& header = record_file.header();
  store(heap_at_fork_bytes, header.inherited_heap_bytes + heap_ledger.live_bytes());
}

bool claim_thread() {
  ThreadLocal& local = thread_local_state;
  if (load(generation.has_failed) || !attach_process()) return false;
  if (local.own_key == generation.key) return true;
  // In a vfork child, the thread would be listed under an id that is soon gone.
  if (is_vfork_child()) return false;
  local.thread = threads.claim();
  if (local.thread == nullptr) {
    record_file.set_flag(record::kThreadsLost);
    return false;
  }
  local.own_key = generation.key;
  return true;
}

/// A child gets a record even if it never allocates.
void in_forked_child() {
  // Old kernels and some sandboxes do not wipe the page.
  if (generation.pid != own_pid()) generation = {};
  const ProcessScope scope;
}

[[gnu::constructor]] void at_load() {
  const ProcessScope scope;
  if (has_glibc()) __register_atfork(before_fork, nullptr, in_forked_child, nullptr);
}

}  // namespace

bool attach_process() {
  if (load(generation.key) != 0) return true;
  ensure_linked();
  // The loader allocates a little before libc has its environment.
  if (last_key == 0 && environ == nullptr) return false;

  const Locked locked(generation.lock);
  if (generation.key == 0 && !generation.has_failed) {
    generation.has_failed = !start_record();
    if (!generation.has_failed) store(generation.key, last_key);
    if (!HeapBudget::is_on()) store(generation.usual_key, generation.key);
  }
  return generation.key != 0;
}

extern "C" bool peakmark_allows_call(long number, const CallArguments& arguments) {
  if (filters.allows(number, arguments)) return true;
  const bool is_for_memory = number == SYS_mmap || number == SYS_mremap || number == SYS_getcpu;
  if (is_for_memory && load(generation.key) != 0) record_file.set_flag(record::kMemoryDenied);
  return false;
}

std::uint32_t attach_thread(std::uint32_t key, std::uint32_t state) {
  set_key(ThreadLocal::kInsideProbe);
  if (key == ThreadLocal::kBrokenInto && load(generation.key) != 0) {
    record_file.set_flag(record::kInterrupted);
  }
  const std::uint32_t own_key =
      !is_inside_hook(key) && claim_thread() ? thread_local_state.own_key : 0;
  leave_probe(own_key != 0 ? state : key);
  return own_key;
}

}  // namespace peakmark::probe
