#pragma once

#include <cstdint>

#include "probe/base/node_map.hpp"
#include "probe/ledger/block_sizes.hpp"
#include "probe/ledger/bundles.hpp"
#include "probe/ledger/threads.hpp"
#include "probe/linking/loaded_module.hpp"

namespace peakmark::probe {

/// The pages that the program itself has mapped, as intervals. Accessible ones are listed, and
/// count if they are anonymous. The caller holds `lock` for each change, and passes whole pages.
class MappedLedger {
 public:
  struct Interval {
    std::uintptr_t end = 0;
    bool is_accessible = false;
    bool is_counted = true;
    bool is_listed = true;
    bool is_new_shared = false;  ///< A file in memory that was empty when it was mapped.
    BundleId bundle = 0;  ///< The module whose allocator may have reserved it outside any hook.
    SiteId site = 0;
    std::uint32_t extent = 0;
  };

  /// `kind` gives all but the interval's place.
  void map(Thread& thread, AddressRange pages, const Interval& kind);
  void unmap(Thread& thread, AddressRange pages);
  /// Pages that become accessible are charged to `site`.
  void protect(Thread& thread, AddressRange pages, bool is_accessible, SiteId site);
  /// The first interval that overlaps, or null.
  [[nodiscard]] const Interval* find(AddressRange pages);

  template <class Visit>
  void for_each(Visit visit) {
    for (const auto& [begin, interval] : *by_begin_.operator->()) visit(begin, interval);
  }

  Lock lock;

 private:
  bool prepare();
  void split_at(std::uintptr_t address);

  NodeMap<std::uintptr_t, Interval> by_begin_;
};

}  // namespace peakmark::probe
