// mmap and its kin. libc's own calls, for thread stacks and large blocks, do not come this way.
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <cstdarg>
#include <optional>

#include "probe/hooks/heap_events.hpp"
#include "probe/hooks/python.hpp"

namespace peakmark::probe {
namespace {

AddressRange pages_at(const void* start, size_t bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(start);
  return {.begin = begin, .end = begin + round_up(bytes, page_bytes())};
}

bool is_accessible(int protection) {
  return (protection & (PROT_READ | PROT_WRITE | PROT_EXEC)) != 0;
}

/// Reserved huge pages are memory, though the program reaches them through a file.
bool is_huge_page_file(const void* start, int file) {
  // Asking may be slow on a network's file system, so only a mapping that could be one does.
  constexpr std::uintptr_t kLeastHugePageBytes = 2 << 20;
  struct statfs system {};
  return reinterpret_cast<std::uintptr_t>(start) % kLeastHugePageBytes == 0 &&
         system_call(SYS_fstatfs, file, &system) == 0 && system.f_type == HUGETLBFS_MAGIC;
}

/// A smaller spike of shared memory is not worth the system calls.
constexpr size_t kLeastSharedSpikeBytes = 4 << 20;

/// All the pages that such a file comes to have are the job's.
bool is_empty_in_memory(int file) {
  struct stat facts {};
  struct statfs system {};
  return system_call(SYS_fstat, file, &facts) == 0 && facts.st_blocks == 0 &&
         system_call(SYS_fstatfs, file, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

/// An allocator also maps memory outside malloc: when it starts, frees, or runs a thread.
bool is_programs_call(const Scope& scope, const void* caller) {
  return scope.is_recording() && !linkage.is_in_allocator(caller);
}

void note_mapped_file(int file) {
  std::array<char, 32> path{};
  if (record::is_accelerator_file(read_link(descriptor_path(file).data(), path))) {
    add_bits(record_file.header().loaded_runtimes, record::kDeviceFile);
  }
}

/// For a call that failed to open up or enlarge these pages.
void note_failure(AddressRange pages, size_t bytes, const HookFrame* frame) {
  if (errno != ENOMEM) return;
  {
    const Locked locked(process.mappings.lock);
    const MappedLedger::Interval* const interval = process.mappings.find(pages);
    if (interval == nullptr || !interval->is_counted) return;
  }
  record_event::failed({.bytes = bytes}, frame);
}

/// The caller holds the lock.
void note_unmapping(AddressRange pages) {
  const MappedLedger::Interval* const interval = process.mappings.find(pages);
  record_file.note_release({pages.begin, pages.end - pages.begin,
                            interval != nullptr && interval->is_listed ? interval->site : 0,
                            Memory::mapped});
  if (interval != nullptr) process.bundles.before_release(interval->bundle, pages);
}

/// An allocator takes address space ahead of need, and may later map parts of that again to open
/// them. A program that maps memory for one use does neither. The caller holds the lock.
void note_if_reserved(AddressRange pages, int protection, int flags, const void* caller,
                      MappedLedger::Interval& kind) {
  const BundleId id = bundle_at(caller);
  if (id == 0) return;
  const MappedLedger::Interval* const before = process.mappings.find(pages);
  if (before == nullptr || before->bundle != id) {
    if ((flags & MAP_NORESERVE) == 0 && is_accessible(protection)) return;
    process.bundles.note_reserved(id, pages);
  }
  kind.bundle = id;
  // The blocks in it are heap, and the rest is slack.
  if (bundles[id].is_hooked_code(caller) && !process.bundles.is_bypassed(id)) {
    kind.is_counted = kind.is_listed = false;
  }
}

/// Anonymous pages that the kernel counts among the files are shared memory, which its high-water
/// mark cannot tell from them. The caller holds the lock.
int unmap_noting_shared_pages(void* start, size_t bytes, auto unmap) {
  const MappedLedger::Interval* const interval = process.mappings.find(pages_at(start, bytes));
  if (bytes < kLeastSharedSpikeBytes || interval == nullptr ||
      (!interval->is_counted && !interval->is_new_shared)) {
    return unmap(start, bytes);
  }
  const std::int64_t before = ResidentPages().file_bytes;
  const int result = unmap(start, bytes);
  raise_to(record_file.header().releases.shared_bytes, before - ResidentPages().file_bytes);
  record_file.report_own_reads();
  return result;
}

template <class Call>
[[gnu::always_inline]] inline void* map_pages(size_t bytes, int protection, int flags, int file,
                                              Call call) {
  const Scope scope;
  void* const start = call();
  if (!is_programs_call(scope, __builtin_return_address(0))) return start;

  const bool is_counted = (flags & MAP_ANONYMOUS) != 0 ? (flags & (MAP_STACK | MAP_GROWSDOWN)) == 0
                                                       : is_huge_page_file(start, file);
  const bool is_charged = is_counted && is_accessible(protection);
  if (start == MAP_FAILED) {
    // Programs try for huge pages as a matter of course, and do without.
    if (is_charged && errno == ENOMEM && (flags & MAP_HUGETLB) == 0) {
      record_event::failed({.bytes = bytes}, hook_frame());
    }
    return start;
  }
  if (take_over_python_arena(__builtin_return_address(0), bytes, flags)) return start;
  if ((flags & MAP_ANONYMOUS) == 0 && (flags & MAP_SHARED) != 0) note_mapped_file(file);
  // A file's pages are in the footprint if they are shared memory, or a private copy.
  const bool may_hold = (flags & MAP_ANONYMOUS) == 0 && settings.has_stacks &&
                        bytes >= record::kListedBlockBytes &&
                        ((flags & MAP_SHARED) != 0 || (protection & PROT_WRITE) != 0);
  const bool is_listed = (is_counted || may_hold) && is_accessible(protection);
  const SiteId site = is_listed ? site_at(hook_frame(), Memory::mapped) : 0;
  const AddressRange pages = pages_at(start, bytes);
  const bool is_new_shared = may_hold && (flags & MAP_SHARED) != 0 &&
                             bytes >= kLeastSharedSpikeBytes && is_empty_in_memory(file);
  const Locked locked(process.mappings.lock);
  MappedLedger::Interval kind{.is_accessible = is_listed,
                              .is_counted = is_counted,
                              .is_new_shared = is_new_shared,
                              .site = site};
  if (is_counted) note_if_reserved(pages, protection, flags, __builtin_return_address(0), kind);
  if (is_counted || may_hold) {
    process.mappings.map(Scope::thread(), pages, kind);
  } else {
    process.mappings.unmap(Scope::thread(), pages);
  }
  return start;
}

template <class Call>
[[gnu::always_inline]] inline int protect_pages(void* start, size_t bytes, int protection,
                                                Call call) {
  const Scope scope;
  const int result = call();
  if (bytes == 0 || !is_programs_call(scope, __builtin_return_address(0))) return result;
  const AddressRange pages = pages_at(start, bytes);
  if (result != 0) {
    if (is_accessible(protection)) note_failure(pages, bytes, hook_frame());
    return result;
  }
  const Locked locked(process.mappings.lock);
  if (process.mappings.find(pages) == nullptr) return result;
  const SiteId site = is_accessible(protection) ? site_at(hook_frame(), Memory::mapped) : 0;
  process.mappings.protect(Scope::thread(), pages, is_accessible(protection), site);
  return result;
}

}  // namespace

PEAKMARK_HOOK(void*, mmap,
              (void* at, size_t bytes, int protection, int flags, int file, off_t offset)) {
  return map_pages(bytes, protection, flags, file,
                   [&] { return next_mmap(at, bytes, protection, flags, file, offset); });
}

PEAKMARK_HOOK(void*, mmap64,
              (void* at, size_t bytes, int protection, int flags, int file, off_t offset)) {
  return map_pages(bytes, protection, flags, file,
                   [&] { return next_mmap64(at, bytes, protection, flags, file, offset); });
}

PEAKMARK_HOOK(int, mprotect, (void* start, size_t bytes, int protection)) {
  return protect_pages(start, bytes, protection,
                       [&] { return next_mprotect(start, bytes, protection); });
}

PEAKMARK_HOOK(int, pkey_mprotect, (void* start, size_t bytes, int protection, int key)) {
  return protect_pages(start, bytes, protection,
                       [&] { return next_pkey_mprotect(start, bytes, protection, key); });
}

PEAKMARK_HOOK(int, madvise, (void* start, size_t bytes, int advice)) {
  if (process.bundles.has_reservations() && (advice == MADV_DONTNEED || advice == MADV_FREE)) {
    if (const Scope scope; scope.is_recording()) {
      const Locked locked(process.mappings.lock);
      const AddressRange pages = pages_at(start, bytes);
      if (const MappedLedger::Interval* const interval = process.mappings.find(pages)) {
        process.bundles.before_release(interval->bundle, pages);
      }
    }
  }
  if (advice == MADV_FREE) record_file.note_lazy_free(bytes);
  if (advice == MADV_REMOVE && load(process.key) != 0) record_file.set_flag(record::kRemovedPages);
  return next_madvise(start, bytes, advice);
}

PEAKMARK_HOOK(void*, shmat, (int id, const void* at, int flags)) {
  const Scope scope;
  void* const start = next_shmat(id, at, flags);
  shmid_ds segment{};
  if (start == MAP_FAILED || !scope.is_recording() || !settings.has_stacks ||
      system_call(SYS_shmctl, id, IPC_STAT, &segment) != 0) {
    return start;
  }
  const SiteId site = site_at(hook_frame(), Memory::mapped);
  const Locked locked(process.mappings.lock);
  process.mappings.map(Scope::thread(), pages_at(start, segment.shm_segsz),
                       {.is_accessible = true, .is_counted = false, .site = site});
  return start;
}

// These hold the lock across the call: another thread may be given the freed pages at once.

PEAKMARK_HOOK(int, shmdt, (const void* start)) {
  const Scope scope;
  if (!scope.is_recording()) return next_shmdt(start);
  const Locked locked(process.mappings.lock);
  const int result = next_shmdt(start);
  const AddressRange first = pages_at(start, 1);
  if (const MappedLedger::Interval* const segment = process.mappings.find(first);
      segment && result == 0) {
    process.mappings.unmap(Scope::thread(), {.begin = first.begin, .end = segment->end});
  }
  return result;
}

PEAKMARK_HOOK(int, munmap, (void* start, size_t bytes)) {
  const Scope scope;
  if (!is_programs_call(scope, __builtin_return_address(0))) return next_munmap(start, bytes);
  process.sites.wait_for_python_readers();
  const Locked locked(process.mappings.lock);
  note_unmapping(pages_at(start, bytes));
  const int result = unmap_noting_shared_pages(start, bytes, next_munmap.function());
  if (result == 0) process.mappings.unmap(Scope::thread(), pages_at(start, bytes));
  return result;
}

PEAKMARK_HOOK(void*, mremap, (void* old_start, size_t old_bytes, size_t bytes, int flags, ...)) {
  va_list rest;
  va_start(rest, flags);
  void* const wanted =
      (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  const auto call = [&] { return next_mremap(old_start, old_bytes, bytes, flags, wanted); };
  const Scope scope;
  if (!is_programs_call(scope, __builtin_return_address(0))) return call();

  std::optional<Locked> locked(std::in_place, process.mappings.lock);
  if (bytes < old_bytes) note_unmapping(pages_at(old_start, old_bytes));
  void* const start = call();
  if (start == MAP_FAILED) {
    locked.reset();
    // To grow in place is only a try.
    if ((flags & MREMAP_MAYMOVE) != 0) {
      note_failure(pages_at(old_start, old_bytes), bytes, hook_frame());
    }
    return start;
  }
  // The kernel moves only pages that are all of one kind. With no old size, it shows them twice.
  const MappedLedger::Interval* const moved =
      old_bytes == 0 ? nullptr : process.mappings.find(pages_at(old_start, old_bytes));
  Thread& thread = Scope::thread();
  if (moved == nullptr) {
    process.mappings.unmap(thread, pages_at(start, bytes));
    return start;
  }
  MappedLedger::Interval kind = *moved;
  kind.site = kind.is_accessible ? site_at(hook_frame(), Memory::mapped) : 0;
  if ((flags & MREMAP_DONTUNMAP) == 0)
    process.mappings.unmap(thread, pages_at(old_start, old_bytes));
  process.mappings.map(thread, pages_at(start, bytes), kind);
  return start;
}

}  // namespace peakmark::probe
