#pragma once

#include <cstdint>
#include <optional>

namespace peakmark {

struct Limits {
  std::optional<double> timeout_seconds;
  std::optional<std::int64_t> heap_bytes;    ///< For each process. Needs the probe.
  std::optional<std::int64_t> rss_bytes;     ///< For the whole tree.
  std::optional<std::int64_t> device_bytes;  ///< For each process, over all its devices.
  std::optional<std::int64_t> footprint_bytes;

  /// Whether peakmark enforces one by watching, which takes more frequent samples.
  [[nodiscard]] bool has_watched_limit() const { return rss_bytes || footprint_bytes; }
  [[nodiscard]] bool has_memory_limit() const {
    return heap_bytes || device_bytes || has_watched_limit();
  }
  [[nodiscard]] bool any() const { return timeout_seconds || has_memory_limit(); }
};

}  // namespace peakmark
