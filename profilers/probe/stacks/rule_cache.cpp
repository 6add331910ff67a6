#include "probe/stacks/rule_cache.hpp"

#include "probe/linking/find_module.hpp"
#include "probe/linking/loaded_module.hpp"
#include "probe/stacks/eh_frame.hpp"

namespace peakmark::probe {
namespace {

UnwindTables tables_for(std::uintptr_t instruction) {
  dl_find_object found;
  if (!find_module(reinterpret_cast<void*>(instruction), found)) return {};
  AddressRange range{reinterpret_cast<std::uintptr_t>(found.dlfo_map_start),
                     reinterpret_cast<std::uintptr_t>(found.dlfo_map_end)};
  // Of a program with gaps between its segments, the loader gives only the one with the code.
  if (!range.contains(found.dlfo_eh_frame)) range = LoadedModule(found).range();
  if (!range.contains(found.dlfo_eh_frame)) return {};
  return {{reinterpret_cast<const char*>(range.begin), range.end - range.begin},
          reinterpret_cast<std::uintptr_t>(found.dlfo_eh_frame)};
}

bool is_in_loader(std::uintptr_t address) {
  dl_find_object found;
  return find_module(reinterpret_cast<void*>(address), found) &&
         LoadedModule(found).file_name().starts_with("ld-linux");
}

UnwindRule rule_for_return_to(const UnwindTables& tables, std::uintptr_t address) {
  // The call may be a function's last instruction, so the return address may be in the next.
  const UnwindRule rule = read_unwind_rule(tables, address - 1);
  if (rule.kind() != UnwindRule::kUnknown) return rule;
  // The loader's entry, which runs the libraries' constructors, has no table.
  if (is_in_loader(address)) return UnwindRule(UnwindRule::kOutermost);
  // No call made it: makecontext starts a stack with a return to the start of a function.
  const std::optional<FunctionUnwindInfo> next = find_unwind_info(tables, address);
  return next && next->start == address ? UnwindRule(UnwindRule::kOutermost) : rule;
}

}  // namespace

UnwindRule RuleCache::look_further(std::uintptr_t return_address) {
  constexpr std::uint32_t kPresent = 1U << UnwindRule::kBits;
  const std::uint64_t hash = mix(kHashSeed, return_address);
  std::uint32_t bits = all_.find(hash);
  const UnwindTables tables = bits == 0 ? tables_for(return_address - 1) : UnwindTables{};
  // There is no end to the addresses without tables: a wrong guess can take any word for one.
  if (tables.header != 0) {
    bits = rule_for_return_to(tables, return_address).bits() | kPresent;
    const Locked locked(lock_);
    if (all_.find(hash) == 0 && all_.reserve()) all_.insert(hash, bits);
  }
  bits &= ~kPresent;
  if (load(recent_mask_) == 0) {
    constexpr std::size_t kFewLookups = 4096;
    if (add_to(first_lookups_, 1) < kFewLookups) return UnwindRule(bits);
    store(recent_mask_, kRecentCount - 1);
  }
  const std::uint64_t tag = return_address / kRecentCount;
  // The first word stays empty, for a thread that has read the old mask.
  if (tag >> (64 - UnwindRule::kBits) == 0 && return_address % kRecentCount != 0) {
    store(recent_[return_address % kRecentCount], tag << UnwindRule::kBits | bits);
  }
  return UnwindRule(bits);
}

void RuleCache::clear() {
  const Locked locked(lock_);
  all_.clear();
  for (std::uint64_t& word : std::span(recent_).first(load(recent_mask_) + 1)) {
    if (load(word) != 0) store(word, 0);
  }
}

}  // namespace peakmark::probe
