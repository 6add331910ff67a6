#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "base/clock.hpp"
#include "capture/watch/block_meter.hpp"
#include "capture/watch/footprint.hpp"
#include "capture/watch/peak_pacer.hpp"
#include "capture/watch/samples.hpp"
#include "capture/watch/site_watch.hpp"
#include "profile/capture_options.hpp"

namespace peakmark {

/// Looks at a running tree from outside: at /proc, and at the headers of the records.
class Sampler {
 public:
  /// Make it before the command starts.
  Sampler(const CaptureOptions& options, const RecordFolder& records);

  /// `seconds` are since the command started. `ended_written_bytes` is what the processes that have
  /// ended wrote to anything but a disk.
  void sample(const std::map<int, Lineage>& members, double seconds,
              std::int64_t ended_written_bytes);
  /// Finds what the processes share, if that could make a new peak and can be afforded, and then
  /// calls `sample_again`.
  void look_at_sharing(const std::function<void()>& sample_again);
  /// Finds who holds the pages, near a new peak. Returns true if there is a new snapshot.
  bool look_at_holders(double seconds);
  /// Notes what each site holds, if that can be afforded or the job has ended.
  void look_at_sites(double seconds, bool is_last);
  /// With the kernel's mark over all the processes, once they have ended.
  void finish(std::int64_t mark_bytes, double seconds);

  /// Spares no cost to find who holds what now, since the job is waiting for that.
  [[nodiscard]] Look look_closely(const std::function<void()>& sample_again);

  Samples samples;
  std::map<int, BlockMeter> blocks;  ///< Those that are running. Each follows every sample.

 private:
  struct Seen {
    std::size_t index = 0;  ///< Into `samples.processes`.
    bool is_fork = false;
    bool has_own_memory = false;
    std::int64_t mark_bytes = 0;
    std::int64_t bytes_when_named = 0;
  };

  void sample_process(int pid, const Lineage& lineage, TimelinePoint& point);
  void sample_whole_rss(int pid, SampledProcess& process, const LiveRecord* live);
  FootprintMeter::Reading sample_footprint(std::int64_t ended_written_bytes, TimelinePoint& point);
  void leave_out_others_lazy_frees(MachineCounters& machine);
  void raise_footprint(std::int64_t bytes);
  void watch_for_kills(const std::optional<MachineCounters>& machine);
  [[nodiscard]] Snapshot snapshot_of(const std::vector<ProcessPages>& processes);
  [[nodiscard]] Look look_of(const std::vector<ProcessPages>& processes);
  /// Returns false if it says less than the one before.
  bool take_snapshot(const std::vector<ProcessPages>& processes);
  void look_for_blocks();
  [[nodiscard]] bool can_afford_a_look(const Pacer& pacer) const;
  void keep_breakdown(const ProcessPages& pages, double seconds);

  const CaptureOptions& options_;
  const RecordFolder& records_;
  std::map<int, Seen> seen_;  ///< The living.
  std::vector<Running> running_;
  FootprintMeter meter_;
  SharedMemory shared_;
  std::int64_t shared_bytes_ = 0;
  std::int64_t shared_bytes_in_snapshot_ = 0;
  decltype(Snapshot::site_of_file) site_of_file_;  ///< As of the last snapshot of any kind.
  OomWatch oom_watch_;
  SiteWatch site_watch_;
  std::int64_t start_ns_ = now_ns();
  std::int64_t start_cpu_ns_ = now_ns(CLOCK_THREAD_CPUTIME_ID);
  std::int64_t last_sample_ns_ = start_ns_;
  std::int64_t settled_ns_ = 0;  ///< When the job last waited for a look.
  std::int64_t machine_lazy_bytes_ = 0;
  std::int64_t own_lazy_bytes_ = 0;
  std::int64_t lazy_credit_bytes_ = 0;
  std::int64_t probe_bytes_ = 0;  ///< The probes' anonymous memory at the last sample.
  std::int64_t largest_bytes_ = 0;
  Pacer sharing_pacer_;
  std::int64_t hidden_bytes_ = 0;
  bool are_hints_trusted_ = true;
  Pacer holders_pacer_;
  Pacer blocks_pacer_{10, 40 * kMillisecondNs};
  PeakPacer snapshot_moments_;
  PeakPacer breakdown_moments_;
};

}  // namespace peakmark
