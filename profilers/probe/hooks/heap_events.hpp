// The three things that a heap hook can do. Each is inlined into its hook, whose frame is where
// the stack begins.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "probe/hooks/quick_events.hpp"
#include "probe/linking/linking.hpp"
#include "probe/process/process.hpp"
#include "probe/python/interpreter.hpp"

namespace peakmark::probe {

[[gnu::always_inline]] inline const HookFrame* hook_frame() {
  return static_cast<const HookFrame*>(__builtin_frame_address(0));
}

/// 0 without stacks. For inside a recording Scope.
[[gnu::always_inline]] inline SiteId site_at(const HookFrame* frame, Memory memory) {
  return settings.has_stacks ? process.sites.find(Scope::thread(), frame, memory).site : 0;
}

/// The general functions, for any event. All but `lost` are for inside a recording Scope.
namespace record_event {

void gained(void* address, Block block);
/// `block` is the allocator's answer to a request for a new one.
void answered(void* block, std::size_t bytes, const HookFrame* frame);
void lost(void* address);
/// `previous` has been taken from the block sizes, but is still in the ledger.
void replaced(const std::optional<Block>& previous, void* block, std::size_t bytes,
              const HookFrame* frame);
void put_back(void* block, std::optional<Block> previous);
void failed(FailedRequest request, const HookFrame* frame);

[[gnu::always_inline]] inline std::optional<Block> take(void* block) {
  if (block == nullptr) return std::nullopt;
  std::optional<Block> taken = settings.has_stacks ? process.block_sizes.take<true>(block)
                                                   : process.block_sizes.take<false>(block);
  if (taken && process.loop.is_running()) [[unlikely]]
    taken->loop_owner = process.loop.take_owner(block);
  if (taken) taken->is_temporary = taken->mark_at(block) == Scope::thread().last_block;
  return taken;
}

}  // namespace record_event

[[gnu::always_inline]] inline void gain_with_site(void* block, std::size_t bytes) {
  const auto [tally, site] = process.sites.find(Scope::thread(), hook_frame(), Memory::heap);
  if (tally != nullptr && try_gain<true>(Scope::thread(), block, bytes, tally)) [[likely]]
    return;
  record_event::gained(block, {.bytes = bytes, .site = site});
}

/// `call` gets a new block from the allocator, or null.
template <class Call>
[[gnu::always_inline]] inline void* allocate(std::size_t bytes, Call call) {
  const Scope scope(ThreadLocal::kInsideAllocator);
  if (!scope.is_recording()) [[unlikely]]
    return call();

  if (!scope.is_usual() && !process.budgets.admit(Memory::heap, bytes)) [[unlikely]] {
    if (scope.resume()) record_event::failed({.bytes = bytes, .was_refused = true}, hook_frame());
    errno = ENOMEM;
    return nullptr;
  }
  void* const block = call();
  if (!scope.resume_as_usual() || block == nullptr) [[unlikely]] {
    if (scope.resume()) record_event::answered(block, bytes, hook_frame());
  } else if (settings.has_stacks) {
    gain_with_site(block, bytes);
  } else if (!try_gain<false>(Scope::thread(), block, bytes, nullptr)) [[unlikely]] {
    record_event::gained(block, {.bytes = bytes});
  }
  return block;
}

/// It calls nothing. If it returns false, the general function must follow, which finds the block
/// gone if only signals were left to see to.
[[gnu::always_inline]] inline bool try_release(void* block) {
  if (block == nullptr && linkage.is_done) return true;
  const std::uint32_t key = set_key(ThreadLocal::kInsideProbe);
  const bool is_done =
      key == process.usual_key &&
      (settings.has_stacks ? !interpreter.is_finalizing() && try_loss<true>(Scope::thread(), block)
                           : try_loss<false>(Scope::thread(), block));
  set_key(key);
  return is_done && !are_signals_waiting();
}

/// Call before the allocator has the block: another thread may be handed its address at once.
[[gnu::always_inline]] inline void release(void* block) {
  if (!try_release(block)) [[unlikely]]
    record_event::lost(block);
}

/// `call` moves or resizes a block as realloc does. The old size gives way to the new in one step.
template <class Call>
[[gnu::always_inline]] inline void* resize(void* old_block, std::size_t bytes, Call call) {
  const Scope scope;
  if (!scope.is_recording()) [[unlikely]]
    return call();

  const std::optional<Block> previous = record_event::take(old_block);
  const std::uint64_t old_bytes = previous ? previous->bytes : 0;
  const std::uint64_t growth = bytes > old_bytes ? bytes - old_bytes : 0;
  const bool is_refused = !process.budgets.admit(Memory::heap, growth);
  const bool is_large = old_bytes >= record::kLargeReleaseBytes;
  if (is_large) [[unlikely]]
    record_file.note_moving(true);
  leave_probe(ThreadLocal::kInsideAllocator);
  void* const block = is_refused ? nullptr : call();
  if (!scope.resume()) [[unlikely]]
    return block;
  if (block != nullptr || bytes == 0) [[likely]] {
    record_event::replaced(previous, block, bytes, hook_frame());
    process.budgets.give_back(Memory::heap, old_bytes + growth - bytes);
  } else {
    record_event::put_back(old_block, previous);
    if (!is_refused) process.budgets.give_back(Memory::heap, growth);
    record_event::failed({.bytes = bytes, .replaced_bytes = old_bytes, .was_refused = is_refused},
                         hook_frame());
    if (is_refused) errno = ENOMEM;
  }
  if (is_large) [[unlikely]]
    record_file.note_moving(false);
  return block;
}

/// For a resize that moves nothing, and whose failure is no fault.
[[gnu::always_inline]] inline void resized_in_place(void* block, std::size_t bytes) {
  const Scope scope;
  if (!scope.is_recording()) return;
  const std::optional<Block> previous = record_event::take(block);
  process.budgets.force(Memory::heap, bytes - (previous ? previous->bytes : 0));
  record_event::replaced(previous, block, bytes, hook_frame());
}

/// Records a block that was got outside a Scope, because the call may throw or run the program's
/// new-handler, or because its size was not known before. A hook further in may have recorded it.
[[gnu::always_inline]] inline void* adopt(void* block, std::size_t bytes) {
  const Scope scope;
  if (!scope.is_recording() || block == nullptr) return block;
  const std::optional<Block> seen = record_event::take(block);
  record_event::put_back(block, seen);
  if (seen) return block;
  process.budgets.force(Memory::heap, bytes);
  record_event::replaced(std::nullopt, block, bytes, hook_frame());
  return block;
}

}  // namespace peakmark::probe
