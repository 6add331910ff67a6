#include "capture/watch/site_watch.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace peakmark {
namespace {

struct ImageReading : LiveSites::Reading {
  ImageId image;

  [[nodiscard]] std::int64_t steady_bytes() const { return std::min(bytes, bytes_before); }
  [[nodiscard]] std::int64_t rise_bytes() const { return highest_bytes - steady_bytes(); }
};

/// Each site has what it held throughout. The rest of `total_bytes` goes to those that rose most.
std::vector<HeldBytes> rows_of_spike(std::vector<ImageReading>& readings, Memory memory,
                                     std::int64_t total_bytes) {
  std::int64_t left_bytes = total_bytes;
  for (const ImageReading& one : readings) {
    if (one.memory == memory) left_bytes = as_bytes(left_bytes - one.steady_bytes());
  }
  std::ranges::sort(readings, std::greater(), [memory](const ImageReading& one) {
    return std::pair(one.memory == memory, one.rise_bytes());
  });
  std::vector<HeldBytes> rows;
  for (const ImageReading& one : readings) {
    const std::int64_t share = one.memory == memory ? std::min(left_bytes, one.rise_bytes()) : 0;
    left_bytes -= share;
    rows.push_back({one.image, one.site, one.memory, one.steady_bytes() + share});
  }
  rows.push_back({rows.empty() ? ImageId() : rows[0].image, 0, memory, left_bytes});
  return rows;
}

}  // namespace

void SiteWatch::read(const RecordFolder& records, double seconds, MomentLog& log) {
  std::vector<ImageReading> readings;
  SiteMoment now{seconds};
  PerMemory<std::int64_t> total_bytes{};
  for (const auto& [id, live] : records.live()) {
    for (const LiveSites::Reading& reading : images_[id].take(live)) {
      readings.push_back({reading, id});
      now.rows.push_back({id, reading.site, reading.memory, reading.bytes});
      total_bytes[reading.memory] = as_bytes(total_bytes[reading.memory] + reading.bytes);
    }
  }

  std::array memories = kMemories;
  std::ranges::sort(memories, {}, [&](Memory memory) { return highest_[memory].seconds; });
  for (const Memory memory : memories) {
    const Highest highest = std::exchange(highest_[memory], {});
    const std::int64_t usual_bytes = std::max(total_bytes[memory], last_read_bytes_[memory]);
    if (highest.bytes > usual_bytes + usual_bytes / 50 + 2 * record::kMaxCreditBytes)
      log.add({highest.seconds, rows_of_spike(readings, memory, highest.bytes)});
  }
  last_read_bytes_ = total_bytes;
  // What the job left at its end comes from the records, and is exact.
  const auto is_running = [](const auto& entry) { return !entry.second.end_ns; };
  if (std::ranges::any_of(records.live(), is_running)) log.add(std::move(now));
}

void SiteWatch::note_highest(Memory memory, std::int64_t bytes, double seconds) {
  if (bytes > highest_[memory].bytes)
    highest_[memory] = {bytes, (last_sample_seconds_ + seconds) / 2};
}

void SiteWatch::look(const RecordFolder& records, double seconds, bool is_last, MomentLog& log) {
  last_sample_seconds_ = seconds;
  if (!is_last && !pacer_.is_due()) return;
  std::erase_if(images_, [&](const auto& known) { return !records.live().contains(known.first); });
  for (const auto& [id, live] : records.live()) images_[id].find_new_sites(live);
  pacer_.run([&] { read(records, seconds, log); });
}

}  // namespace peakmark
