#include "probe/base/residency.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include "probe/base/proc_text.hpp"
#include "probe/base/record_file.hpp"

namespace peakmark::probe {

std::int64_t kernel_rss_mark() {
  // The mark is the whole process's either way, and this does not visit every thread.
  rusage usage{};
  system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
  return usage.ru_maxrss * 1024;
}

void note_rss_mark() {
  record::Residency& residency = record_file.header().residency;
  const std::int64_t mark = kernel_rss_mark();
  if (mark <= residency.inherited_mark || mark <= load(residency.last_mark)) return;
  const std::int64_t program_bytes = mark - load(residency.probe_bytes);
  raise_to(residency.program_peak_bytes, program_bytes);
  raise_to(residency.sampled_peak_bytes, program_bytes);
  raise_to(residency.last_mark, mark);
}

void note_last_rss_mark() {
  note_rss_mark();
  record::Residency& residency = record_file.header().residency;
  if (load(residency.last_mark) != 0) return;
  // An earlier image's mark hides this one's, which only the slower file has.
  const std::int64_t mark = ProcText<1024>("/proc/self/status").number_after("VmHWM:") * 1024;
  raise_to(residency.program_peak_bytes, mark - load(residency.probe_bytes));
}

void add_probe_share(std::size_t bytes) {
  note_rss_mark();
  add_to(record_file.header().residency.probe_bytes, static_cast<std::int64_t>(bytes));
}

void keep_from_children(void* start, std::size_t bytes) {
  system_call(SYS_madvise, start, bytes, MADV_DONTFORK);
}

}  // namespace peakmark::probe
