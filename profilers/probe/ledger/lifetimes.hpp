#pragma once

#include <array>
#include <cstdint>

#include "probe/base/growing_array.hpp"
#include "probe/base/lock.hpp"
#include "probe/ledger/block_sizes.hpp"
#include "record/record.hpp"

namespace peakmark::probe {

/// When each site held memory. It puts every change in one order, under one lock, so it is only
/// on when peakmark asks for it.
class LifetimeLedger {
 public:
  void change(SiteId site, record::Memory memory, std::int64_t bytes);

 private:
  record::Lifetime* entry_for(SiteId site);

  alignas(64) Lock lock_;
  std::int64_t tick_ = 0;
  std::array<std::int64_t, record::kMemoryKinds> total_bytes_{};
  GrowingArray<record::Lifetime*> entries_;
};

inline constinit LifetimeLedger lifetime_ledger;

}  // namespace peakmark::probe
