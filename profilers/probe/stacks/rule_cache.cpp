#include "probe/stacks/rule_cache.hpp"

namespace peakmark::probe {

UnwindRule RuleCache::look_further(std::uintptr_t return_address) {
  constexpr std::uint32_t kPresent = 1U << UnwindRule::kBits;
  const std::uint64_t hash = mix(kHashSeed, return_address);
  std::uint32_t bits = all_.find(hash);
  if (bits == 0) {
    // The call may be a function's last instruction, so the return address may be in the next.
    bits = read_unwind_rule(return_address - 1).bits() | kPresent;
    const Locked locked(lock_);
    if (all_.find(hash) == 0 && all_.make_room()) all_.insert(hash, bits);
  }
  bits &= ~kPresent;
  const std::uint64_t tag = return_address / kRecentCount;
  if (tag >> (64 - UnwindRule::kBits) == 0) {
    store(recent_[return_address % kRecentCount], tag << UnwindRule::kBits | bits);
  }
  return UnwindRule(bits);
}

void RuleCache::clear() {
  const Locked locked(lock_);
  all_.clear();
  for (std::uint64_t& word : recent_) {
    if (load(word) != 0) store(word, 0);
  }
}

void RuleCache::reset_after_fork() {
  lock_ = {};
  all_ = {};
}

}  // namespace peakmark::probe
