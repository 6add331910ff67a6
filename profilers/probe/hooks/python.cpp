// What the probe puts into a CPython: a note of the line that calls a native library, and for one
// that uses mimalloc the counting of its objects.
#include "probe/hooks/python.hpp"

#include <sys/mman.h>

#include <string_view>

#include "probe/hooks/heap_events.hpp"
#include "probe/linking/find_module.hpp"

namespace peakmark::probe {
namespace {

void* (*next_save_thread)() = nullptr;
void (*next_restore_thread)(void*) = nullptr;

/// The standard library lets go of the GIL to sleep or to wait for input, but for ctypes.
bool is_in_other_library(void* caller) {
  dl_find_object found;
  if (interpreter.range.contains(caller) || !find_module(caller, found)) return false;
  const std::string_view path = found.dlfo_link_map->l_name;
  return path.find("/lib-dynload/") == path.find("/lib-dynload/_ctypes.");
}

void* save_thread() {
  if (const Scope scope; scope.is_recording() && interpreter.is_known() &&
                         is_in_other_library(__builtin_return_address(0))) {
    Thread& thread = Scope::thread();
    process.sites.waiting_line.enter_library(thread, process.sites.publish_python_stack(thread));
  }
  return next_save_thread();
}

void restore_thread(void* state) {
  if (const Scope scope; scope.is_recording()) {
    process.sites.waiting_line.leave_library(Scope::thread());
  }
  // It never returns to a daemon thread once the interpreter has ended.
  next_restore_thread(state);
}

/// Extension modules are loaded later, and then bind to these.
void hook_gil(const LoadedModule& module) {
  void* const save = module.address_of("PyEval_SaveThread");
  void* const restore = module.address_of("PyEval_RestoreThread");
  if (save == nullptr || restore == nullptr) return;
  next_save_thread = reinterpret_cast<decltype(next_save_thread)>(save);
  next_restore_thread = reinterpret_cast<decltype(next_restore_thread)>(restore);
  module.with_write_access(module.symbol_table(), [&] {
    module.redirect("PyEval_SaveThread", reinterpret_cast<void*>(save_thread));
    module.redirect("PyEval_RestoreThread", reinterpret_cast<void*>(restore_thread));
  });
}

/// Python's PyMemAllocatorEx.
struct Domain {
  void* context;
  void* (*malloc)(void*, size_t);
  void* (*calloc)(void*, size_t, size_t);
  void* (*realloc)(void*, void*, size_t);
  void (*free)(void*, void*);
};

/// Its context is the domain that it stands in front of.
constexpr Domain kCountingDomain{
    .malloc =
        [](void* context, size_t bytes) {
          const auto& next = *static_cast<Domain*>(context);
          void* block = nullptr;
          allocate(bytes, [&] {
            return BlockSizes::key_of_close(block = next.malloc(next.context, bytes));
          });
          return block;
        },
    .calloc =
        [](void* context, size_t count, size_t bytes) {
          const auto& next = *static_cast<Domain*>(context);
          void* block = nullptr;
          allocate(product(count, bytes), [&] {
            return BlockSizes::key_of_close(block = next.calloc(next.context, count, bytes));
          });
          return block;
        },
    .realloc =
        [](void* context, void* old_block, size_t bytes) {
          const auto& next = *static_cast<Domain*>(context);
          void* block = nullptr;
          resize(BlockSizes::key_of_close(old_block), bytes, [&] {
            return BlockSizes::key_of_close(block = next.realloc(next.context, old_block, bytes));
          });
          return block;
        },
    .free =
        [](void* context, void* block) {
          const auto& next = *static_cast<Domain*>(context);
          release(BlockSizes::key_of_close(block));
          const Scope scope(ThreadLocal::kInsideAllocator);
          next.free(next.context, block);
        }};

using DomainAccess = void(int domain, Domain*);
DomainAccess* get_domain = nullptr;
DomainAccess* set_domain = nullptr;

void count_objects() {
  auto* const set = exchange(set_domain, nullptr);
  if (set == nullptr) return;
  // The first domain is malloc's.
  static constinit std::array<Domain, 3> given{};
  for (const int domain : {1, 2}) {
    get_domain(domain, &given[domain]);
    Domain counting = kCountingDomain;
    counting.context = &given[domain];
    set(domain, &counting);
  }
  record_file.set_flag(record::kBundledHeap);
}

}  // namespace

void take_up_python(const LoadedModule& module) {
  if (interpreter.is_known() || !is_python(module)) return;
  const ProcessScope scope;
  if (!scope.is_recording()) return;
  if (!interpreter.take_up(module)) {
    if (settings.has_stacks) record_file.set_flag(record::kUnknownPython);
    return;
  }
  if (settings.has_stacks) hook_gil(module);
  if (interpreter.layout.minor < 13) return;
  get_domain = reinterpret_cast<DomainAccess*>(module.address_of("PyMem_GetAllocator"));
  set_domain = reinterpret_cast<DomainAccess*>(module.address_of("PyMem_SetAllocator"));
}

bool take_over_python_arena(const void* caller, std::size_t bytes, int flags) {
  constexpr std::size_t kLeastArenaBytes = 32 << 20;
  if (get_domain == nullptr || !interpreter.range.contains(caller) || bytes < kLeastArenaBytes ||
      (flags & MAP_NORESERVE) == 0) {
    return false;
  }
  count_objects();
  return true;
}

}  // namespace peakmark::probe
