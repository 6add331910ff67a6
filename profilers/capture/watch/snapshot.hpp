#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "capture/watch/process_pages.hpp"
#include "capture/watch/shared_memory.hpp"

namespace peakmark {

/// Who held the footprint at one moment, with sites still as numbers.
struct Snapshot {
  /// Plain, so that it can be saved as it is.
  struct Row {
    ImageId image;
    Holding kind = Holding::line;
    std::uint32_t site = 0;
    std::uint32_t name = 0;  ///< An index into `names`.
    std::uint32_t is_shared_memory = 0;
    std::int64_t bytes = 0;
    std::int64_t requested_bytes = 0;
    std::int64_t gained_bytes = 0;  ///< Since the snapshot before.
  };

  std::int64_t footprint_bytes = 0;
  bool was_rising = false;
  std::int64_t inherited_bytes =
      0;  ///< Shared by forks, and so in no row unless the parent has it.
  std::vector<Row> rows;
  std::vector<std::string> names{1};
  std::map<FileId, std::pair<ImageId, std::uint32_t>> site_of_file;  ///< The first to map each.

  /// A page that forks share goes to the process that allocated it.
  void add_process(const ProcessPages& pages, std::int64_t lazy_bytes);
  /// In place of what it had. It costs little, so it can follow every new peak.
  void set_shared_memory(const SharedMemory& shared);
  /// For a rise that no sample saw.
  void grow_shared_memory(std::int64_t bytes);
  void note_gains_since(const Snapshot& earlier);
  /// Less than the footprint if memory was given back while the snapshot was taken.
  [[nodiscard]] std::int64_t found_bytes() const;
};

}  // namespace peakmark
