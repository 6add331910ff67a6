#include "capture/records/record_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include <fstream>

#include "parsers/proc_text.hpp"
#include "record/settings.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPackFile = "ended";

/// `<pid>-<start>`
std::optional<ImageId> parse_name(std::string_view name) {
  const std::optional<std::int64_t> pid = number_after("", name);
  const std::optional<std::int64_t> start_ns = number_after("-", name);
  if (!pid || !start_ns) return std::nullopt;
  return ImageId{static_cast<int>(*pid), *start_ns};
}

Descriptor open_file(const fs::path& path, int flags = 0) {
  return above_standard_streams(open(path.c_str(), O_RDWR | O_CLOEXEC | flags, 0600));
}

record::Header* map_start(const Descriptor& file) {
  void* const mapping =
      mmap(nullptr, sizeof(record::Header), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  return mapping == MAP_FAILED ? nullptr : static_cast<record::Header*>(mapping);
}

/// Whether the probe has finished starting the record.
bool is_started(const Descriptor& file) {
  std::uint64_t magic = 0;
  return pread(file.get(), &magic, sizeof magic, 0) == sizeof magic && magic != 0;
}

bool is_unlocked(const Descriptor& file) { return flock(file.get(), LOCK_EX | LOCK_NB) == 0; }

/// A record needs a sparse file, a shared mapping whose stores others can read at once, and a lock
/// that lasts as long as that mapping.
bool can_hold_records(const fs::path& folder) {
  const fs::path path = folder / "trial";
  bool can = false;
  if (Descriptor file = open_file(path, O_CREAT | O_EXCL);
      ftruncate(file.get(), record::kKeptRecordBytes) == 0) {
    const std::unique_ptr<record::Header, LiveRecord::Unmap> mapping(map_start(file));
    struct stat facts {};
    can = mapping != nullptr && fstat(file.get(), &facts) == 0 &&
          std::cmp_less(facts.st_blocks * S_BLKSIZE, record::kKeptRecordBytes) &&
          flock(file.get(), LOCK_SH) == 0;
    file = Descriptor();
    const Descriptor other = open_file(path);
    // The kernel faults the page in first, since a full disk would raise SIGBUS.
    can = can && syscall(SYS_getcpu, &mapping->pid, nullptr, nullptr) == 0;
    if (can) mapping->magic = record::kMagic;
    can = can && is_started(other) && !is_unlocked(other);
  }
  unlink(path.c_str());
  return can;
}

void keep_ahead(LiveRecord& live) {
  const auto wanted =
      2 * static_cast<std::uint64_t>(bytes_in(live.header->residency.record_bytes)) +
      record::kKeptRecordBytes * 3 / 4;
  if (wanted <= live.file_bytes || live.file_bytes == record::kMostRecordBytes) return;
  live.file_bytes = std::min(wanted + wanted / 4, record::kMostRecordBytes);
  std::ignore = ftruncate(live.file.get(), static_cast<off_t>(live.file_bytes));
}

}  // namespace

void LiveRecord::Unmap::operator()(record::Header* mapping) const {
  munmap(mapping, sizeof *mapping);
}

std::optional<LiveBlocks> LiveRecord::read_blocks(bool with_histories) const {
  std::ifstream bytes(file.path(), std::ios::binary);
  return read_live_blocks(bytes, with_histories);
}

RecordFolder::RecordFolder(fs::path scratch, fs::path kept) : folders_{std::move(scratch)} {
  const fs::path list = folders_[0] / record::kUnrecordedForksFile;
  const record::UnrecordedForks none{};
  // On a full disk, a probe that wrote past the end of the file would get SIGBUS.
  if (write(open_file(list, O_CREAT | O_EXCL).get(), &none, sizeof none) != sizeof none) {
    unlink(list.c_str());
  }
  if (!kept.empty() && can_hold_records(kept) &&
      symlink(kept.c_str(), (folders_[0] / record::kKeptLink).c_str()) == 0) {
    folders_.push_back(std::move(kept));
  }
  packs_.push_back(open_file(folders_.back() / kPackFile, O_CREAT | O_EXCL));
  spare_kept_disk();
}

