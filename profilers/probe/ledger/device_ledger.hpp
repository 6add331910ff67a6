#pragma once

#include <cstdint>

#include "probe/base/hash_index.hpp"
#include "probe/ledger/block_sizes.hpp"
#include "probe/ledger/threads.hpp"
#include "record/device_calls.hpp"

namespace peakmark::probe {

/// Device, pinned and managed memory. A driver's call costs microseconds, so one lock will do.
class DeviceLedger {
 public:
  struct Peaks {
    std::int64_t device_bytes;
    std::int64_t pinned_bytes;
    std::int64_t managed_bytes;
  };

  /// Sets the bytes aside, unless that would pass the limit.
  bool admit(record::DeviceRequest& request);
  void withdraw(record::DeviceRequest& request);
  record::DeviceBlock gain(Thread& thread, record::DeviceRequest& request, SiteId site);
  void lose(Thread& thread, const record::DeviceBlock& block);
  /// With what other threads have been promised.
  std::int64_t live_bytes(record::Memory memory);
  /// Those since the last phase mark.
  Peaks end_stretch();

 private:
  record::Device* entry_for(const record::DeviceIdentity& identity);

  Lock lock_;
  std::uint64_t promised_bytes_ = 0;
  HashIndex numbers_;
  GrowingArray<record::Device*> entries_;
  std::uint32_t count_ = 0;
};

inline constinit DeviceLedger device_ledger;

/// GpuRuntime bits. A forked child keeps its parent's hooks, so this outlives a fork.
inline constinit std::uint32_t attached_runtimes = 0;

}  // namespace peakmark::probe
