#include "probe/stacks/rule_cache.hpp"

#include "probe/linking/loaded_module.hpp"

namespace peakmark::probe {
namespace {

UnwindTables tables_for(std::uintptr_t instruction) {
  dl_find_object found;
  if (_dl_find_object(reinterpret_cast<void*>(instruction), &found) != 0) return {};
  AddressRange range{reinterpret_cast<std::uintptr_t>(found.dlfo_map_start),
                     reinterpret_cast<std::uintptr_t>(found.dlfo_map_end)};
  // Of a program with gaps between its segments, the loader gives only the one with the code.
  if (!range.contains(found.dlfo_eh_frame)) range = LoadedModule(found).range();
  if (!range.contains(found.dlfo_eh_frame)) return {};
  return {{reinterpret_cast<const char*>(range.begin), range.end - range.begin},
          reinterpret_cast<std::uintptr_t>(found.dlfo_eh_frame)};
}

}  // namespace

UnwindRule RuleCache::look_further(std::uintptr_t return_address) {
  constexpr std::uint32_t kPresent = 1U << UnwindRule::kBits;
  const std::uint64_t hash = mix(kHashSeed, return_address);
  std::uint32_t bits = all_.find(hash);
  if (bits == 0) {
    // The call may be a function's last instruction, so the return address may be in the next.
    bits = read_unwind_rule(tables_for(return_address - 1), return_address - 1).bits() | kPresent;
    const Locked locked(lock_);
    if (all_.find(hash) == 0 && all_.reserve()) all_.insert(hash, bits);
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

}  // namespace peakmark::probe
