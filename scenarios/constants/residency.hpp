#pragma once

#include <cstdint>
#include <optional>

namespace peakmark::constants {

/// This process's RSS at one instant. A figure is empty if the kernel does not give it.
struct Residency {
  std::optional<std::int64_t> anonymous_bytes;
  std::optional<std::int64_t>
      file_bytes;  ///< With shared memory, which is what a file on tmpfs is.
};

[[nodiscard]] Residency residency_now();

}  // namespace peakmark::constants
