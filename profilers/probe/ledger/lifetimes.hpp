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
  void read_setting(char* const* environment);
  /// Keeps the setting.
  void forget_parent();

  /// How far a tally may move before it is published. Lifetimes need every change.
  [[nodiscard]] std::int64_t publish_bytes() const { return publish_bytes_; }
  [[nodiscard]] bool is_on() const { return publish_bytes_ == 0; }

  void change(SiteId site, record::Memory memory, std::int64_t bytes);

 private:
  record::Lifetime* entry_for(SiteId site);

  std::int64_t publish_bytes_ = record::kPublishBytes;
  alignas(64) Lock lock_;
  std::int64_t tick_ = 0;
  std::array<std::int64_t, record::kMemoryKinds> total_bytes_{};
  GrowingArray<record::Lifetime*> entries_;
};

inline constinit LifetimeLedger lifetime_ledger;

}  // namespace peakmark::probe
