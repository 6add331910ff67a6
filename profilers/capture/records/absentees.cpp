#include "capture/records/absentees.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/descriptor.hpp"

namespace peakmark {

void create_absentees(const std::filesystem::path& record_folder) {
  const std::filesystem::path path = record_folder / record::kAbsenteesFile;
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const record::Absentees none{};
  // A probe that wrote past the end of the file would get SIGBUS.
  if (write(file.get(), &none, sizeof none) != sizeof none) unlink(path.c_str());
}

std::vector<record::Absentee> read_absentees(const std::filesystem::path& record_folder) {
  const Descriptor file(
      open((record_folder / record::kAbsenteesFile).c_str(), O_RDONLY | O_CLOEXEC));
  record::Absentees list{};
  std::vector<record::Absentee> absentees;
  if (read(file.get(), &list, sizeof list) != sizeof list) return absentees;
  for (const record::Absentee& entry : list.of) {
    if (entry.pid == 0) continue;
    absentees.push_back({entry.time_ns, std::max(entry.parent_pid, 0), std::max(entry.pid, 0)});
  }
  return absentees;
}

}  // namespace peakmark
