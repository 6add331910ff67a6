#include "probe/hooks/heap_events.hpp"

namespace peakmark::probe::record_event {
namespace {

[[gnu::always_inline]] inline SiteId heap_site(const HookFrame* frame) {
  return settings.has_stacks ? sites.site_of(Scope::thread(), frame, record::Memory::heap) : 0;
}

[[gnu::always_inline]] inline bool put(void* address, Block block) {
  return settings.has_stacks ? block_sizes.put<true>(address, block)
                             : block_sizes.put<false>(address, block);
}

[[gnu::cold]] void untracked(std::size_t bytes) {
  if (HeapBudget::is_on()) heap_budget.give_back(bytes);
  add_to(record_file.header().untracked_bytes, static_cast<std::int64_t>(bytes));
}

}  // namespace

void gained(void* address, Block block) {
  if (!put(address, block)) return untracked(block.bytes);
  Thread& thread = Scope::thread();
  count_allocation(thread, block.bytes);
  heap_ledger.change(
      thread, static_cast<std::int64_t>(block.bytes),
      [&](std::int64_t epoch) __attribute__((always_inline)) {
        if (settings.has_stacks) tally_gain(thread, block, epoch);
      });
}

void lost(void* address) {
  const Scope scope;
  const std::optional<Block> block = scope.is_recording() ? take(address) : std::nullopt;
  if (!block) return;
  Thread& thread = Scope::thread();
  heap_ledger.change(
      thread, -static_cast<std::int64_t>(block->bytes),
      [&](std::int64_t epoch) __attribute__((always_inline)) {
        if (settings.has_stacks) tally_loss(thread, *block, epoch);
      });
  if (HeapBudget::is_on()) heap_budget.give_back(block->bytes);
}

void replaced(const std::optional<Block>& previous, void* block, std::size_t bytes,
              const HookFrame* frame) {
  Thread& thread = Scope::thread();
  std::optional<Block> current;
  if (block != nullptr) {
    current = Block{.bytes = bytes, .site = heap_site(frame)};
    if (put(block, *current)) {
      count_allocation(thread, bytes);
    } else {
      untracked(bytes);
      current.reset();
    }
  }
  const std::uint64_t change = (current ? bytes : 0) - (previous ? previous->bytes : 0);
  heap_ledger.change(
      thread,
      static_cast<std::int64_t>(change), [&](std::int64_t epoch) __attribute__((always_inline)) {
        if (!settings.has_stacks) return;
        if (previous) tally_loss(thread, *previous, epoch);
        if (current) tally_gain(thread, *current, epoch);
      });
}

void put_back(void* block, std::optional<Block> previous) {
  if (previous) put(block, *previous);  // Its cell is still there.
}

void failed(FailedRequest request, const HookFrame* frame) {
  if (request.bytes == 0) return;  // Null is a proper answer to that.
  request.site = heap_site(frame);
  failure_log.add(Scope::thread(), request);
}

}  // namespace peakmark::probe::record_event
