#pragma once

#include <cstdint>
#include <optional>

namespace peakmark {

struct Limits {
  std::optional<double> timeout_seconds;
  std::optional<std::int64_t> heap_bytes;    ///< For each process. Needs the probe.
  std::optional<std::int64_t> rss_bytes;     ///< For the whole tree.
  std::optional<std::int64_t> device_bytes;  ///< For each process, over all its devices.

  [[nodiscard]] bool has_memory_limit() const { return heap_bytes || rss_bytes || device_bytes; }
  [[nodiscard]] bool any() const { return timeout_seconds || has_memory_limit(); }
};

}  // namespace peakmark
