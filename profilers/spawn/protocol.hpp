// What peakmark and its launcher say to each other, over a socket that keeps messages whole.
// peakmark sends an int: a signal to pass on, or kLeaveRunning.
#pragma once

#include <cstdint>

namespace peakmark::spawn {

/// The launcher's arguments. After them come `NAME=value` entries, `--`, and the command.
enum Argument {
  kSocket = 1,
  kOutputReader,  ///< The two ends of a pipe for the command's output; -1 if it is attached.
  kOutputWriter,
  kDirectory,         ///< May be empty.
  kRecordFolder,      ///< Removed if peakmark dies. May be empty.
  kEndsWithPeakmark,  ///< 1 if the tree is killed then, or else 0.
  kFirstVariable,
};

inline constexpr int kLeaveRunning = 0;

enum class Event : std::int32_t { started, cannot_enter, cannot_start, ended };

struct Report {
  Event event;
  std::int32_t pid;
  std::int32_t status;   ///< As waitpid gives it, or else an errno.
  std::int64_t time_ns;  ///< CLOCK_MONOTONIC.
  // Of a process that has ended, and all that it waited for. Negative if unknown.
  std::int64_t peak_rss_bytes;
  std::int64_t cpu_ns;
  std::int64_t read_bytes;
  std::int64_t written_bytes;
  std::int64_t stored_bytes;  ///< What went, or is to go, to a disk.
};

}  // namespace peakmark::spawn
