#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"
#include "capture/records/live_blocks.hpp"
#include "capture/records/recorded.hpp"

namespace peakmark {

/// A word that the probe shares. The program may have written anything there.
[[nodiscard]] inline std::int64_t as_bytes(std::int64_t value) {
  return std::clamp<std::int64_t>(value, 0, std::int64_t{1} << 47);
}
[[nodiscard]] inline std::int64_t bytes_in(std::int64_t& word) {
  return as_bytes(std::atomic_ref(word).load());
}

/// The record of an image that may still be running.
struct LiveRecord {
  struct Unmap {
    void operator()(record::Header* mapping) const;
  };

  std::filesystem::path path;
  ImageId id;       ///< From the file's name, which the program cannot overwrite.
  Descriptor file;  ///< The job may remove the folder.
  std::unique_ptr<record::Header, Unmap> header;  ///< Shared with the probe.
  std::uint64_t file_bytes = 0;
  std::optional<std::int64_t> end_ns;

  [[nodiscard]] std::optional<LiveBlocks> read_blocks(bool with_histories) const;
};

/// Watches the folders into which the probes write. The record of an image that has ended joins the
/// others in one file, and is read only at the end: until then it would take the job's memory.
class RecordFolder {
 public:
  /// Records go into `kept`, where they outlive peakmark, unless it is empty or cannot hold them.
  RecordFolder(std::filesystem::path scratch, std::filesystem::path kept);

  /// Finds new records, and marks those that have ended.
  void refresh(std::int64_t time_ns);
  [[nodiscard]] const std::map<ImageId, LiveRecord>& live() const { return live_; }
  /// The latest of a process that has not ended, or null.
  [[nodiscard]] const LiveRecord* current(int pid) const;
  /// The one that a text of /proc/PID/maps lists, or null.
  [[nodiscard]] const LiveRecord* listed_in(std::string_view maps) const;
  /// Whether a path is in one of the folders.
  [[nodiscard]] bool has_path(std::string_view path) const;
  void pack_ended();
  /// Those that still run count as ended at that time.
  [[nodiscard]] Recorded read_all(std::int64_t time_ns, const record::Key& key) const;

 private:
  void spare_kept_disk();

  std::vector<std::filesystem::path> folders_;  ///< The scratch folder is first.
  std::vector<Descriptor> packs_;               ///< The last is in use.
  std::map<ImageId, LiveRecord> live_;
};

/// Reads what a RecordFolder left in `kept`. Commands are unknown, so their programs stand in.
[[nodiscard]] Recorded read_kept_records(const std::filesystem::path& kept, std::int64_t time_ns);

}  // namespace peakmark
