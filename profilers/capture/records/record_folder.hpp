#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/records/call_tree.hpp"
#include "capture/records/image.hpp"

namespace peakmark {

/// The record of an image that may still be running.
struct LiveRecord {
  struct Unmap {
    void operator()(record::Header* header) const;
  };

  std::filesystem::path path;
  // From the file's name, which the program cannot overwrite.
  int pid = 0;
  std::int64_t start_ns = 0;
  std::unique_ptr<record::Header, Unmap> header;  ///< Shared with the probe.
  bool has_ended = false;

  [[nodiscard]] std::optional<Image> read() const;
};

/// Watches the folder into which the probes write. It reads and removes each record as soon as its
/// image has ended, so that a long job does not fill the folder.
class RecordFolder {
 public:
  /// By process id, then start.
  using Records = std::map<std::pair<int, std::int64_t>, LiveRecord>;

  explicit RecordFolder(std::filesystem::path path);

  /// Finds new records, and marks those that have ended.
  void refresh();
  [[nodiscard]] const Records& live() const { return live_; }
  /// The latest of a process that has not ended, or null.
  [[nodiscard]] const LiveRecord* current(int pid) const;
  /// The one that a text of /proc/PID/maps lists, or null.
  [[nodiscard]] const LiveRecord* listed_in(std::string_view maps) const;
  void retire_ended(std::int64_t time_ns);
  void retire_all(std::int64_t time_ns);

  std::vector<Image> images;
  std::vector<record::UnrecordedFork> unrecorded_forks;  ///< Read by retire_all.
  CallTree calls;

 private:
  std::filesystem::path path_;
  Records live_;
};

}  // namespace peakmark