/// The job and the results need that disk more. Later records then go to the scratch folder.
void RecordFolder::spare_kept_disk() {
  constexpr std::uint64_t kLeastFreeBytes = 64 << 20;
  struct statvfs disk {};
  if (folders_.size() <= packs_.size() || fstatvfs(packs_[0].get(), &disk) != 0) return;
  const auto taken_bytes = static_cast<std::uint64_t>(lseek(packs_[0].get(), 0, SEEK_END));
  if (disk.f_bavail * disk.f_frsize > kLeastFreeBytes + 4 * taken_bytes) return;
  unlink((folders_[0] / record::kKeptLink).c_str());
  packs_.push_back(open_file(folders_[0] / kPackFile, O_CREAT | O_EXCL));
}

void RecordFolder::refresh(std::int64_t time_ns) {
  for (const fs::path& folder : folders_) {
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); entry != end(entry); entry.increment(error)) {
      const std::optional<ImageId> id = parse_name(entry->path().filename().native());
      if (!id || live_.contains(*id)) continue;
      LiveRecord found{entry->path(), *id, open_file(entry->path())};
      if (is_started(found.file)) found.header.reset(map_start(found.file));
      found.file_bytes = lseek(found.file.get(), 0, SEEK_END);
      if (found.header != nullptr) live_.emplace(*id, std::move(found));
    }
  }
  for (auto& [id, live] : live_) {
    if (!live.end_ns && is_unlocked(live.file)) live.end_ns = time_ns;
    if (!live.end_ns) keep_ahead(live);
  }
}

const LiveRecord* RecordFolder::current(int pid) const {
  const auto after = live_.lower_bound({pid + 1, 0});
  if (after == live_.begin()) return nullptr;
  const LiveRecord& latest = std::prev(after)->second;
  return latest.id.pid == pid && !latest.end_ns ? &latest : nullptr;
}

const LiveRecord* RecordFolder::listed_in(std::string_view maps) const {
  for (const fs::path& folder : folders_) {
    const std::string name = folder.filename().string() + "/";
    for (std::size_t at = maps.find(name); at != maps.npos; at = maps.find(name, at)) {
      const std::optional<ImageId> id = parse_name(maps.substr(at += name.size(), 48));
      if (const auto found = id ? live_.find(*id) : live_.end(); found != live_.end()) {
        return &found->second;
      }
    }
  }
  return nullptr;
}

bool RecordFolder::has_path(std::string_view path) const {
  return std::ranges::any_of(folders_, [&](const fs::path& folder) {
    return path.find(folder.filename().native()) != path.npos;
  });
}

void RecordFolder::pack_ended() {
  const std::size_t count = live_.size();
  for (auto entry = live_.begin(); entry != live_.end();) {
    const LiveRecord& live = entry->second;
    if (!live.end_ns || !add_to_pack(packs_.back(), live.file, live.id, *live.end_ns)) {
      ++entry;
      continue;
    }
    // NFS would rename a file that is still open, and not remove it.
    const fs::path path = live.path;
    entry = live_.erase(entry);
    unlink(path.c_str());
  }
  if (live_.size() < count) spare_kept_disk();
}

Recorded RecordFolder::read_all(std::int64_t time_ns, const record::Key& key) const {
  Recorded recorded(key);
  for (const Descriptor& pack : packs_) recorded.add_pack(pack.path());
  for (const auto& [id, live] : live_) {
    recorded.add_record(live.file.path(), id, live.end_ns.value_or(time_ns));
  }
  record::UnrecordedForks list{};
  std::ifstream(folders_[0] / record::kUnrecordedForksFile)
      .read(reinterpret_cast<char*>(&list), sizeof list);
  for (const auto& [fork_ns, parent_pid, pid] : list.of) {
    if (pid == 0) continue;
    recorded.unrecorded_forks.push_back({fork_ns, std::max(parent_pid, 0), std::max(pid, 0)});
  }
  return recorded;
}

Recorded read_kept_records(const fs::path& kept, std::int64_t time_ns) {
  Recorded recorded(std::nullopt);
  std::error_code error;
  for (fs::directory_iterator entry(kept, error); entry != end(entry); entry.increment(error)) {
    const std::optional<ImageId> id = parse_name(entry->path().filename().native());
    const Descriptor file(id ? open(entry->path().c_str(), O_RDONLY | O_CLOEXEC) : -1);
    if (id && is_started(file)) recorded.add_record(file.path(), *id, time_ns);
  }
  // Last, since a peakmark that still runs moves records into it.
  recorded.add_pack(kept / kPackFile);
  return recorded;
}

}  // namespace peakmark
