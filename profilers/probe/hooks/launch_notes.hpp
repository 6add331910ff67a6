// What the hooks that the probe shares with the guard need from either.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "record/record.hpp"

namespace peakmark::probe {

/// Links the hooks and reads the settings. A hook may be called before the constructor.
void ensure_started();

/// Records that process `pid` is to become a program. With a null path it only takes the last look
/// at the RSS. Returns null if nothing was recorded.
record::Launch* note_launch(pid_t pid, std::int64_t time_ns, const char* path);

/// Before and after the calling thread names itself.
void expect_thread_name();
void note_own_thread_name(const char* name);

/// Records how the shell of `system` or `pclose` ended, and gives the status back.
int note_shell_status(int status);

}  // namespace peakmark::probe
