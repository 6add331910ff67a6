#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/descriptor.hpp"

namespace peakmark {

/// /proc/PID/pagemap. Unlike smaps, it holds the lock of the mappings for only 2 MiB at a time.
class PageMap {
 public:
  /// A page that was only read looks like one that forks share.
  enum class Page { absent, own, shared_with_forks, of_file };

  explicit PageMap(int pid)
      : file_(open(fmt::format("/proc/{}/pagemap", pid).c_str(), O_RDONLY | O_CLOEXEC)) {}

  /// Gives `visit` each page's kind, and how many of its bytes are in the range. It reads ahead as
  /// far as `limit`. Returns false if the process has ended or may not be read.
  template <class Visit>
  bool walk(std::uint64_t begin, std::uint64_t end, std::uint64_t limit, Visit visit) {
    for (std::uint64_t page = begin / page_bytes_; begin < end; ++page) {
      if (page - first_ >= entries_.size() && !read(page, limit)) return false;
      const std::uint64_t next = std::min((page + 1) * page_bytes_, end);
      visit(kind_of(entries_[page - first_]), static_cast<std::int64_t>(next - begin));
      begin = next;
    }
    return true;
  }

 private:
  static Page kind_of(std::uint64_t entry) {
    constexpr std::uint64_t kPresent = 1ULL << 63;
    constexpr std::uint64_t kSwapped = 1ULL << 62;
    constexpr std::uint64_t kFile = 1ULL << 61;
    constexpr std::uint64_t kExclusive = 1ULL << 56;
    if ((entry & (kPresent | kSwapped)) == 0) return Page::absent;
    if ((entry & kFile) != 0) return Page::of_file;
    return (entry & kExclusive) != 0 ? Page::own : Page::shared_with_forks;
  }

  bool read(std::uint64_t page, std::uint64_t limit) {
    constexpr std::uint64_t kMostEntries = 4096;
    first_ = page;
    entries_.resize(std::min((limit - 1) / page_bytes_ + 1 - page, kMostEntries));
    const auto wanted = static_cast<ssize_t>(entries_.size() * sizeof entries_[0]);
    const auto offset = static_cast<off_t>(page * sizeof entries_[0]);
    if (pread(file_.get(), entries_.data(), wanted, offset) == wanted) return true;
    entries_.clear();
    return false;
  }

  Descriptor file_;
  std::uint64_t page_bytes_ = getpagesize();
  std::uint64_t first_ = 0;
  std::vector<std::uint64_t> entries_;
};

}  // namespace peakmark
