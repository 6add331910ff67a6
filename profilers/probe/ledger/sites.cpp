#include "probe/ledger/sites.hpp"

#include "probe/base/record_file.hpp"
#include "probe/ledger/tallies.hpp"
#include "probe/stacks/rule_cache.hpp"

namespace peakmark::probe {

std::uint32_t SiteList::node_for(std::uint32_t caller, std::uintptr_t return_address) {
  const CodePlace place = return_address == Unwinder::kOmittedFrames
                              ? CodePlace{.offset = record::kOmittedFrames}
                              : modules_.place_of(return_address - 1);
  const std::uint64_t hash =
      mix(mix(kHashSeed, std::uint64_t{caller} << 32 | place.module), place.offset);
  if (const std::uint32_t node = nodes_.find(hash)) return node;

  const auto fill = [&](record::Node& node) {
    node = {.offset = place.offset, .module = place.module, .caller = caller};
  };
  if (!nodes_.make_room() || record_file.append<record::Node>(fill) == nullptr) {
    is_full_ = true;
    return 0;
  }
  nodes_.insert(hash, ++node_count_);
  return node_count_;
}

SiteId SiteList::site_for(std::uint32_t node, record::Memory memory) {
  const std::uint64_t hash =
      mix(kHashSeed, std::uint64_t{node} << 32 | static_cast<std::uint32_t>(memory));
  if (const SiteId site = by_node_.find(hash)) return site;

  const SiteId site = site_count_ + 1;
  record::Site* added = nullptr;
  if (site <= SmallCell<true>::kMaxSite && by_node_.make_room() && entries_.make_room_for(site)) {
    added = record_file.append<record::Site>(
        [&](record::Site& entry) { entry = {.node = node, .memory = memory}; });
  }
  if (added == nullptr) {
    is_full_ = true;
    return 0;
  }
  entries_.set(site, added);
  by_node_.insert(hash, site);
  store(site_count_, site);
  return site;
}

SiteId SiteList::add(const Unwinder& unwinder, std::uint64_t hash, record::Memory memory) {
  if (load(is_full_)) return 0;
  const Locked locked(lock_);
  if (const SiteId site = by_addresses_.find(hash)) return site;

  std::uint32_t node = 0;
  unwinder.for_each_frame([&](std::uintptr_t return_address) {
    if (!is_full_) node = node_for(node, return_address);
  });
  const SiteId site = is_full_ ? 0 : site_for(node, memory);
  if (site == 0) {
    record_file.set_flag(record::kStacksLost);
  } else if (by_addresses_.make_room()) {
    by_addresses_.insert(hash, site);
  }
  return site;
}

SiteId SiteList::search(Thread& thread, const HookFrame* frame, record::Memory memory) {
  const std::uint64_t salt = salt_for(memory);
  if (const record::Tally* const tally = thread.shortcuts.guess_again(frame, salt)) {
    return tally->site;
  }

  const std::uint64_t hash = thread.unwinder->unwind(frame) + static_cast<std::uint32_t>(memory);
  const SiteId site = by_addresses_.find(hash);
  // Many stacks are met only once, and would crowd out the rest.
  if (site == 0) return add(*thread.unwinder, hash, memory);
  if (record::Tally* const tally = find_tally(thread, site)) {
    thread.shortcuts.learn(frame, salt, *thread.unwinder, *tally);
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
