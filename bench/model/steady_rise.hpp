#pragma once

#include <optional>
#include <span>

namespace peakmark {

struct SizeAt {
  double seconds = 0;
  double bytes = 0;
};

struct SteadyRise {
  SizeAt end;  ///< Before any clean-up.
  double bytes_per_second = 0;
};

/// Whether a size, given in time order, was still rising at its end as a leak does. It goes by the
/// floor: the bytes that were never given back. A job that has ended may have cleaned up at last.
[[nodiscard]] std::optional<SteadyRise> find_steady_rise(std::span<const SizeAt> sizes,
                                                         double least_bytes, bool has_ended);

}  // namespace peakmark
