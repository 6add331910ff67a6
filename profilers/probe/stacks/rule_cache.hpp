#pragma once

#include <array>
#include <cstdint>

#include "probe/base/hash_index.hpp"
#include "probe/base/lock.hpp"
#include "probe/stacks/unwind_rule.hpp"

namespace peakmark::probe {

/// Unwind rules by return address. One word holds a rule and the rest of its address, so the
/// usual lookup is a single load.
class RuleCache {
 public:
  [[gnu::always_inline]] UnwindRule rule_at(std::uintptr_t return_address) {
    const std::uint64_t word = load(recent_[return_address & load(recent_mask_)]);
    if (word >> UnwindRule::kBits != return_address / kRecentCount) [[unlikely]] {
      return look_further(return_address);
    }
    return UnwindRule(static_cast<std::uint32_t>(word));
  }

  /// When a library is unloaded, other code may take its addresses.
  void clear();

 private:
  static constexpr std::size_t kRecentCount = 1U << 14;

  UnwindRule look_further(std::uintptr_t return_address);

  /// Static, so that they outlive a fork: the child has the same code. The table is left empty, and
  /// its pages untouched, until the process has looked up more than a short command does.
  static inline constinit std::uintptr_t recent_mask_ = 0;
  static inline constinit std::array<std::uint64_t, kRecentCount> recent_{};
  Lock lock_;
  HashIndex all_;
  std::size_t first_lookups_ = 0;
};

extern constinit RuleCache& rule_cache;

}  // namespace peakmark::probe
