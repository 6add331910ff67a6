#include "probe/base/absentees.hpp"

#include <sys/mman.h>

#include "probe/base/shared_word.hpp"
#include "probe/base/system_call.hpp"
#include "record/record.hpp"

namespace peakmark::probe {
namespace {

constinit record::Absentees* absentees = nullptr;

}  // namespace

void map_absentees(const char* folder) {
  const long parent = system_call(SYS_openat, AT_FDCWD, folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (parent < 0) return;
  const long file = system_call(SYS_openat, parent, record::kAbsenteesFile, O_RDWR | O_CLOEXEC);
  system_call(SYS_close, parent);
  if (file < 0) return;
  const long mapping =
      system_call(SYS_mmap, 0, sizeof *absentees, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  system_call(SYS_close, file);
  if (mapping >= 0) absentees = reinterpret_cast<record::Absentees*>(mapping);
}

void report_absence(pid_t pid, pid_t parent_pid) {
  if (absentees == nullptr) return;
  const std::uint64_t index = add_to(absentees->count, 1);
  if (index >= absentees->of.size()) return;
  absentees->of[index] = {.time_ns = clock_ns(), .parent_pid = parent_pid, .pid = pid};
}

}  // namespace peakmark::probe
