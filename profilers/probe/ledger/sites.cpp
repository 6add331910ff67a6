#include "probe/ledger/sites.hpp"

#include "probe/ledger/tallies.hpp"
#include "probe/stacks/rule_cache.hpp"

namespace peakmark::probe {

std::uint32_t SiteList::node_for(std::uint32_t caller, std::uintptr_t return_address) {
  record::Node node = return_address == record::kOmittedFrames
                          ? record::Node{.offset = record::kOmittedFrames}
                          : modules_.node_at(return_address - 1);
  node.caller = caller;
  const std::uint64_t hash = mix(kHashSeed, std::uint64_t{caller} << 32 | node.module);
  return nodes_.number_of(mix(hash, node.offset), node);
}

SiteId SiteList::add(const Unwinder& unwinder, std::uint64_t hash, Memory memory) {
  if (load(is_full_)) return 0;
  const Locked locked(lock_);
  if (const SiteId site = by_addresses_.find(hash)) return site;

  std::uint32_t node = 0;
  unwinder.for_each_frame([&](std::uintptr_t return_address) {
    if (is_full_) return;
    node = node_for(node, return_address);
    if (node == 0) is_full_ = true;
  });
  const std::uint64_t key = std::uint64_t{node} << 32 | static_cast<std::uint32_t>(memory);
  const SiteId site =
      is_full_ ? 0 : entries_.number_of(mix(kHashSeed, key), {.node = node, .memory = memory});
  if (site == 0) {
    is_full_ = true;
  } else if (by_addresses_.reserve()) {
    by_addresses_.insert(hash, site);
  }
  return site;
}

SiteId SiteList::search(Thread& thread, const HookFrame* frame, Memory memory) {
  const std::uint64_t salt = salt_for(memory);
  if (const record::Tally* const tally = thread.stack_cache.guess_again(frame, salt)) {
    return tally->site;
  }

  const std::uint64_t hash = thread.unwinder->unwind(frame) + static_cast<std::uint32_t>(memory);
  const SiteId site = by_addresses_.find(hash);
  // Many stacks are met only once, and would crowd out the rest.
  if (site == 0) return add(*thread.unwinder, hash, memory);
  if (record::Tally* const tally = find_tally(thread, site)) {
    thread.stack_cache.learn(frame, salt, *thread.unwinder, *tally);
  }
  return site;
}

void SiteList::forget_unloaded_code() {
  const Locked locked(lock_);
  if (modules_.forget_if_any_unloaded()) {
    by_addresses_.clear();
    store(salt_, mix(salt_, kHashSeed));
  }
  // A forked child also has rules for modules that only its parent listed.
  rule_cache.clear();
}

}  // namespace peakmark::probe
