#pragma once

#include <cstdint>

#include "probe/base/growing_array.hpp"
#include "probe/base/record_file.hpp"

namespace peakmark::probe {

/// Lists the live large blocks and mappings in the record, so that peakmark can find their pages.
class ExtentList {
 public:
  /// Returns a handle, or 0 when the record is full.
  std::uint32_t add(const record::Extent& extent) {
    const Locked locked(lock_);
    std::uint32_t handle = first_unused_;
    if (handle != 0 && handle <= count_) {
      first_unused_ = slot(handle).site;
    } else if (reserve_slot()) {
      handle = ++count_;
    } else {
      record_file.note_lost(record::Kind::extents);
      return 0;
    }
    record::Extent& listed = slot(handle);
    listed = {.address = extent.address, .bytes = 0, .site = extent.site, .memory = extent.memory};
    store(listed.bytes, extent.bytes);
    return handle;
  }

  void remove(std::uint32_t handle) {
    if (handle == 0) return;
    const Locked locked(lock_);
    store(slot(handle).bytes, 0);
    slot(handle).site = first_unused_;
    first_unused_ = handle;
  }

 private:
  static constexpr std::uint32_t kPerChunk = record::Extents::kCount;
  static constexpr record::Extents kEmptyChunk{};

  [[nodiscard]] record::Extent& slot(std::uint32_t handle) const {
    return chunks_[(handle - 1) / kPerChunk]->of[(handle - 1) % kPerChunk];
  }

  bool reserve_slot() {
    const std::size_t index = count_ / kPerChunk;
    if (chunks_[index] == nullptr && chunks_.reserve(index)) {
      chunks_.set(index, record_file.append(kEmptyChunk));
    }
    return chunks_[index] != nullptr;
  }

  Lock lock_;
  GrowingArray<record::Extents*> chunks_;
  std::uint32_t count_ = 0;
  std::uint32_t first_unused_ = 0;  ///< Unused slots are chained through their `site`.
};

}  // namespace peakmark::probe
