#pragma once

#include <cstdint>

#include "probe/ledger/block_sizes.hpp"
#include "probe/ledger/threads.hpp"
#include "probe/stacks/modules.hpp"
#include "probe/stacks/unwinder.hpp"

namespace peakmark::probe {

/// Numbers each distinct stack, and writes it to the record once.
class SiteList {
 public:
  /// The site of the call to a hook; 0 when there is no room for a new one.
  [[gnu::always_inline]] SiteId site_of(Thread& thread, const HookFrame* frame,
                                        record::Memory memory) {
    const record::Tally* const tally = guess_tally(thread, frame, memory);
    return tally != nullptr ? tally->site : search(thread, frame, memory);
  }

  /// The first half of site_of: the thread's tally for the site, or null.
  [[nodiscard, gnu::always_inline]] record::Tally* guess_tally(const Thread& thread,
                                                               const HookFrame* frame,
                                                               record::Memory memory) const {
    return thread.shortcuts.guess(frame, salt_for(memory));
  }
  /// The second half, for when the guess has failed.
  SiteId search(Thread& thread, const HookFrame* frame, record::Memory memory);

  /// Null for site 0.
  [[nodiscard]] record::Site* entry(SiteId site) const { return entries_[site]; }
  [[nodiscard]] SiteId count() const { return load(site_count_); }

  /// Drops whatever was learnt of the addresses of libraries that are gone.
  void forget_unloaded_code();

 private:
  [[nodiscard]] std::uint64_t salt_for(record::Memory memory) const {
    return load(salt_) + static_cast<std::uint32_t>(memory) * kHashSeed;
  }
  SiteId add(const Unwinder& unwinder, std::uint64_t hash, record::Memory memory);
  std::uint32_t node_for(std::uint32_t caller, std::uintptr_t return_address);
  SiteId site_for(std::uint32_t node, record::Memory memory);

  /// Only a cache: the other two go by module and offset, which outlast an unloading.
  HashIndex by_addresses_;
  std::uint64_t salt_ = 0;  ///< It changes at each unloading.
  GrowingArray<record::Site*> entries_;
  alignas(64) Lock lock_;
  HashIndex nodes_;
  HashIndex by_node_;
  ModuleList modules_;
  std::uint32_t node_count_ = 0;
  SiteId site_count_ = 0;
  bool is_full_ = false;
};

inline constinit SiteList sites;

}  // namespace peakmark::probe
