#pragma once

#include <cstdint>

#include "probe/base/growing_array.hpp"
#include "record/record.hpp"

namespace peakmark::probe {

/// Lists the live large blocks and mappings in the record, so that peakmark can find their pages.
class ExtentList {
 public:
  /// Returns a handle, or 0 when the record is full.
  std::uint32_t add(const record::Extent& extent);
  void remove(std::uint32_t handle);

 private:
  [[nodiscard]] record::Extent& slot(std::uint32_t handle) const;
  std::uint32_t new_handle();

  Lock lock_;
  GrowingArray<record::Extents*> chunks_;
  std::uint32_t count_ = 0;
  std::uint32_t first_unused_ = 0;  ///< Unused slots are chained through their `site`.
};

inline constinit ExtentList extents;

}  // namespace peakmark::probe
