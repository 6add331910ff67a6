#include "probe/hooks/heap_events.hpp"

namespace peakmark::probe::record_event {
namespace {

[[gnu::always_inline]] inline bool put(void* address, Block block) {
  if (block.loop_owner != 0) [[unlikely]]
    process.loop.put_owner(address, block.loop_owner);
  return settings.has_stacks ? process.block_sizes.put<true>(address, block)
                             : process.block_sizes.put<false>(address, block);
}

[[gnu::cold]] void untracked(std::size_t bytes) {
  process.budgets.give_back(Memory::heap, bytes);
  add_to(record_file.header().untracked_bytes, static_cast<std::int64_t>(bytes));
}

/// `previous` gives way to `block` at `address`, in one step. Either may be absent.
[[gnu::always_inline]] inline void apply(const std::optional<Block>& previous, void* address,
                                         Block block) {
  Thread& thread = Scope::thread();
  const bool is_in_loop = process.loop.is_running();
  if (is_in_loop) [[unlikely]]
    block.loop_owner = process.loop.owner_for(thread);
  const bool is_gained = address != nullptr && put(address, block);
  if (is_in_loop) [[unlikely]]
    process.loop.change(thread, previous ? &*previous : nullptr, is_gained ? &block : nullptr);
  if (is_gained) {
    count_allocation(thread, block.bytes);
  } else if (address != nullptr) {
    untracked(block.bytes);
  }
  thread.last_block = is_gained ? block.mark_at(address) : 0;
  const std::uint64_t change = (is_gained ? block.bytes : 0) - (previous ? previous->bytes : 0);
  const auto update_sites = [&](std::int64_t epoch) __attribute__((always_inline)) {
    if (!settings.has_stacks) return;
    if (previous) tally_loss(thread, *previous, epoch);
    if (is_gained) tally_gain(thread, block, epoch);
  };
  process.heap.change(thread, static_cast<std::int64_t>(change), update_sites);
}

}  // namespace

void gained(void* address, Block block) { apply(std::nullopt, address, block); }

void answered(void* block, std::size_t bytes, const HookFrame* frame) {
  if (block != nullptr) return replaced(std::nullopt, block, bytes, frame);
  process.budgets.give_back(Memory::heap, bytes);
  failed({.bytes = bytes}, frame);
}

void lost(void* address) {
  const Scope scope;
  if (scope.is_recording()) process.sites.wait_for_python_readers();
  const std::optional<Block> block = scope.is_recording() ? take(address) : std::nullopt;
  if (!block) return;
  apply(block, nullptr, {});
  process.budgets.give_back(Memory::heap, block->bytes);
}

void replaced(const std::optional<Block>& previous, void* block, std::size_t bytes,
              const HookFrame* frame) {
  apply(previous, block,
        {.bytes = bytes, .site = block != nullptr ? site_at(frame, Memory::heap) : 0});
}

void put_back(void* block, std::optional<Block> previous) {
  if (previous) put(block, *previous);  // Its cell is still there.
}

void failed(FailedRequest request, const HookFrame* frame) {
  if (request.bytes == 0) return;  // Null is a proper answer to that.
  request.site = site_at(frame, request.memory);
  process.failures.add(Scope::thread(), request);
}

}  // namespace peakmark::probe::record_event
