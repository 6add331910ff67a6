// The probe's share of the process's resident memory. It is exact because the probe makes its
// pages resident when it takes them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace peakmark::probe {

/// The kernel's high-water mark of resident bytes.
std::int64_t kernel_rss_mark();

/// Raises the program's peak to the kernel's mark, less the probe's share.
void note_rss_mark();
/// For the last chance before the image ends.
void note_last_rss_mark();

/// Call before touching the pages, so that the program is never charged for them.
void add_probe_share(std::size_t bytes);

/// A forked child starts a record of its own, so it needs none of these pages.
void keep_from_children(void* start, std::size_t bytes);

}  // namespace peakmark::probe
