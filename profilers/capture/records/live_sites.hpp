#pragma once

#include <cstdint>
#include <vector>

#include "capture/records/record_folder.hpp"

namespace peakmark {

/// Follows what the sites of one record hold, while its probe goes on writing. It reads the file
/// and does not map it, since pages that peakmark shared would lower the job's PSS.
class LiveSites {
 public:
  struct Reading {
    std::uint32_t site = 0;  ///< 0 has the bytes that no site has published.
    Memory memory = Memory::heap;
    std::int64_t bytes = 0;
    std::int64_t bytes_before = 0;   ///< At the previous reading.
    std::int64_t highest_bytes = 0;  ///< Since then.
  };

  /// Reads each entry once, so its cost in all is the same however often it is called.
  void find_new_sites(const LiveRecord& live);
  /// Those that have held anything since the last call. An image that has ended holds nothing.
  [[nodiscard]] std::vector<Reading> take(const LiveRecord& live);

 private:
  struct Known {
    std::uint64_t offset;
    std::int64_t bytes;
  };

  std::uint64_t walked_bytes_ = sizeof(record::Header);
  std::vector<Known> sites_;
  PerMemory<std::int64_t> unpublished_bytes_{};
};

}  // namespace peakmark
