#include "capture/records/live_sites.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <utility>

namespace peakmark {
namespace {

/// A part of a file, so that entries that lie close together take one system call.
class Window {
 public:
  explicit Window(const Descriptor& file) : file_(file) {}

  /// If it must read, it reads ahead as far as `useful_end()`. Gives nothing past the file's end.
  template <class Plain>
  std::optional<Plain> at(std::uint64_t offset, auto useful_end) {
    if (offset < start_ || offset + sizeof(Plain) > end_) {
      const std::size_t wanted = std::min<std::uint64_t>(useful_end() - offset, kMostBytes);
      const ssize_t count = pread(file_.get(), bytes_.data(), wanted, static_cast<off_t>(offset));
      start_ = offset;
      end_ = offset + std::max<ssize_t>(count, 0);
      if (offset + sizeof(Plain) > end_) return std::nullopt;
    }
    Plain value;
    std::memcpy(&value, bytes_.data() + (offset - start_), sizeof value);
    return value;
  }

  static constexpr std::size_t kMostBytes = 64 << 10;

 private:
  const Descriptor& file_;
  std::array<char, kMostBytes> bytes_;
  std::uint64_t start_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace

void LiveSites::find_new_sites(const LiveRecord& live) {
  const auto used_bytes = std::min<std::uint64_t>(std::atomic_ref(live.header->used_bytes).load(),
                                                  bytes_in(live.header->residency.record_bytes));
  Window window(live.file);
  while (walked_bytes_ < used_bytes) {
    const auto head = window.at<record::EntryHead>(walked_bytes_, [&] { return used_bytes; });
    if (!head || head->kind < record::Kind::padding) return;
    if (head->kind == record::SiteTotals::kKind) {
      for (std::size_t at = 0; at < sizeof(record::SiteTotals); at += sizeof(record::SiteTotal)) {
        sites_.push_back({walked_bytes_ + sizeof *head + at});
      }
    }
    walked_bytes_ += sizeof *head + head->body_bytes;
  }
}

std::vector<LiveSites::Reading> LiveSites::take(const LiveRecord& live) {
  std::vector<Reading> readings;
  PerMemory<std::int64_t> published_bytes{};
  Window window(live.file);
  for (auto known = sites_.begin(); known != sites_.end(); ++known) {
    const auto site = window.at<record::SiteTotal>(known->offset, [&] {
      const auto is_far = [&](const Known& one, const Known& next) {
        return next.offset > std::min(one.offset + 4096, known->offset + Window::kMostBytes);
      };
      const auto last = std::adjacent_find(known, sites_.end(), is_far);
      return (last == sites_.end() ? sites_.back() : *last).offset + sizeof(record::SiteTotal);
    });
    if (!site || site->site == 0 || std::ranges::count(kMemories, site->memory) == 0) continue;
    const std::int64_t bytes = as_bytes(site->published_bytes);
    const std::int64_t highest = std::max(bytes, as_bytes(site->interval_highest_bytes));
    if (highest > bytes) {
      const auto offset = known->offset + offsetof(record::SiteTotal, interval_highest_bytes);
      std::ignore = pwrite(live.file.get(), &bytes, sizeof bytes, static_cast<off_t>(offset));
    }
    if (highest == 0 && known->bytes == 0) continue;
    const std::int64_t before = std::exchange(known->bytes, live.end_ns ? 0 : bytes);
    published_bytes[site->memory] = as_bytes(published_bytes[site->memory] + bytes);
    readings.push_back({site->site, site->memory, known->bytes, before, highest});
  }
  for (const Memory memory : kMemories) {
    const std::int64_t held = live.end_ns ? 0 : bytes_in(live.header->levels[memory].held_bytes);
    const std::int64_t bytes = as_bytes(held - published_bytes[memory]);
    readings.push_back({0, memory, bytes, std::exchange(unpublished_bytes_[memory], bytes), bytes});
  }
  return readings;
}

}  // namespace peakmark
