#include "capture/records/record_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <charconv>
#include <fstream>

#include "base/descriptor.hpp"
#include "capture/records/absentees.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

/// `<pid>-<start>`
std::optional<std::pair<int, std::int64_t>> parse_name(const std::string& name) {
  std::pair<int, std::int64_t> key;
  const char* const end = name.data() + name.size();
  const auto [dash, error] = std::from_chars(name.data(), end, key.first);
  if (error != std::errc() || *dash != '-') return std::nullopt;
  if (std::from_chars(dash + 1, end, key.second).ec != std::errc()) return std::nullopt;
  return key;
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

RecordFolder::RecordFolder(fs::path path) : path_(std::move(path)) { create_absentees(path_); }

void RecordFolder::find_new() {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, ignored)) {
    const auto key = parse_name(entry.path().filename());
    if (!key || live_.contains(*key)) continue;
    LiveRecord found{.path = entry.path(), .pid = key->first, .start_ns = key->second};
    found.header.reset(map_header(found.path));
    if (found.header != nullptr) live_.emplace(*key, std::move(found));
  }
}

void RecordFolder::refresh() {
  find_new();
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
  maps.remove_prefix(at + folder.size());
  const auto key = parse_name(std::string(maps.substr(0, maps.find('\n'))));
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
    image.end_ns = time_ns;
    image.extents = std::vector<record::Extent>();
    calls.absorb(image);
    unlink(live.path.c_str());
    return true;
  });
}

void RecordFolder::retire_all(std::int64_t time_ns) {
  for (auto& [key, live] : live_) live.has_ended = true;
  retire_ended(time_ns);
  absentees = read_absentees(path_);
}

}  // namespace peakmark
