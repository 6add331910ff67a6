#include "capture/records/record_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <fstream>

#include "base/descriptor.hpp"
#include "parsers/proc_text.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

/// `<pid>-<start>`
std::optional<std::pair<int, std::int64_t>> parse_name(std::string_view name) {
  const std::optional<std::int64_t> pid = number_after("", name);
  const std::optional<std::int64_t> start_ns = number_after("-", name);
  if (!pid || !start_ns) return std::nullopt;
  return std::pair(static_cast<int>(*pid), *start_ns);
}

/// Null until the probe has finished starting the record.
record::Header* map_header(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  std::uint64_t magic = 0;
  if (pread(file.get(), &magic, sizeof magic, 0) != sizeof magic || magic == 0) return nullptr;
  void* const mapping =
      mmap(nullptr, sizeof(record::Header), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  return mapping == MAP_FAILED ? nullptr : static_cast<record::Header*>(mapping);
}

bool is_unlocked(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  return flock(file.get(), LOCK_EX | LOCK_NB) == 0;
}

}  // namespace

void LiveRecord::Unmap::operator()(record::Header* header) const { munmap(header, sizeof *header); }

std::optional<Image> LiveRecord::read() const {
  std::ifstream file(path, std::ios::binary);
  return read_image(file);
}

RecordFolder::RecordFolder(fs::path path) : path_(std::move(path)) {
  const fs::path list = path_ / record::kUnrecordedForksFile;
  const Descriptor file(open(list.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const record::UnrecordedForks none{};
  // On a full disk, a probe that wrote past the end of the file would get SIGBUS.
  if (write(file.get(), &none, sizeof none) != sizeof none) unlink(list.c_str());
}

void RecordFolder::refresh() {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, ignored)) {
    const auto key = parse_name(entry.path().filename().native());
    if (!key || live_.contains(*key)) continue;
    LiveRecord found{.path = entry.path(), .pid = key->first, .start_ns = key->second};
    found.header.reset(map_header(found.path));
    if (found.header != nullptr) live_.emplace(*key, std::move(found));
  }
  for (auto& [key, live] : live_) live.has_ended = is_unlocked(live.path);
}

const LiveRecord* RecordFolder::current(int pid) const {
  const auto after = live_.lower_bound({pid + 1, 0});
  if (after == live_.begin()) return nullptr;
  const LiveRecord& latest = std::prev(after)->second;
  return latest.pid == pid && !latest.has_ended ? &latest : nullptr;
}

const LiveRecord* RecordFolder::listed_in(std::string_view maps) const {
  const std::string folder = path_.filename().string() + "/";
  const std::size_t at = maps.find(folder);
  if (at == std::string_view::npos) return nullptr;
  const auto key = parse_name(maps.substr(at + folder.size()));
  const auto found = key ? live_.find(*key) : live_.end();
  return found == live_.end() ? nullptr : &found->second;
}

void RecordFolder::retire_ended(std::int64_t time_ns) {
  std::erase_if(live_, [&](const auto& entry) {
    const LiveRecord& live = entry.second;
    if (!live.has_ended) return false;
    Image& image = images.emplace_back(live.read().value_or(Image{.is_damaged = true}));
    image.header.pid = live.pid;
    image.header.start_ns = live.start_ns;
    image.at_end.wall_ns = time_ns;
    image.extents = std::vector<record::Extent>();
    calls.absorb(image);
    unlink(live.path.c_str());
    return true;
  });
}

void RecordFolder::retire_all(std::int64_t time_ns) {
  for (auto& [key, live] : live_) live.has_ended = true;
  retire_ended(time_ns);
  record::UnrecordedForks list{};
  std::ifstream(path_ / record::kUnrecordedForksFile)
      .read(reinterpret_cast<char*>(&list), sizeof list);
  for (const auto& [fork_ns, parent_pid, pid] : list.of) {
    if (pid != 0) unrecorded_forks.push_back({fork_ns, std::max(parent_pid, 0), std::max(pid, 0)});
  }
}

}  // namespace peakmark
