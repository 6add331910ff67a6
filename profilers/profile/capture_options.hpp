#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profile/allocator.hpp"
#include "profile/block.hpp"
#include "profile/limits.hpp"

namespace peakmark {

enum class ProbeMode {
  off,     ///< Only what the kernel counts: RSS, time and I/O.
  counts,  ///< Also the heap and mappings.
  stacks,  ///< Also who allocated them.
};

struct CaptureOptions {
  std::vector<std::string> command;                ///< Looked up in PATH; no shell is involved.
  std::filesystem::path directory;                 ///< Empty for the current one.
  std::map<std::string, std::string> environment;  ///< Added to peakmark's own.
  Allocator allocator;
  ProbeMode probe = ProbeMode::counts;
  Limits limits;
  /// If it is set, a Google Benchmark's first timed loop is measured too, and runs this often on
  /// each thread. 0 leaves that to the library.
  std::optional<std::int64_t> loop_iterations;
  /// Patterns for the functions, source files and libraries that blame must also pass over.
  std::vector<std::string> wrappers;
  /// An attached command shares peakmark's input, output and terminal, and gets its signals.
  /// Any other has only `inputs`, only the end of its output is kept, and an interrupt ends it.
  bool is_attached = false;
  /// For each of these descriptors of the command, the one of peakmark's that takes its place.
  std::map<int, int> inputs;
  /// Whether what outlives the command is ended too, or else left running.
  bool ends_daemons = false;
  /// If it is set, what `recover_capture` needs is kept in this folder while the command runs.
  std::filesystem::path recovery_folder;
  /// Whether the sites' sizes are kept over time, if there are stacks.
  bool has_timelapse = false;
  /// Called about ten times a second while the command runs.
  std::function<void()> on_progress;
  /// Called at each sample, with the time since the start, the footprint and its peak so far.
  std::function<void(double seconds, std::int64_t bytes, std::int64_t peak_bytes)> on_footprint;
  /// If it is set, the job can have blocks of its code measured. It gives what the job is told.
  std::function<std::string(std::string_view request, const MeasuredBlock&)> answer_block;
  /// Without it, a command that exits gets only its outcome, and no time goes on naming stacks.
  bool needs_profile = true;
};

}  // namespace peakmark
