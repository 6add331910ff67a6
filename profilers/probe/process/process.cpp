#include "probe/process/process.hpp"

#include <sys/mman.h>

#include <utility>

#include "probe/base/filters.hpp"
#include "probe/linking/glibc_only.hpp"
#include "probe/linking/linking.hpp"

namespace peakmark::probe {

// The section makes the compiler refuse a member that does not start as zero.
[[gnu::section(".bss.process")]] constinit ProcessState process;
constinit RecordFile& record_file = process.own_record;
constinit Arena& arena = process.own_arena;
constinit RuleCache& rule_cache = process.own_rules;

namespace {

/// These outlive a fork.
constinit std::uint32_t last_key = 0;
constinit pid_t last_pid = 0;
constinit std::int64_t heap_at_fork_bytes = 0;
constinit record::UnrecordedForks* unrecorded_forks = nullptr;

void map_unrecorded_forks() {
  const long file = open_in(settings.folder, record::kUnrecordedForksFile);
  if (file < 0) return;
  const long mapping = system_call(SYS_mmap, 0, sizeof *unrecorded_forks, PROT_READ | PROT_WRITE,
                                   MAP_SHARED, file, 0);
  system_call(SYS_close, file);
  if (mapping >= 0) unrecorded_forks = reinterpret_cast<record::UnrecordedForks*>(mapping);
}

void report_unrecorded_fork(pid_t parent_pid) {
  if (unrecorded_forks == nullptr) return;
  const std::uint64_t index = add_to(unrecorded_forks->count, 1);
  if (index >= unrecorded_forks->of.size()) return;
  unrecorded_forks->of[index] = {
      .time_ns = clock_ns(), .parent_pid = parent_pid, .pid = process.pid};
}

void describe_program() {
  static constinit std::array<char, 4096> text{};
  // With its padding, so that it deciphers to zeros.
  const std::size_t length = read_file("/proc/self/cmdline", text);
  const std::span command(text.data(), round_up(length, sizeof(record::EntryHead)));
  std::ranges::fill(command.subspan(length), '\0');
  record::encipher(command, settings.key, process.pid, record_file.header().start_ns);
  record_file.append(record::Kind::command, {command.data(), command.size()});
  record_file.report_own_reads();
  record_file.append(record::Kind::program, read_link("/proc/self/exe", text));
  record_file.append(record::Kind::allocator, linkage.allocator_path);
}

bool start_record() {
  const bool is_forked = last_key != 0;
  ++last_key;
  if (!is_forked) {
    filters.inherit(environ);
    read_settings(environ);
    if (linkage.is_glibc_alone) BlockSizes::expect_wide_spacing();
    system_call(SYS_madvise, &process, sizeof process, MADV_WIPEONFORK);
  }
  process.pid = own_pid();
  const pid_t parent_pid = std::exchange(last_pid, process.pid);
  if (settings.folder == nullptr || !has_glibc()) return false;
  if (!is_forked) map_unrecorded_forks();
  if (!record_file.create(settings.folder, process.pid)) {
    // A new program is missed in any case, since whoever started it has noted the launch.
    if (is_forked) report_unrecorded_fork(parent_pid);
    return false;
  }

  record::Header& header = record_file.header();
  if (is_forked) record_file.set_flag(record::kForked);
  if (linkage.has_own_malloc) record_file.set_flag(record::kOwnAllocator);
  if (linkage.has_other_namespace) record_file.set_flag(record::kOtherNamespace);
  header.inherited_heap_bytes = heap_at_fork_bytes;
  header.attached_runtimes = linkage.attached_runtimes;
  process.heap.start(header.levels[Memory::heap]);
  describe_program();
  store(header.magic, record::kMagic);
  return true;
}

void before_fork() {
  const ProcessScope scope;
  if (!scope.is_recording()) return;
  record_file.report_own_reads();  // Or the child would report them too.
  process.bundles.before_fork();
  const record::Header& header = record_file.header();
  store(heap_at_fork_bytes, header.inherited_heap_bytes + process.heap.live_bytes());
}

bool claim_thread() {
  ThreadLocal& local = thread_local_state;
  if (load(process.has_failed) || !attach_process()) return false;
  if (local.own_key == process.key) return true;
  // In a vfork child, the thread would be listed under an id that is soon gone.
  if (is_vfork_child()) return false;
  local.thread = process.threads.claim();
  if (local.thread == nullptr) {
    record_file.set_flag(record::kThreadsLost);
    return false;
  }
  local.own_key = process.key;
  return true;
}

/// For old kernels and sandboxes that do not wipe the state. Its untouched pages stay so.
void forget_parent() {
  const std::uint32_t key = set_key(ThreadLocal::kInsideProbe);
  for (auto& word : std::span(reinterpret_cast<std::uint64_t*>(&process), sizeof process / 8)) {
    if (load(word) != 0) store(word, 0);
  }
  leave_probe(key);
}

/// A child gets a record even if it never allocates.
void in_forked_child() {
  if (process.pid != 0 && process.pid != own_pid()) forget_parent();
  if (BundleLedger::has_inherited()) {
    if (const Scope scope; scope.is_recording()) process.bundles.inherit(Scope::thread());
  }
  const ProcessScope scope;
}

[[gnu::constructor]] void at_load() {
  const ProcessScope scope;
  if (has_glibc()) __register_atfork(before_fork, nullptr, in_forked_child, nullptr);
}

}  // namespace

bool attach_process() {
  if (load(process.key) != 0) return true;
  ensure_linked();
  // The loader allocates a little before libc has its environment.
  if (last_key == 0 && environ == nullptr) return false;

  const Locked locked(process.lock);
  if (process.key == 0 && !process.has_failed) {
    process.has_failed = !start_record();
    if (!process.has_failed) store(process.key, last_key);
    if (!settings.has_limit(Memory::heap)) store(process.usual_key, process.key);
  }
  return process.key != 0;
}

extern "C" bool peakmark_allows_call(long number, const CallArguments& arguments) {
  if (filters.allows(number, arguments)) return true;
  const bool is_for_memory = number == SYS_mmap || number == SYS_mremap || number == SYS_getcpu;
  if (is_for_memory && load(process.key) != 0) record_file.set_flag(record::kMemoryDenied);
  return false;
}

std::uint32_t attach_thread(std::uint32_t key, std::uint32_t state) {
  set_key(ThreadLocal::kInsideProbe);
  if (key == ThreadLocal::kBrokenInto && load(process.key) != 0) {
    record_file.set_flag(record::kInterrupted);
  }
  const std::uint32_t own_key =
      !is_inside_hook(key) && claim_thread() ? thread_local_state.own_key : 0;
  leave_probe(own_key != 0 ? state : key);
  return own_key;
}

}  // namespace peakmark::probe
