#pragma once

#include "probe/base/slots.hpp"
#include "probe/base/sparse_array.hpp"
#include "probe/ledger/block_sizes.hpp"

namespace peakmark::probe {

/// The totals of the few sites that have published their bytes.
class SiteTotals {
 public:
  /// Null until the site has one.
  [[nodiscard]] record::SiteTotal* operator[](SiteId site) const { return totals_[site]; }

  [[nodiscard]] Memory memory_of(SiteId site) const {
    return totals_[site] != nullptr ? totals_[site]->memory : Memory::heap;
  }

  /// Null when out of memory.
  record::SiteTotal* add(SiteId site, Memory memory) {
    const Locked locked(lock_);
    if (totals_[site] != nullptr) return totals_[site];
    const bool has_room = totals_.reserve(site) && in_order_.reserve(count_);
    record::SiteTotal* const total = has_room ? slots_.take() : nullptr;
    if (total == nullptr) return nullptr;
    total->memory = memory;
    store(total->site, site);
    totals_.set(site, total);
    in_order_.set(count_, total);
    store(count_, count_ + 1);
    return total;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t index = 0; index < load(count_); ++index) visit(*in_order_[index]);
  }

 private:
  SparseArray<record::SiteTotal*> totals_;
  GrowingArray<record::SiteTotal*> in_order_;
  std::size_t count_ = 0;
  Lock lock_;
  Slots<record::SiteTotals> slots_;
};

}  // namespace peakmark::probe
