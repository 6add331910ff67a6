#pragma once

#include <cstdint>

#include "probe/base/node_map.hpp"
#include "probe/ledger/block_sizes.hpp"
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
    SiteId site = 0;
    std::uint32_t extent = 0;
  };

  void map(Thread& thread, AddressRange pages, bool is_accessible, bool is_counted, SiteId site);
  void unmap(Thread& thread, AddressRange pages);
  /// Pages that become accessible are charged to `site`.
  void protect(Thread& thread, AddressRange pages, bool is_accessible, SiteId site);
  /// The first interval that overlaps, or null.
  [[nodiscard]] const Interval* find(AddressRange pages);

  Lock lock;

 private:
  bool prepare();
  void split_at(std::uintptr_t address);

  NodeMap<std::uintptr_t, Interval> by_begin_;
};

}  // namespace peakmark::probe
