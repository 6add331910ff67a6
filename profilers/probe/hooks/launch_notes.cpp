#include "probe/hooks/launch_notes.hpp"

#include "probe/base/record_file.hpp"
#include "probe/base/residency.hpp"
#include "probe/process/process.hpp"

namespace peakmark::probe {

void ensure_started() { const ProcessScope scope; }

record::Launch* note_launch(pid_t pid, std::int64_t time_ns, const char* path) {
  const ProcessScope scope;
  if (!scope.is_recording()) return nullptr;
  // The next image inherits the kernel's mark, with this one's share of the probe in it.
  note_rss_mark();
  record_file.report_own_reads();
  if (path == nullptr) return nullptr;
  const record::Launch entry{.pid = pid > 0 ? pid : generation.pid, .time_ns = time_ns};
  record::Launch* const launch =
      record_file.append<record::Launch>([&](record::Launch& added) { added = entry; }, path);
  if (launch == nullptr) record_file.set_flag(record::kNotesLost);
  return launch;
}

}  // namespace peakmark::probe
