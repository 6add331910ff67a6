#pragma once

#include <cstdint>

#include "base/proc_files.hpp"
#include "capture/records/record_folder.hpp"

namespace peakmark {

/// One process at one sample.
struct Running {
  int pid = 0;
  int parent_pid = 0;
  const LiveRecord* live = nullptr;  ///< Valid until the next sample.
  bool is_fork = false;   ///< It has not called exec, so it may share its parent's pages.
  ResidentMemory memory;  ///< As the kernel counts it.
  // Without the probe's share.
  std::int64_t anon_bytes = 0;
  std::int64_t file_bytes = 0;

  [[nodiscard]] std::int64_t rss_bytes() const { return anon_bytes + file_bytes; }
  /// If so, what was read of its mappings since the sample was whole.
  [[nodiscard]] bool is_still_there() const {
    return resident_memory_of(memory.thread_id).value_or(ResidentMemory()).thread_id ==
           memory.thread_id;
  }
  /// Its part of the footprint if it shared nothing, apart from the next.
  [[nodiscard]] std::int64_t held_bytes() const { return anon_bytes + memory.swap_bytes; }
  [[nodiscard]] std::int64_t kernel_bytes() const {
    // A stack of 16 KiB, and the kernel's structures. /proc has no figure for them.
    constexpr std::int64_t kThreadBytes = 24 << 10;
    return memory.page_table_bytes + memory.threads * kThreadBytes;
  }
};

}  // namespace peakmark
