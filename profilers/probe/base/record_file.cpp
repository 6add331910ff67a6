#include "probe/base/record_file.hpp"

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "probe/base/files.hpp"
#include "record/settings.hpp"

namespace peakmark::probe {
namespace {

constexpr std::uint64_t kFirstSegmentBytes = 8 << 10;
constexpr std::uint64_t kMostSegmentBytes = 4 << 20;

/// Gives the pages their blocks now. Touching them on a full disk would raise SIGBUS, but when the
/// kernel does the writing, it returns an error.
bool commit(std::byte* start, std::size_t bytes) {
  const long result = system_call(SYS_madvise, start, bytes, MADV_POPULATE_WRITE);
  if (result != -EINVAL && result != -EPERM) return result == 0;
  // Before Linux 5.14, or under a filter.
  for (std::size_t at = 0; at < bytes; at += page_bytes()) {
    if (system_call(SYS_getcpu, start + at, nullptr, nullptr) != 0) return false;
    std::memset(start + at, 0, sizeof(unsigned));
  }
  return true;
}

/// Past RLIMIT_FSIZE, the kernel would send the program SIGXFSZ.
std::uint64_t allowed_file_bytes() {
  rlimit limit{};
  system_call(SYS_prlimit64, 0, RLIMIT_FSIZE, nullptr, &limit);
  return std::min<std::uint64_t>(record::kMostRecordBytes, limit.rlim_cur) & ~(page_bytes() - 1);
}

/// `<pid>-<start>`, where records are kept, or else in `folder`: the job may have removed the
/// other.
long create_file(const char* folder, long pid, std::int64_t start_ns, std::uint64_t most_bytes) {
  constexpr std::string_view kLink = record::kKeptLink;
  std::array<char, 64> path{};
  char* const name = std::ranges::copy(kLink, path.data()).out + 1;
  name[-1] = '/';
  char* const dash = std::to_chars(name, name + 20, pid).ptr;
  *dash = '-';
  std::to_chars(dash + 1, dash + 22, start_ns);
  long file = open_in(folder, path.data(), O_CREAT | O_EXCL);
  const std::uint64_t bytes =
      file < 0 ? most_bytes : std::min(most_bytes, record::kKeptRecordBytes);
  if (file < 0) file = open_in(folder, name, O_CREAT | O_EXCL);
  if (file < 0 || system_call(SYS_ftruncate, file, bytes) == 0) return file;
  system_call(SYS_close, file);
  return -ENOSPC;
}

std::int64_t kernel_rss_mark() {
  // The mark is the whole process's either way, and this does not visit every thread.
  rusage usage{};
  system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
  return usage.ru_maxrss * 1024;
}

}  // namespace

bool RecordFile::create(const char* folder, pid_t pid) {
  const std::int64_t start_ns = clock_ns();
  if (pid < 0 || start_ns == 0) return false;
  file_bytes_ = allowed_file_bytes();
  mapped_bytes_ = round_up(kFirstSegmentBytes, page_bytes());
  if (file_bytes_ < mapped_bytes_) return false;
  const long file = create_file(folder, pid, start_ns, file_bytes_);
  if (file < 0) return false;
  const long mapping =
      system_call(SYS_mmap, 0, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  // Without the lock, the reader would take the record for finished.
  const bool is_lock_denied = system_call(SYS_flock, file, LOCK_SH) == -EPERM;
  system_call(SYS_close, file);
  if (mapping < 0 || is_lock_denied) return false;
  auto* const start = reinterpret_cast<std::byte*>(mapping);
  // On a disk, each fault would otherwise fill the page cache with the zeros around it.
  system_call(SYS_madvise, start, mapped_bytes_, MADV_RANDOM);
  if (!commit(start, mapped_bytes_)) return false;
  // A forked child starts a record of its own.
  system_call(SYS_madvise, start, mapped_bytes_, MADV_DONTFORK);

  header_ = reinterpret_cast<record::Header*>(start);
  header_->pid = pid;
  header_->parent_pid = static_cast<std::int32_t>(std::max(system_call(SYS_getppid), 0L));
  header_->start_ns = start_ns;
  header_->residency.probe_bytes = static_cast<std::int64_t>(mapped_bytes_);
  header_->residency.record_bytes = static_cast<std::int64_t>(mapped_bytes_);
  header_->residency.inherited_mark = kernel_rss_mark();
  next_ = start + sizeof(record::Header);
  end_ = start + mapped_bytes_;
  publish();
  return true;
}

std::int64_t RecordFile::report_own_reads() const {
  const std::int64_t bytes = exchange(unreported_read_bytes, 0);
  return add_to(header_->probe_read_bytes, bytes) + bytes;
}

void RecordFile::note_rss_mark() const {
  record::Residency& residency = header_->residency;
  const std::int64_t mark = kernel_rss_mark();
  if (mark <= residency.inherited_mark || mark <= load(residency.last_mark)) return;
  const std::int64_t program_bytes = mark - load(residency.probe_bytes);
  raise_to(residency.program_peak_bytes, program_bytes);
  raise_to(residency.sampled_peak_bytes, program_bytes);
  raise_to(residency.last_mark, mark);
}

void RecordFile::note_held_memory() const {
  const auto [rss_bytes, file_bytes] = ResidentPages();
  report_own_reads();
  const record::Residency& share = header_->residency;
  raise_to(header_->releases.anon_bytes,
           rss_bytes - file_bytes - load(share.probe_bytes) + load(share.record_bytes));
  raise_to(header_->releases.rss_bytes, rss_bytes);
}

bool RecordFile::note_held_memory_if_due(std::int64_t time_ns) const {
  // Few pages can be touched in this time, and a reading takes a hundredth of it.
  constexpr std::int64_t kLeastGapNs = 500'000;
  if (time_ns - load(header_->releases.read_ns) < kLeastGapNs) return false;
  store(header_->releases.read_ns, time_ns);
  note_held_memory();
  return true;
}

void RecordFile::note_heap_falling() const {
  constexpr auto kRiseBytes = static_cast<std::int64_t>(record::kLargeReleaseBytes);
  std::int64_t& low = header_->releases.low_heap_bytes;
  const std::int64_t held = load(header_->levels[Memory::heap].held_bytes);
  const std::int64_t rise = held - load(low);
  if (rise < -kRiseBytes / 4 || (rise > kRiseBytes && note_held_memory_if_due(clock_ns())))
    store(low, held);
}

void RecordFile::note_release(const record::Extent& extent) const {
  if (extent.bytes < record::kLargeReleaseBytes) return;
  record::Releases& releases = header_->releases;
  const std::int64_t time_ns = clock_ns();
  releases.latest = extent;
  store(releases.latest_ns, time_ns);
  store(releases.is_moving, 0);
  add_to(releases.total_bytes, static_cast<std::int64_t>(extent.bytes));
  note_held_memory_if_due(time_ns);
}

void RecordFile::add_probe_share(std::size_t bytes) const {
  note_rss_mark();
  add_to(header_->residency.probe_bytes, static_cast<std::int64_t>(bytes));
}

void RecordFile::note_lost(record::Kind kind) const {
  using enum record::Kind;
  const bool is_for_sites = kind == module || kind == place || kind == stacks ||
                            kind == site_totals || kind == tallies || kind == small_tallies ||
                            kind == thread_name || kind == extents || kind == lifetime ||
                            kind == python_function;
  if (is_for_sites) return set_flag(record::kStacksLost);
  set_flag(kind == thread ? record::kCountsLost : record::kNotesLost);
}

void* RecordFile::append(record::Kind kind, std::string_view text, std::string_view body,
                         std::size_t alignment) {
  const Locked locked(lock_);
  constexpr std::size_t kHeadBytes = sizeof(record::EntryHead);
  const std::size_t body_bytes = round_up(body.size() + text.size(), kHeadBytes);
  const std::size_t most_bytes = alignment + kHeadBytes + body_bytes;
  if (static_cast<std::size_t>(end_ - next_) < most_bytes && !add_segment(most_bytes)) {
    note_lost(kind);
    return nullptr;
  }
  const auto body_address = reinterpret_cast<std::uintptr_t>(next_) + kHeadBytes;
  if (const std::size_t gap = round_up(body_address, alignment) - body_address; gap != 0) {
    put_head(record::Kind::padding, gap - kHeadBytes);
  }
  auto* const entry = static_cast<char*>(put_head(kind, body_bytes));
  std::ranges::copy(text, std::ranges::copy(body, entry).out);
  publish();
  return entry;
}

void* RecordFile::put_head(record::Kind kind, std::size_t body_bytes) {
  auto* const head = reinterpret_cast<record::EntryHead*>(next_);
  *head = {.kind = kind, .body_bytes = static_cast<std::uint32_t>(body_bytes)};
  next_ += sizeof(record::EntryHead) + body_bytes;
  return head + 1;
}

bool RecordFile::add_segment(std::size_t least_bytes) {
  const std::size_t page = page_bytes();
  const std::uint64_t usual = std::clamp(mapped_bytes_ / 8, kFirstSegmentBytes, kMostSegmentBytes);
  const std::size_t bytes = round_up(std::max<std::uint64_t>(usual, least_bytes), page);
  if (mapped_bytes_ + bytes > file_bytes_) return false;

  // An old size of zero maps the same file again, from that page on.
  const long mapping = system_call(SYS_mremap, end_ - page, 0, page + bytes, MREMAP_MAYMOVE);
  if (mapping < 0) return false;
  std::byte* const start = reinterpret_cast<std::byte*>(mapping) + page;
  system_call(SYS_munmap, mapping, page);
  add_probe_share(bytes);
  if (!commit(start, bytes)) {
    add_to(header_->residency.probe_bytes, -static_cast<std::int64_t>(bytes));
    system_call(SYS_munmap, start, bytes);
    file_bytes_ = mapped_bytes_;  // Trying again at every allocation would crawl.
    return false;
  }
  add_to(header_->residency.record_bytes, static_cast<std::int64_t>(bytes));

  if (next_ != end_) put_head(record::Kind::padding, end_ - next_ - sizeof(record::EntryHead));
  next_ = start;
  end_ = start + bytes;
  mapped_bytes_ += bytes;
  return true;
}

}  // namespace peakmark::probe
