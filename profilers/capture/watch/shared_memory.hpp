#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "base/clock.hpp"
#include "capture/watch/running.hpp"
#include "capture/watch/tmpfs.hpp"
#include "capture/watch/write_credit.hpp"

namespace peakmark {

/// The shared memory and the files in a tmpfs that a job has written, each counted once.
///
/// What a file gains is surely the job's once that is seen with it open or mapped for writing. The
/// rest of a changed file may be someone else's, and counts only as far as there is WriteCredit.
/// Of memory with no file to ask, the pages that are mapped are sure. So are those that a process
/// left behind, if the probes say that none was given back since. Otherwise they count only as far
/// as the machine's shared memory has grown.
class SharedMemory {
 public:
  /// By their number, 512 to an entry.
  using PageSet = std::map<std::uint64_t, std::bitset<512>>;

  struct Object {
    std::string name;
    std::int64_t bytes = 0;  ///< Those that are sure, and at the end of a scan all that count.
    std::int64_t unsure_bytes = 0;
    std::optional<std::int64_t>
        earlier_bytes;  ///< What a file had before the job came to write it.
    bool has_file = true;
    std::int64_t closed_bytes = 0;  ///< What it had when it last had one.
    std::map<int, PageSet> mapped;  ///< By process.
    PageSet left_behind;            ///< By those that have ended or unmapped it.
  };

  /// Make it before the job starts.
  explicit SharedMemory(const RecordFolder& records);

  /// `ended_written_bytes` is what the processes that have ended wrote to anything but a disk.
  std::int64_t update(std::span<const Running> running, std::int64_t ended_written_bytes,
                      const std::optional<MachineCounters>& machine);
  /// Makes the next update scan, and earlier peaks no longer a reason to scan less often.
  void start_afresh() { is_afresh_ = true; }
  [[nodiscard]] const std::map<FileId, Object>& objects() const { return objects_; }

 private:
  using Objects = std::map<FileId, Object>;

  void add_file(const TmpfsFile& file, bool is_held, Objects& found);
  void add_mappings(const Running& process, Objects& found);
  void count_unsure(Objects& found);
  void scan(std::span<const Running> running);

  const RecordFolder& records_;
  std::int64_t start_ns_ = now_ns(CLOCK_REALTIME_COARSE);
  Tmpfs tmpfs_;
  WriteCredit credit_;
  std::map<FileId, std::int64_t> bytes_at_start_;
  Objects objects_;
  bool has_removed_pages_ = false;
  bool may_remove_pages_ = true;
  std::int64_t bytes_ = 0;
  std::int64_t highest_bytes_ = 0;
  std::optional<MachineCounters> machine_at_start_ = machine_counters();
  std::int64_t machine_rise_ = 0;  ///< Of its shared memory, since the start.
  std::int64_t machine_rise_at_scan_ = 0;
  std::int64_t mapped_bytes_at_scan_ = 0;
  std::int64_t credit_at_scan_ = 0;
  std::int64_t scan_ns_ = 0;
  bool is_afresh_ = false;
  Pacer scan_pacer_{200, 20 * kMillisecondNs};
  Pacer growth_pacer_{10, 20 * kMillisecondNs};
  Pacer search_pacer_{400, 20 * kMillisecondNs};
};

}  // namespace peakmark
