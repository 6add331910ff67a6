#include "capture/watch/tmpfs.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <filesystem>

#include "base/clock.hpp"
#include "base/proc_files.hpp"
#include "base/text.hpp"
#include "parsers/proc_text.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

struct Mount {
  dev_t device;
  std::string folder;
};

/// `id parent major:minor root folder options... - type source options`
std::vector<Mount> mounts_in_memory(int pid) {
  std::vector<Mount> mounts;
  for (const std::string& line : split_at("\n", read_proc_file(pid, "mountinfo"))) {
    if (line.find(" - tmpfs ") == line.npos && line.find(" - ramfs ") == line.npos) continue;
    const std::vector<std::string> words = split_at(" ", line);
    mounts.push_back({makedev(number_after("", words.at(2)).value_or(0),
                              number_after(":", words.at(2)).value_or(0)),
                      words.at(4)});
  }
  return mounts;
}

std::optional<struct statx> facts_of(const std::string& path, int flags = 0) {
  struct statx facts {};
  flags |= AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT;
  if (statx(AT_FDCWD, path.c_str(), flags, STATX_BASIC_STATS | STATX_BTIME, &facts) != 0) {
    return std::nullopt;
  }
  return facts;
}

FileId id_of(const struct statx& facts) {
  return {makedev(facts.stx_dev_major, facts.stx_dev_minor), facts.stx_ino};
}

std::int64_t nanoseconds_of(const statx_timestamp& time) {
  return time.tv_sec * kSecondNs + time.tv_nsec;
}

}  // namespace

Tmpfs::Tmpfs() {
  // The kernel's own mount, which is not listed, has memfd, System V and anonymous shared memory.
  if (const auto facts = facts_of(Descriptor(memfd_create("", MFD_CLOEXEC)).path())) {
    is_in_memory_[id_of(*facts).device] = true;
  }
  for (const Mount& mount : mounts_in_memory(getpid())) {
    is_in_memory_[mount.device] = true;
    if (access(mount.folder.c_str(), W_OK) == 0) mounts_.push_back(mount.folder);
  }
}

bool Tmpfs::is_in_memory(dev_t device, int pid) {
  const auto [known, is_new] = is_in_memory_.try_emplace(device);
  if (is_new)
    known->second = std::ranges::count(mounts_in_memory(pid), device, &Mount::device) != 0;
  return known->second;
}

std::optional<TmpfsFile> Tmpfs::file_at(const std::string& path, int pid) {
  const std::optional<struct statx> facts = facts_of(path);
  if (!facts || !S_ISREG(facts->stx_mode) || !is_in_memory(id_of(*facts).device, pid))
    return std::nullopt;
  // Before Linux 5.18, a tmpfs keeps no time of birth.
  const bool has_birth = (facts->stx_mask & STATX_BTIME) != 0;
  return TmpfsFile{id_of(*facts),
                   path,
                   static_cast<std::int64_t>(facts->stx_blocks) * S_BLKSIZE,
                   nanoseconds_of(has_birth ? facts->stx_btime : facts->stx_ctime),
                   nanoseconds_of(facts->stx_ctime),
                   facts->stx_uid == geteuid()};
}

std::vector<std::pair<TmpfsFile, bool>> Tmpfs::open_files_of(int pid) {
  std::vector<std::pair<TmpfsFile, bool>> files;
  for (const int number : open_descriptors(pid)) {
    const std::string link = fmt::format("/proc/{}/fd/{}", pid, number);
    std::optional<TmpfsFile> file = file_at(link, pid);
    // The link's own mode says what it is open for.
    const std::optional<struct statx> facts =
        file ? facts_of(link, AT_SYMLINK_NOFOLLOW) : std::nullopt;
    if (!facts) continue;
    std::error_code ignored;
    file->name = fs::read_symlink(link, ignored);
    files.emplace_back(std::move(*file), (facts->stx_mode & S_IWUSR) != 0);
  }
  return files;
}

void Tmpfs::for_each_file(std::int64_t most_entries,
                          const std::function<void(const TmpfsFile&)>& visit) {
  for (const std::string& mount : mounts_) {
    std::int64_t left = most_entries;
    std::error_code error;
    fs::recursive_directory_iterator entry(mount, fs::directory_options::skip_permission_denied,
                                           error);
    for (; entry != end(entry) && left > 0; entry.increment(error), --left) {
      const std::optional<struct statx> facts = facts_of(entry->path(), AT_SYMLINK_NOFOLLOW);
      if (!facts || !is_in_memory(id_of(*facts).device, getpid())) {
        entry.disable_recursion_pending();
      } else if (S_ISREG(facts->stx_mode)) {
        if (const std::optional<TmpfsFile> file = file_at(entry->path(), getpid())) visit(*file);
      }
    }
  }
}

}  // namespace peakmark
